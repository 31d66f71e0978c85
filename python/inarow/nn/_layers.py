"""The layers of our nets."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from inarow._native import PLANES

# Blocks and heads start small, so that a new net is close to knowing nothing.
BLOCK_OUTPUT_GAIN = 0.25
HEAD_OUTPUT_GAIN = 0.05

THREAT_PLANES = range(PLANES.index("own_lack_1"), PLANES.index("focus"))
FIRST_OPTIONAL_PLANE = PLANES.index("first_to_move")
PLANE_FACTORS = {
    "own_lack_3": 1 / 2,
    "other_lack_3": 1 / 2,
    "own_lack_4": 1 / 4,
    "other_lack_4": 1 / 4,
    "depth": 1 / 4,
    "empty_windows": 1 / 8,
}


class Layer(nn.Module):
    """A linear layer or a convolution, whose weights are its parameters times a fixed factor.

    Where the inputs are large, as sums over many cells are, the factor is small, so that one
    learning rate suits all layers. Factors are powers of two, and so fold into a file exactly.
    """

    factor: Tensor

    def __init__(self, *shape: int, gain: float = 1.0, factor: float | Tensor = 1.0) -> None:
        super().__init__()
        bound = gain * math.sqrt(6 / self.inputs_in(shape))
        self.weight = nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(self.outputs_in(shape)))
        self.register_buffer("factor", torch.as_tensor(factor), persistent=False)

    def inputs_in(self, shape: tuple[int, ...]) -> int:
        return math.prod(shape[1:])

    def outputs_in(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[:1]

    def scaled_weight(self) -> Tensor:
        return self.weight * self.factor

    def forward(self, x: Tensor) -> Tensor:
        if self.weight.dim() == 2:
            return functional.linear(x, self.scaled_weight(), self.bias)
        return functional.conv2d(x, self.scaled_weight(), self.bias, padding="same")

    def file_tensors(self, name: str) -> dict[str, Tensor]:
        """By their names in a model file."""
        return {f"{name}.weight": self.scaled_weight(), f"{name}.bias": self.bias}

    def read(self, name: str, tensors: dict[str, Tensor]) -> None:
        self.set_to(tensors[f"{name}.weight"], tensors[f"{name}.bias"])

    @torch.no_grad()
    def set_to(self, weight: Tensor, bias: Tensor) -> None:
        unscaled = weight.to(self.weight).reshape(self.weight.shape) / self.factor
        self.weight.copy_(unscaled.masked_fill(self.factor == 0, 0.0))
        self.bias.copy_(bias)

    def extra_repr(self) -> str:
        return ", ".join(map(str, self.weight.shape))


class LayerStack(Layer):
    """Several linear layers in one tensor, `[layers, outputs, inputs]`, each for its own rows."""

    def inputs_in(self, shape: tuple[int, ...]) -> int:
        return shape[2]

    def outputs_in(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[:2]

    def file_tensors(self, name: str) -> dict[str, Tensor]:
        both = {"weight": self.scaled_weight(), "bias": self.bias}
        return {
            f"{name}.{place}.{part}": tensor
            for part, stack in both.items()
            for place, tensor in enumerate(stack)
        }

    def read(self, name: str, tensors: dict[str, Tensor]) -> None:
        places = range(len(self.weight))
        weight = torch.stack([tensors[f"{name}.{place}.weight"] for place in places])
        bias = torch.stack([tensors[f"{name}.{place}.bias"] for place in places])
        self.set_to(weight, bias)


def stem(channels: int, kernel: tuple[int, ...], threat_planes: bool) -> Layer:
    """The layer that reads the planes."""
    factors = torch.tensor([PLANE_FACTORS.get(name, 1.0) for name in PLANES])
    if not threat_planes:
        factors[list(THREAT_PLANES)] = 0.0
    layer = Layer(channels, len(PLANES), *kernel, factor=factors.view(-1, *[1] * len(kernel)))
    with torch.no_grad():
        # A plane that this game never sets then keeps no weight to disturb another game.
        layer.weight[:, FIRST_OPTIONAL_PLANE:] = 0.0
    return layer


class ValueHead(nn.Module):
    """From pooled channels to the logits of a win, a draw and a loss."""

    def __init__(self, inputs: int, hidden: int, factor: float = 1.0) -> None:
        super().__init__()
        self.hidden = Layer(hidden, inputs, factor=factor)
        self.out = Layer(3, hidden, gain=HEAD_OUTPUT_GAIN)

    def forward(self, pooled: Tensor) -> Tensor:
        return self.out(self.hidden(pooled).relu())
