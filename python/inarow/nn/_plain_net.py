"""The usual residual net."""

import torch
from torch import Tensor, nn

from inarow.nn._built_in import BuiltInNet
from inarow.nn._layers import BLOCK_OUTPUT_GAIN, HEAD_OUTPUT_GAIN, Layer, ValueHead, stem


class PlainBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = Layer(channels, channels, 3, 3)
        self.conv2 = Layer(channels, channels, 3, 3, gain=BLOCK_OUTPUT_GAIN)

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.conv2(self.conv1(x).relu())).relu()


class PlainNet(BuiltInNet):
    """Residual blocks of 3x3 convolutions, with no normalisation. It plays any board size.

    Args:
        game: Such as `"connect4"`.
        blocks: Residual blocks.
        channels: The numbers that it keeps for each cell. A model file needs a multiple of 16.
        value_hidden: Units in the value head. A model file needs a multiple of 16.
        threat_planes: Whether it sees the counts of windows and shapes.
    """

    kind = "plain"

    def __init__(
        self,
        game: str,
        blocks: int = 4,
        channels: int = 32,
        value_hidden: int = 64,
        threat_planes: bool = True,
    ) -> None:
        super().__init__(game, blocks, channels, value_hidden, threat_planes)
        self.stem = stem(channels, (3, 3), threat_planes)
        self.blocks = nn.Sequential(*(PlainBlock(channels) for _ in range(blocks)))
        self.policy = Layer(1, channels, 1, 1, gain=HEAD_OUTPUT_GAIN)
        self.value = ValueHead(2 * channels, value_hidden)

    def trunk(self, planes: Tensor) -> Tensor:
        return self.blocks(self.stem(planes).relu())

    def heads(self, trunk: Tensor, planes: Tensor) -> tuple[Tensor, Tensor]:
        pooled = torch.cat([trunk.mean((2, 3)), trunk.amax((2, 3))], 1)
        return self.policy(trunk).flatten(1), self.value(pooled)
