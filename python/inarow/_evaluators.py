"""Python's code in the forms that the library calls: as a net, and as a player."""

import threading
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from inarow._native import Position
from inarow._outputs import policy_and_value

# Games in flight on each thread of self-play.
CPU_BATCH = 64
GPU_BATCH = 256
# What stands for a logit of minus infinity.
LEAST_LOGIT = -1e4

Floats: TypeAlias = NDArray[np.float32]
Evaluate: TypeAlias = Callable[[NDArray[np.uint8]], tuple[Floats, Floats]]


class Evaluators(Protocol):
    channels_last: bool
    """Whether the planes should come as `[batch, height, width, 32]`."""
    most: int
    """How many of its functions can work side by side."""
    selfplay_batch: int

    def open(self, batch: int) -> Evaluate:
        """A function for one thread. Its batches will mostly have `batch` positions."""


def checked_answers(policy: Floats, value: Floats) -> tuple[Floats, Floats]:
    if not np.isfinite(value).all():
        raise ValueError("the net's value holds NaN or infinity, and should be finite")
    if not np.isfinite(policy).all():
        policy = np.maximum(policy, np.float32(LEAST_LOGIT))
        if not np.isfinite(policy).all():
            raise ValueError("the net's policy holds NaN or infinity, and should be logits")
    return policy, value


class FunctionEvaluators:
    """For a function from NumPy planes to a policy and a value. It gets one call at a time."""

    channels_last = False
    most = 1
    selfplay_batch = CPU_BATCH

    def __init__(self, function: Callable[[Floats], Any]) -> None:
        self.function = function
        self.lock = threading.RLock()

    def open(self, batch: int) -> Evaluate:
        return self.evaluate

    def evaluate(self, planes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        rows, _, height, width = planes.shape
        with self.lock:
            outputs = self.function(planes.astype(np.float32))
            policy, value = policy_and_value(outputs, rows, height * width)
            # These are copies, as the function may use its arrays again.
            return checked_answers(*(np.asarray(x).astype(np.float32) for x in (policy, value)))


class Mover:
    """An object with a `move` method, or a bare function, with both methods of a player."""

    def __init__(self, player: Any) -> None:
        self.move: Callable[[Position], str] = getattr(player, "move", player)
        self.new_game: Callable[[], None] = getattr(player, "new_game", lambda: None)
        if isinstance(player, type) or not callable(self.move):
            raise TypeError(
                "an engine is text such as 'net:sims=400', a torch.nn.Module, a function from a "
                f"position to a move, or an object with such a method `move`; not {player!r}"
            )
