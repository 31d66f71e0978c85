"""Brings back the units of a line net that have stopped firing, and so can no longer learn."""

from typing import Any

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
        pairs = zip(self.layers, self.gradients, strict=True)
        trained = {layer: gradient for layer, gradient in pairs if layer.weight.grad is not None}
        if not trained:
            return
        newest: Any = [layer.weight.grad for layer in trained]
        torch._foreach_lerp_(list(trained.values()), newest, NEW_GRADIENT_SHARE)
        if number % self.every == 0:
            for layer, gradient in trained.items():
                activity = gradient.abs().sum(-1)
                is_idle = activity < IDLE_SHARE * activity.mean(-1, keepdim=True)
                layer.weight.masked_fill_(is_idle.unsqueeze(-1), 0.0)
                layer.bias.masked_fill_(is_idle, FRESH_BIAS)
