"""Brings back the units of a line net that have stopped firing, and so can no longer learn."""

import torch
from torch import nn

from inarow.nn._layers import Layer, LayerStack
from inarow.nn._line_net import LineNet

# A unit is idle when its weights' gradients are below this share of its layer's mean.
IDLE_SHARE = 0.03
# With no weights and this bias a unit always fires, too faintly to change an answer.
FRESH_BIAS = 0.01
NEW_GRADIENT_SHARE = 0.1


class Reviver:
    """It keeps its own average of the gradients, and so works beside any optimiser."""

    def __init__(self, net: nn.Module, every: int) -> None:
        self.every = every
        self.layers: list[Layer] = []
        if every > 0 and isinstance(net, LineNet):
            stacks = (part for part in net.modules() if isinstance(part, LayerStack))
            hidden = getattr(net.value, "hidden", None)
            self.layers = [*stacks, hidden] if isinstance(hidden, Layer) else [*stacks]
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
