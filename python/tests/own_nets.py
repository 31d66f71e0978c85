"""Nets as users write them."""

from pathlib import Path

import torch
from torch import nn

import inarow

SMALL = {"selfplay": {"games": 24, "sims": 6}, "train.batch": 32}


class Small(nn.Module):
    def __init__(self, cells=42, channels=16):
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Conv2d(32, channels, 3, padding=1), nn.BatchNorm2d(channels), nn.ReLU()
        )
        self.dropout = nn.Dropout(0.1)
        self.policy = nn.Conv2d(channels, 1, 1)
        self.value = nn.Linear(channels * cells, 1)

    def forward(self, planes):
        x = self.trunk(planes)
        return self.policy(x), self.value(self.dropout(x.flatten(1))).tanh()


class Viewing(Small):
    """Its `view` fails with the channels last, and it keeps a tensor from its forward pass."""

    def forward(self, planes):
        self.kept = self.trunk(planes)
        return self.policy(self.kept), self.value(self.kept.view(len(planes), -1)).squeeze().tanh()


class Unscriptable(Small):
    def forward(self, planes):
        policy, value = super().forward(planes)
        stones = planes[:, 1].cpu().numpy().sum((1, 2))
        return policy, value / (1 + torch.from_numpy(stones).to(value)[:, None])


class TwoHeaded(inarow.nn.LineNet):
    def __init__(self):
        super().__init__("connect4", blocks=1, channels=16)
        self.owner = nn.Conv2d(16, 1, 1)

    def forward(self, planes):
        trunk = self.trunk(planes)
        return *self.heads(trunk, planes), self.owner(trunk).flatten(1)


def owner_loss(outputs, batch):
    return inarow.nn.loss(outputs, batch) + (outputs[2] - batch.final_board).square().mean()


def short_run(out="run", generations=2, **options):
    settings = {**SMALL, "rating.ladder": [], **options.pop("settings", {})}
    return inarow.run("connect4", out=out, generations=generations, settings=settings, **options)


def are_equal(one, other):
    pairs = zip(one.state_dict().values(), other.state_dict().values(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
