"""A user's own targets, between the arrays of a game and the rows that the replay window keeps."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from inarow._batches import Batch
from inarow._native import Position

OwnTargets: TypeAlias = Callable[[dict[str, Any]], Any]

WEIGHT = "weight"
# The name of an array that comes without a dict.
BARE = "targets"


class Field(NamedTuple):
    name: str
    shape: tuple[int, ...]
    """Of one position's row."""
    dtype: str


def field_of(name: str, array: NDArray[Any], positions: int) -> Field:
    if not isinstance(name, str) or hasattr(Batch, name):
        raise ValueError(f"a target needs a name that a batch does not have, and not {name!r}")
    dtype = {"b": "bool", "i": "int64", "u": "int64", "f": "float32"}.get(array.dtype.kind)
    if dtype is None or array.shape[:1] != (positions,):
        raise ValueError(
            f"{name} holds {array.dtype} in the shape {list(array.shape)}. It should hold numbers, "
            f"with a row for each of the game's {positions} searched moves"
        )
    # The rows are kept as float32.
    if dtype == "int64" and (np.abs(array) > 2**24).any():
        raise ValueError(f"{name} holds whole numbers beyond {2**24:,}, which is the limit")
    return Field(name, array.shape[1:], dtype)


class Targets:
    def __init__(self, function: OwnTargets, game: str) -> None:
        if not callable(function):
            raise TypeError(f"targets is a function of a game's record, and not {function!r}")
        self.function = function
        self.board = Position(game)
        self.fields: list[Field] | None = None

    def of_game(self, game: dict[str, Any]) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """A row of numbers for each searched move, and any weights."""
        positions = len(game["search_values"])
        given = self.function(game)
        named = {} if given is None else given if isinstance(given, Mapping) else {BARE: given}
        arrays = {name: np.asarray(array) for name, array in named.items()}
        fields = sorted(field_of(name, array, positions) for name, array in arrays.items())
        if self.fields is None:
            self.fields = fields
        if fields != self.fields:
            raise ValueError(f"targets gave {self.fields} for one game, and {fields} for another")
        columns = [arrays[field.name].reshape(positions, -1) for field in fields]
        numbers = np.concatenate(columns or [np.empty((positions, 0))], 1, dtype=np.float32)
        return numbers, checked_weights(arrays[WEIGHT]) if WEIGHT in arrays else None

    def of_batch(self, numbers: NDArray[Any], sources: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """`sources` has, for each cell of each turned board, the cell that it was."""
        arrays = {}
        for name, shape, dtype in self.fields or []:
            own, numbers = np.hsplit(numbers, [math.prod(shape)])
            if places := self.places_in(shape):
                by_place = own.reshape(len(own), -1, places)
                own = np.take_along_axis(by_place, sources[:, None, :places], 2)
            arrays[name] = own.reshape(len(own), *shape).astype(dtype)
        return arrays

    def places_in(self, shape: tuple[int, ...]) -> int:
        """The cells or the columns that such a row ends in, and else 0."""
        height, width = self.board.height, self.board.width
        if shape[-2:] == (height, width) or shape[-1:] == (height * width,):
            return height * width
        return width if self.board.gravity and shape[-1:] == (width,) else 0


def checked_weights(array: NDArray[Any]) -> NDArray[np.float32]:
    weights = array.astype(np.float32)
    if weights.ndim != 1 or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("weight needs one finite number for each move, and none below 0")
    return weights
