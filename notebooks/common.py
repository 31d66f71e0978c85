"""What the notebooks share: running inarow, and reading its model files."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn

PLANES = 16


def program() -> str:
    """The INAROW variable, else this clone's build, else the one on the PATH."""
    built = Path(__file__).resolve().parent.parent / "target" / "release" / "inarow"
    found = os.environ.get("INAROW") or shutil.which(built) or shutil.which("inarow")
    if not found:
        raise FileNotFoundError("inarow is not built; run `cargo xtask demo` first")
    return found


def inarow(*arguments: object) -> str:
    """Runs a command, and returns its results."""
    words = [program(), *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, 3, padding=1)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.conv2(torch.relu(self.conv1(x))))


class Net(nn.Module):
    """inarow's net, with the tensor names of its model files."""

    def __init__(self, blocks: int, channels: int, value_hidden: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(PLANES, channels, 3, padding=1)
        self.blocks = nn.Sequential(*(Block(channels) for _ in range(blocks)))
        self.policy = nn.Conv2d(channels, 1, 1)
        hidden, out = nn.Linear(2 * channels, value_hidden), nn.Linear(value_hidden, 3)
        self.value = nn.ModuleDict({"hidden": hidden, "out": out})

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each cell, and for a win, a draw and a loss."""
        x = self.blocks(torch.relu(self.stem(planes)))
        pooled = torch.cat([x.mean((2, 3)), x.amax((2, 3))], 1)
        hidden = torch.relu(self.value["hidden"](pooled))
        return self.policy(x).flatten(1), self.value["out"](hidden)


def load_model(path: Path) -> tuple[Net, dict[str, Any]]:
    """A model file as a PyTorch module, and its metadata."""
    with safe_open(path, "pt") as file:
        metadata = json.loads(file.metadata()["inarow"])
        names = file.keys()
        weights = {name: file.get_tensor(name) for name in names}
    shape = metadata["net"]
    net = Net(shape["blocks"], shape["channels"], shape["value_hidden"])
    net.load_state_dict(weights)
    return net.eval(), metadata
