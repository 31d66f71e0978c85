"""inarow's two kinds of net as PyTorch modules, with the tensor names of its model files."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

PLANES = 32
FOCUS = 25
UPPER, LOWER, BOARD = 8, 9, 10


class PlainBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, 3, padding=1)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.conv2(torch.relu(self.conv1(x))))


def value_head(inputs: int, hidden: int) -> nn.ModuleDict:
    return nn.ModuleDict({"hidden": nn.Linear(inputs, hidden), "out": nn.Linear(hidden, 3)})


class PlainNet(nn.Module):
    def __init__(self, blocks: int, channels: int, value_hidden: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(PLANES, channels, 3, padding=1)
        self.blocks = nn.Sequential(*(PlainBlock(channels) for _ in range(blocks)))
        self.policy = nn.Conv2d(channels, 1, 1)
        self.value = value_head(2 * channels, value_hidden)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each cell, and for a win, a draw and a loss."""
        x = self.blocks(torch.relu(self.stem(planes)))
        pooled = torch.cat([x.mean((2, 3)), x.amax((2, 3))], 1)
        hidden = torch.relu(self.value["hidden"](pooled))
        return self.policy(x).flatten(1), self.value["out"](hidden)


class Windows(nn.Module):
    """Sums over the windows of k cells in one direction, and back to their cells."""

    line: Tensor

    def __init__(self, line: Tensor) -> None:
        super().__init__()
        self.k = len(line)
        self.register_buffer("line", line, persistent=False)

    def gather(self, x: Tensor, channels: int) -> Tensor:
        kernel = self.line.repeat(channels, 1, 1, 1)
        return functional.conv2d(x, kernel, padding=self.k - 1, groups=channels)

    def scatter(self, x: Tensor, channels: int) -> Tensor:
        kernel = self.line.repeat(channels, 1, 1, 1)
        return functional.conv_transpose2d(x, kernel, padding=self.k - 1, groups=channels)

    def masks(self, planes: Tensor) -> list[Tensor]:
        """For each of the eight kinds of window, where one lies."""
        cells, own, other = self.gather(planes[:, :3], 3).round().split(1, 1)
        sides = [(own, other == 0), (other, (own == 0) & (other > 0))]
        return [
            (cells == self.k) & is_live & (stones == self.k - lack)
            for stones, is_live in sides
            for lack in [1, 2, 3, 4]
        ]


class LineBlock(nn.Module):
    def __init__(self, channels: int, k: int, gravity: bool) -> None:
        super().__init__()
        self.channels, self.gravity = channels, gravity
        self.lines = nn.ModuleList(nn.Conv2d(channels, channels, 1) for _ in range(BOARD + 1))
        self.mix = nn.Conv2d(channels, channels, 1)
        row, diagonal = functional.pad(torch.ones(1, k), (0, 0, 0, k - 1)), torch.eye(k)
        self.directions = [Windows(line) for line in [row, row.T, diagonal, diagonal.flip(0)]]
        # Registered, so that their kernels follow the net to a device.
        self.windows = nn.ModuleList(self.directions)

    def forward(self, x: Tensor, planes: Tensor) -> Tensor:
        focus = planes[:, FOCUS, None]
        received = torch.relu(self.lines[BOARD](x.sum((2, 3), keepdim=True))) * focus
        for windows in self.directions:
            sums = windows.gather(x, self.channels)
            masks = enumerate(windows.masks(planes))
            by_kind = [torch.relu(self.lines[kind](sums)) * mask for kind, mask in masks]
            message = torch.stack(by_kind)
            received = received + windows.scatter(message.sum(0), self.channels)
        if self.gravity:
            for kind, shift in [(UPPER, -1), (LOWER, 1)]:
                message = torch.relu(self.lines[kind](x)) * focus
                received = received + functional.pad(message, (0, 0, shift, -shift))
        return torch.relu(x + self.mix(received)) * focus


class LineNet(nn.Module):
    """Over the whole board, and so far slower than inarow, which skips what the masks remove."""

    def __init__(
        self, blocks: int, channels: int, value_hidden: int, k: int, gravity: bool
    ) -> None:
        super().__init__()
        self.stem = nn.Conv2d(PLANES, channels, 1)
        self.blocks = nn.ModuleList(LineBlock(channels, k, gravity) for _ in range(blocks))
        self.policy = nn.Conv2d(channels, 1, 1)
        self.value = value_head(channels, value_hidden)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each cell, and for a win, a draw and a loss."""
        focus = planes[:, FOCUS, None]
        x = torch.relu(self.stem(planes)) * focus
        for block in self.blocks:
            x = block(x, planes)
        hidden = torch.relu(self.value["hidden"](x.sum((2, 3))))
        return (self.policy(x) * focus).flatten(1), self.value["out"](hidden)


def load_model(path: Path) -> tuple[nn.Module, dict[str, Any]]:
    """A model file as a PyTorch module, and its metadata."""
    with safe_open(path, "pt") as file:
        metadata = json.loads(file.metadata()["inarow"])
        names = file.keys()
        weights = {name: file.get_tensor(name) for name in names}
    shape = metadata["net"]
    blocks, channels, hidden = shape["blocks"], shape["channels"], shape["value_hidden"]
    net = (
        LineNet(blocks, channels, hidden, metadata["k"], metadata["gravity"])
        if shape["kind"] == "lines"
        else PlainNet(blocks, channels, hidden)
    )
    net.load_state_dict(weights)
    return net.eval(), metadata
