"""Brings back the units of a line net that have stopped firing, and so can no longer learn."""

import torch
from torch import nn

from inarow.nn._layers import FRESH_BIAS, IDLE_SHARE, Layer
from inarow.nn._line_net import LineNet

NEW_GRADIENT_SHARE = 0.1


class Reviver:
    """It keeps its own average of the gradients, and so works beside any optimiser."""

    def __init__(self, net: nn.Module, every: int) -> None:
        self.every = every
        parts = net.modules() if every > 0 and isinstance(net, LineNet) else []
        self.layers = [part for part in parts if isinstance(part, Layer) and part.revives]
        self.gradients = [torch.zeros_like(layer.weight) for layer in self.layers]

    @torch.no_grad()
    def after_step(self, number: int) -> None:
        for layer, gradient in zip(self.layers, self.gradients, strict=True):
            if layer.weight.grad is None:
                continue
            gradient.lerp_(layer.weight.grad, NEW_GRADIENT_SHARE)
            if number % self.every == 0:
                activity = gradient.abs().sum(-1)
                is_idle = activity < IDLE_SHARE * activity.mean(-1, keepdim=True)
                layer.weight[is_idle] = 0.0
                layer.bias[is_idle] = FRESH_BIAS
