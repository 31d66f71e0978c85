"""Which cells lie on which lines, and the sums along them.

A line is a window of k cells that one side can still fill. Its kind says whose it is, and how many
stones it lacks. Three more kinds are the cell above, the cell beneath, and the whole board.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from inarow import _native
from inarow._torch.devices import is_gpu, send

OWN_STONES, OTHER_STONES, FOCUS = map(_native.PLANES.index, ["own_stones", "other_stones", "focus"])
ABOVE, BENEATH, BOARD = 8, 9, 10
LINES_IN_A_TILE = 256

Indices: TypeAlias = tuple[list[int], list[int], NDArray[np.int32]]
"""The lines of each kind, the lengths of some lists of indices, and those lists as one array."""


class Sets(NamedTuple):
    """Set `n` is `members[bounds[n] : bounds[n + 1]]`."""

    members: Tensor
    bounds: Tensor

    def sums_by_index(self, rows: Tensor) -> Tensor:
        owners = torch.repeat_interleave(self.bounds.diff(), output_size=len(self.members))
        zeros = rows.new_zeros(len(self.bounds) - 1, rows.shape[1])
        return zeros.index_add_(0, owners, rows.index_select(0, self.members))

    def sums(self, rows: Tensor) -> Tensor:
        if rows.is_mps:
            # It has no embedding_bag before PyTorch 2.10.
            return self.sums_by_index(rows)
        return functional.embedding_bag(
            self.members, rows.contiguous(), self.bounds, mode="sum", include_last_offset=True
        )


class SumOverSets(torch.autograd.Function):
    """Its gradient is the same sum with sets and members swapped, which beats autograd's sort."""

    @staticmethod
    def forward(context: Any, rows: Tensor, sets: Sets, swapped: Sets) -> Tensor:
        context.both = swapped, sets
        # With no gradient to track, embedding_bag keeps no books for one.
        return sets.sums(rows.detach())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return SumOverSets.apply(gradients[0], *context.both), None, None


class Incidence(NamedTuple):
    cells_of_lines: Sets
    lines_of_cells: Sets

    def gather(self, cells: Tensor) -> Tensor:
        return SumOverSets.apply(cells, self.cells_of_lines, self.lines_of_cells)

    def scatter(self, lines: Tensor) -> Tensor:
        return SumOverSets.apply(lines, self.lines_of_cells, self.cells_of_lines)

    def respaced(self, line_of_row: Tensor, row_of_line: Tensor) -> "Incidence":
        """With the lines in other rows. A row that has the same line as the next one is empty."""
        cells, lines = self
        return Incidence(
            Sets(cells.members, cells.bounds.index_select(0, line_of_row)),
            Sets(row_of_line.index_select(0, lines.members), lines.bounds),
        )


class SparseLines:
    """The cells in focus of a whole batch as rows, and its lines as rows in the order of kinds."""

    def __init__(self, indices: Indices, shape: Sequence[int], device: torch.device) -> None:
        """`shape` is that of the planes."""
        self.counts, lengths, joined = indices
        places, *lists = send(joined, device).split(lengths)
        self.places = places.long()
        sets = list(map(Sets, lists[::2], lists[1::2]))
        self.senders, self.receivers, self.boards = map(Incidence, sets[::2], sets[1::2])
        self.batch, _, self.height, self.width = shape

    def rows_of(self, boards: Tensor) -> Tensor:
        return boards.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, self.places)

    def boards_of(self, rows: Tensor) -> Tensor:
        """Cells outside the focus are zero."""
        cells = rows.new_zeros(self.batch * self.height * self.width, rows.shape[1])
        cells = cells.index_copy_(0, self.places, rows)
        return cells.view(self.batch, self.height, self.width, -1).permute(0, 3, 1, 2)

    def pool(self, rows: Tensor) -> Tensor:
        return self.boards.gather(rows)

    def pass_messages(self, rows: Tensor, weights: Tensor, biases: Tensor) -> Tensor:
        """Each line turns its cells' sum into a message, and each cell sums those that it gets."""
        sums_by_kind = self.senders.gather(rows).split(self.counts)
        messages = list(map(functional.linear, sums_by_kind, weights.unbind(), biases.unbind()))
        return self.receivers.scatter(torch.cat(messages).relu_())


class TiledLines(SparseLines):
    """The same with each kind's lines filled up to whole tiles, which one product takes together.

    A GPU spends longer on launching a product for each kind than on computing it.
    """

    def __init__(self, indices: Indices, shape: Sequence[int], device: torch.device) -> None:
        super().__init__(indices, shape, device)
        kinds: list[int] = []
        line_of_row, row_of_line = [], []
        first_line = 0
        for kind, count in enumerate(self.counts):
            tiles = math.ceil(count / LINES_IN_A_TILE)
            row_of_line.append(len(kinds) * LINES_IN_A_TILE + np.arange(count))
            line_of_row.append(first_line + np.arange(tiles * LINES_IN_A_TILE).clip(max=count))
            kinds += [kind] * tiles
            first_line += count
        # The last row ends where the lines do.
        line_of_row.append(np.array([first_line]))
        maps = [
            send(np.concatenate(it, dtype=np.int32), device) for it in (line_of_row, row_of_line)
        ]
        self.senders = self.senders.respaced(*maps)
        self.receivers = self.receivers.respaced(*maps)
        self.kinds_of_tiles = send(np.array(kinds), device)

    def pass_messages(self, rows: Tensor, weights: Tensor, biases: Tensor) -> Tensor:
        sums = self.senders.gather(rows).unflatten(0, (-1, LINES_IN_A_TILE))
        weights = weights.index_select(0, self.kinds_of_tiles)
        biases = biases.index_select(0, self.kinds_of_tiles)
        messages = torch.baddbmm(biases.unsqueeze(1), sums, weights.mT).relu_()
        return self.receivers.scatter(messages.flatten(0, 1))


def lines_on(device: torch.device, indices: Indices, shape: Sequence[int]) -> SparseLines:
    return (TiledLines if is_gpu(device) else SparseLines)(indices, shape, device)


def lines_in(planes: NDArray[Any], k: int, gravity: bool) -> Indices:
    marks = planes[:, [OWN_STONES, OTHER_STONES, FOCUS]] > 0
    return _native.lines_of(k, gravity, np.ascontiguousarray(marks))


def attach_lines(planes: Tensor, indices: Indices) -> None:
    """A line net then need not fetch the planes back from their device to find them."""
    vars(planes)["_lines"] = planes._version, lines_on(planes.device, indices, planes.shape)


def sparse_lines(planes: Tensor, k: int, gravity: bool) -> SparseLines:
    version, lines = getattr(planes, "_lines", (None, None))
    if lines is not None and version == planes._version:
        return lines
    indices = lines_in((planes > 0).cpu().numpy(), k, gravity)
    return lines_on(planes.device, indices, planes.shape)


def windows_of(height: int, width: int, k: int) -> Tensor:
    """A row for each run of k cells, with 1 for its cells."""
    windows = []
    for dx, dy in [(1, 0), (0, 1), (1, 1), (1, -1)]:
        for x, y in ((x, y) for x in range(width) for y in range(height)):
            if x + (k - 1) * dx < width and 0 <= y + (k - 1) * dy < height:
                cells = {(y + step * dy) * width + x + step * dx for step in range(k)}
                windows.append([float(cell in cells) for cell in range(height * width)])
    return torch.tensor(windows)


class DenseLines:
    """The same by masks over every cell and window. It is slow, but it can be traced."""

    def __init__(self, planes: Tensor, k: int, gravity: bool) -> None:
        self.height, self.width = int(planes.shape[2]), int(planes.shape[3])
        self.gravity = gravity
        self.windows = windows_of(self.height, self.width, k).to(planes)
        marks = self.rows_of(planes)
        self.focus = marks[:, :, FOCUS, None]
        own, other = (self.windows @ marks[:, :, side, None] for side in (OWN_STONES, OTHER_STONES))
        lacks = [1, 2, 3, 4]
        self.kinds = [(other == 0) & (own == k - lack) for lack in lacks]
        self.kinds += [(own == 0) & (other > 0) & (other == k - lack) for lack in lacks]

    def rows_of(self, boards: Tensor) -> Tensor:
        return boards.flatten(2).transpose(1, 2)

    def boards_of(self, rows: Tensor) -> Tensor:
        return (rows * self.focus).transpose(1, 2).unflatten(2, (self.height, self.width))

    def pool(self, rows: Tensor) -> Tensor:
        return (rows * self.focus).sum(1)

    def pass_messages(self, rows: Tensor, weights: Tensor, biases: Tensor) -> Tensor:
        def message(kind: int, sums: Tensor) -> Tensor:
            return functional.linear(sums, weights[kind], biases[kind]).relu()

        sums = self.windows @ (rows * self.focus)
        messages = sum(message(kind, sums) * is_kind for kind, is_kind in enumerate(self.kinds))
        received = self.windows.T @ messages + message(BOARD, self.pool(rows))[:, None]
        if self.gravity:
            for kind, shift in [(ABOVE, -self.width), (BENEATH, self.width)]:
                sent = message(kind, rows) * self.focus
                received = received + functional.pad(sent, (0, 0, shift, -shift))
        return received
