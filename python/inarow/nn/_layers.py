"""The steps of a net's design, as modules. The design itself comes from the library.

Each takes a line net's `lines` beside its input. A plain net has none.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from inarow import _native

Description = dict[str, Any]

IDLE_SHARE: float = _native.describe_net({})["idle_share"]
FRESH_BIAS: float = _native.describe_net({})["fresh_bias"]


def first_tensors(layer: Description, is_on_rows: bool) -> tuple[Tensor, Tensor, Tensor]:
    """A layer's first weights, its biases and its factors. On rows, it is no convolution."""
    outputs, inputs, *kernel = layer["shape"][:2] if is_on_rows else layer["shape"]
    by_input = (1, inputs, *[1] * len(kernel))
    bound = math.sqrt(6 / (inputs * math.prod(kernel)))
    weight = torch.empty(outputs, inputs, *kernel).uniform_(-bound, bound)
    weight *= torch.tensor(layer["gains"]).view(by_input)
    bias = torch.full([outputs], layer["first_bias"])
    return weight, bias, torch.tensor(layer["factors"]).view(by_input)


class Layer(nn.Module):
    """A linear layer or a convolution, whose weights are its parameters times fixed factors."""

    factor: Tensor

    def __init__(self, layers: Sequence[Description], is_on_rows: bool) -> None:
        super().__init__()
        self.names: list[str] = [layer["name"] for layer in layers]
        self.role: str = layers[0]["role"]
        self.revives: bool = layers[0]["revives"]
        of_layers = (first_tensors(layer, is_on_rows) for layer in layers)
        weight, bias, factor = map(self.joined, zip(*of_layers, strict=True))
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(bias)
        self.register_buffer("factor", factor, persistent=False)

    def joined(self, of_layers: Sequence[Tensor]) -> Tensor:
        return of_layers[0]

    def forward(self, x: Tensor, lines: Any = None) -> Tensor:
        if self.weight.dim() == 2:
            return functional.linear(x, self.weight * self.factor, self.bias)
        return functional.conv2d(x, self.weight * self.factor, self.bias, padding="same")

    def file_tensors(self) -> dict[str, Tensor]:
        """Flat, by their names in a model file."""
        return {
            f"{name}.{part}": values
            for part, tensor in [("weight", self.weight * self.factor), ("bias", self.bias)]
            for name, values in zip(self.names, tensor.reshape(len(self.names), -1), strict=True)
        }

    @torch.no_grad()
    def read(self, tensors: dict[str, Tensor]) -> None:
        for part, own in [("weight", self.weight), ("bias", self.bias)]:
            own.copy_(torch.cat([tensors[f"{name}.{part}"] for name in self.names]).view_as(own))
        self.weight.div_(self.factor).masked_fill_(self.factor == 0, 0.0)

    def extra_repr(self) -> str:
        return ", ".join(map(str, self.weight.shape))


class LayerStack(Layer):
    """Passes messages along lines. The weights are by kind of line, output and input."""

    def joined(self, of_layers: Sequence[Tensor]) -> Tensor:
        return torch.stack(list(of_layers))

    def forward(self, x: Tensor, lines: Any = None) -> Tensor:
        return lines.pass_messages(x, self.weight * self.factor, self.bias)


class Relu(nn.Module):
    def forward(self, x: Tensor, lines: Any) -> Tensor:
        return x.relu_()


class Sum(nn.Module):
    def forward(self, x: Tensor, lines: Any) -> Tensor:
        return x.sum((2, 3)) if lines is None else lines.pool(x)


class MeanAndMax(nn.Module):
    def forward(self, x: Tensor, lines: Any) -> Tensor:
        return torch.cat([x.mean((2, 3)), x.amax((2, 3))], 1)


WITHOUT_WEIGHTS = {"relu": Relu, "sum": Sum, "mean_and_max": MeanAndMax}


class Steps(nn.Module):
    """Steps in turn, named as in a model file. If it `adds`, their result is added to its input."""

    def __init__(self, steps: Sequence[Description], is_on_rows: bool, adds: bool = False) -> None:
        super().__init__()
        self.adds = adds
        blocks = 0
        for place, step in enumerate(steps):
            match step:
                case {"step": "dense", "of": layer}:
                    self.add_module(layer["name"].split(".")[-1], Layer([layer], is_on_rows))
                case {"step": "lines", "of": layers}:
                    self.add_module("lines", LayerStack(layers, is_on_rows))
                case {"step": "add", "of": inner}:
                    self.add_module(str(blocks), Steps(inner, is_on_rows, adds=True))
                    blocks += 1
                case {"step": name}:
                    self.add_module(f"{name}_{place}", WITHOUT_WEIGHTS[name]())

    def forward(self, x: Tensor, lines: Any = None) -> Tensor:
        result = x
        for step in self.children():
            result = step(result, lines)
        return x + result if self.adds else result
