"""Python's code as the net under our search."""

import threading
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from inarow._outputs import policy_and_value

# Games in flight on each thread of self-play.
CPU_BATCH = 64
GPU_BATCH = 256
# What stands for a logit of minus infinity.
LEAST_LOGIT = -1e4

Floats: TypeAlias = NDArray[np.float32]
Forward: TypeAlias = Callable[[NDArray[np.uint8]], tuple[Floats, Floats]]


class Evaluators(Protocol):
    channels_last: bool
    """Whether the planes should come as `[batch, height, width, 32]`."""
    most: int
    """How many of its functions can work side by side."""
    selfplay_batch: int

    def open(self, batch: int) -> Forward:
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

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return FunctionEvaluators, (self.function,)

    def open(self, batch: int) -> Forward:
        return self.evaluate

    def evaluate(self, planes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        rows, _, height, width = planes.shape
        with self.lock:
            outputs = self.function(planes.astype(np.float32))
            policy, value = policy_and_value(outputs, rows, height * width)
            # These are copies, as the function may use its arrays again.
            return checked_answers(*(np.asarray(x).astype(np.float32) for x in (policy, value)))
