"""The default net, which passes messages along the windows that can still be filled."""

import math

import torch
from torch import Tensor, nn

from inarow._native import Position
from inarow.nn._built_in import BuiltInNet
from inarow.nn._layers import (
    BLOCK_OUTPUT_GAIN,
    HEAD_OUTPUT_GAIN,
    Layer,
    LayerStack,
    ValueHead,
    stem,
)
from inarow.nn._lines import BOARD, FOCUS, KINDS, DenseLines, SparseLines

# A cell gets messages from about this many lines, and a board has about this many cells in focus.
LINES_OF_A_CELL = 4
CELLS_OF_A_BOARD = 32
# The gains of the blocks multiply, so in a deeper net each block adds less.
BLOCKS_AT_FULL_GAIN = 4
LINE_GAIN = 0.4
# Cells outside the focus have a logit of 0, so those inside start higher.
FOCUS_LOGIT = 4.0


class LineBlock(nn.Module):
    def __init__(self, channels: int, factor: float) -> None:
        super().__init__()
        factors = torch.full((KINDS, 1, 1), 1 / LINES_OF_A_CELL)
        factors[BOARD] /= CELLS_OF_A_BOARD
        self.lines = LayerStack(KINDS, channels, channels, gain=LINE_GAIN, factor=factors)
        self.mix = Layer(channels, channels, gain=BLOCK_OUTPUT_GAIN, factor=factor)

    def forward(self, cells: Tensor, lines: SparseLines | DenseLines) -> Tensor:
        received = lines.pass_messages(cells, self.lines.scaled_weight(), self.lines.bias)
        return (cells + self.mix(received)).relu_()


class LineNet(BuiltInNet):
    """Our default net. It computes only the empty cells that matter, and plays any board size.

    Args:
        game: Such as `"connect4"`.
        blocks: Residual blocks.
        channels: The numbers that it keeps for each cell. A model file needs a multiple of 16.
        value_hidden: Units in the value head. A model file needs a multiple of 16.
        threat_planes: Whether it sees the counts of windows and shapes.
    """

    kind = "lines"

    def __init__(
        self,
        game: str,
        blocks: int = 4,
        channels: int = 32,
        value_hidden: int = 64,
        threat_planes: bool = True,
    ) -> None:
        super().__init__(game, blocks, channels, value_hidden, threat_planes)
        board = Position(game)
        self.k = board.k
        self.gravity = board.gravity
        halvings = math.ceil(math.log2(max(blocks / BLOCKS_AT_FULL_GAIN, 1)))
        self.stem = stem(channels, (), threat_planes)
        self.blocks = nn.ModuleList(LineBlock(channels, 0.5**halvings) for _ in range(blocks))
        self.policy = Layer(1, channels, gain=HEAD_OUTPUT_GAIN)
        self.value = ValueHead(channels, value_hidden, factor=1 / CELLS_OF_A_BOARD)
        nn.init.constant_(self.policy.bias, FOCUS_LOGIT)

    def _cells(self, planes: Tensor) -> tuple[Tensor, SparseLines | DenseLines]:
        route = DenseLines if torch.jit.is_tracing() else SparseLines
        lines = route(planes, self.k, self.gravity)
        cells = self.stem(lines.rows_of(planes)).relu_()
        for block in self.blocks:
            cells = block(cells, lines)
        return cells, lines

    def trunk(self, planes: Tensor) -> Tensor:
        cells, lines = self._cells(planes)
        return lines.boards_of(cells)

    def heads(self, trunk: Tensor, planes: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.policy(trunk.permute(0, 2, 3, 1)).squeeze(3) * planes[:, FOCUS]
        return logits.flatten(1), self.value(trunk.sum((2, 3)))

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        if type(self).trunk is not LineNet.trunk or type(self).heads is not LineNet.heads:
            return super().forward(planes)
        # The same, without laying the channels out on the board.
        cells, lines = self._cells(planes)
        return lines.boards_of(self.policy(cells)).flatten(1), self.value(lines.pool(cells))
