"""Training positions with their targets."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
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
    result: Array
    """float32 `[batch]`: the game's bare result, as 1, 0 or -1."""
    search_value: Array
    """float32 `[batch]`: the search's value, or NaN where it gave none."""
    game: Array
    """int64 `[batch]`: the game's number in its run or its dataset."""
    ply: Array
    """int32 `[batch]`: the moves that led to the position."""


class BatchWithTargets(Batch[Any]):
    """A run's own targets are its further attributes."""


def with_targets(batch: Batch[Array], targets: Mapping[str, Array]) -> Batch[Array]:
    if not targets:
        return batch
    extended = BatchWithTargets(*batch)
    vars(extended).update(targets)
    return extended


def with_float_planes(arrays: dict[str, Any]) -> Batch[NDArray[Any]]:
    return Batch(**arrays | {"planes": arrays["planes"].astype(np.float32)})


def distributed_rank() -> list[int] | None:
    """This process's place among those of `torch.distributed`, and their number."""
    group = sys.modules.get("torch.distributed")
    if group is None or not (group.is_available() and group.is_initialized()):
        return None
    return [group.get_rank(), group.get_world_size()]


class Batches:
    """One pass over a dataset, the same each time that it is iterated.

    It is a dataset for `torch.utils.data.DataLoader(batches, batch_size=None)`, whose workers share
    the shards between them. Under `torch.distributed` each rank gets other positions, and as many
    batches as the rest.
    """

    def __init__(self, paths: list[PathName], settings: list[str], rank: list[int] | None) -> None:
        self._paths = paths
        # A worker that is spawned knows nothing of its parent's group.
        self._rank = rank
        self._settings = settings

    def __iter__(self) -> Iterator[Batch[NDArray[Any]]]:
        loading = sys.modules.get("torch.utils.data")
        worker = loading.get_worker_info() if loading else None
        part = [worker.id, worker.num_workers] if worker else [0, 1]
        rank = distributed_rank() or self._rank or [0, 1]
        reader = Shards(self._paths).batches(self._settings, part, rank)
        return map(with_float_planes, iter(reader.read, None))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # A DataLoader wants an IterableDataset, and inheriting from that would need PyTorch.
        loading = sys.modules.get("torch.utils.data")
        return getattr(loading, "IterableDataset", Batches)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Batches, (self._paths, self._settings, distributed_rank() or self._rank)
