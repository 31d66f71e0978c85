"""Training positions with their targets."""

import sys
from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from numpy.typing import NDArray

from inarow._native import Shards
from inarow._settings import PathName

Array = TypeVar("Array")


class Batch(NamedTuple, Generic[Array]):
    """NumPy arrays from a dataset, or tensors in a run's loss. Each has a row for each position.

    Everything is from the view of the side to move. A cell's index is `row * width + column`.
    """

    planes: Array
    """float32 `[batch, 32, height, width]`: the net's input."""
    policy: Array
    """float32 `[batch, cells]`: the search's probabilities."""
    value: Array
    """float32 `[batch]`, from -1 to 1: the result, with a little of the search's values."""
    legal: Array
    """bool `[batch, cells]`."""
    wdl: Array
    """float32 `[batch, 3]`: the same value, as the chances of a win, a draw and a loss."""
    final_board: Array
    """int8 `[batch, cells]`: 1 for an own stone at the game's end, -1 for the other's, else 0."""
    plies_left: Array
    """int32 `[batch]`: the moves of both sides until the game ended."""
    reply: Array
    """int64 `[batch]`: the cell of the opponent's next move, or -1 if the game ended before it."""


class Batches:
    """One pass over a dataset, the same each time that it is iterated.

    It is a dataset for `torch.utils.data.DataLoader(batches, batch_size=None)`, whose workers share
    the shards between them.
    """

    def __init__(self, paths: list[PathName], settings: list[str]) -> None:
        self._paths = paths
        self._settings = settings

    def __iter__(self) -> Iterator[Batch[NDArray[Any]]]:
        loading = sys.modules.get("torch.utils.data")
        worker = loading.get_worker_info() if loading else None
        part, parts = (worker.id, worker.num_workers) if worker else (0, 1)
        reader = Shards(self._paths).batches(self._settings, part, parts)
        return map(Batch._make, iter(reader.read, None))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # A DataLoader wants an IterableDataset, and inheriting from that would need PyTorch.
        loading = sys.modules.get("torch.utils.data")
        return getattr(loading, "IterableDataset", Batches)

    def __reduce__(self) -> tuple[type, tuple[list[PathName], list[str]]]:
        return Batches, (self._paths, self._settings)
