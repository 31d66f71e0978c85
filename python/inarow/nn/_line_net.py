"""The default net, which passes messages along the windows that can still be filled."""

import torch
from torch import Tensor, nn

from inarow.nn._built_in import BuiltInNet
from inarow.nn._lines import FOCUS, DenseLines, SparseLines, sparse_lines


class LineNet(BuiltInNet):
    """Our default net. It computes only the empty cells that matter, and plays any board size.

    Its arguments are those of `BuiltInNet`.
    """

    kind = "lines"

    def _cells(self, planes: Tensor) -> tuple[Tensor, SparseLines | DenseLines]:
        route = DenseLines if torch.jit.is_tracing() else sparse_lines
        lines = route(planes, self.k, self.gravity)
        return self.blocks(self.stem(lines.rows_of(planes)), lines), lines

    def trunk(self, planes: Tensor) -> Tensor:
        cells, lines = self._cells(planes)
        return lines.boards_of(cells)

    def heads(self, trunk: Tensor, planes: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.policy(trunk.permute(0, 2, 3, 1)).squeeze(3) * planes[:, FOCUS]
        return logits.flatten(1), self.value(trunk)

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        if type(self).trunk is not LineNet.trunk or type(self).heads is not LineNet.heads:
            return super().forward(planes)
        # The same, without laying the channels out on the board.
        return self._answers(*self._cells(planes))

    def _answers(self, cells: Tensor, lines: SparseLines | DenseLines) -> tuple[Tensor, Tensor]:
        return lines.boards_of(self.policy(cells)).flatten(1), self.value(cells, lines)


def reads_lines(net: nn.Module) -> bool:
    return any(isinstance(part, LineNet) for part in net.modules())
