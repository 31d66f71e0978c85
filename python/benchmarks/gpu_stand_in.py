"""`run("gomoku")` beside a stand-in for a GPU, whose every call takes 2 ms, whatever its size.

python python/benchmarks/gpu_stand_in.py [GENERATIONS]

The stand-in learns nothing. It answers by counting windows, and that time is not counted as ours.
"""

import os
import sys
import tempfile
import threading
import time
from typing import Any
from unittest.mock import patch

import numpy as np

import inarow
from inarow._torch import devices
from inarow._torch.learner import Learner
from inarow._torch.playing import ModuleEvaluator

CALL_SECONDS = 0.002
WINDOWS = [inarow.PLANES.index(f"{side}_lack_{n}") for n in (2, 3) for side in ("own", "other")]
WORTH = np.array([2, 2, 1, 1], np.float32)


class StandIn:
    def __init__(self) -> None:
        self.device = threading.Lock()
        self.batches: list[int] = []
        self.own_seconds = 0.0
        self.marks = time.perf_counter(), time.process_time()

    def wait(self) -> None:
        with self.device:
            time.sleep(CALL_SECONDS)

    def evaluate(self, positions: Any) -> tuple[Any, Any]:
        count, rows, (_, lengths, indices) = positions
        started = time.thread_time()
        policy = np.zeros((count, 15 * 15), np.float32)
        policy.ravel()[indices[: lengths[0]]] = 4 + rows[:, WINDOWS] @ WORTH
        self.own_seconds += time.thread_time() - started
        self.batches.append(count)
        self.wait()
        return policy, np.zeros((count, 1), np.float32)

    def report(self, generation: inarow.Generation) -> None:
        (wall, cores), self.marks = self.marks, (time.perf_counter(), time.process_time())
        available = (self.marks[0] - wall) * len(os.sched_getaffinity(0)) - self.own_seconds
        busy = (self.marks[1] - cores - self.own_seconds) / available
        if self.batches:
            print(
                f"generation {generation.number}: {generation.figures['games']:.0f} games of "
                f"{generation.figures['game_length']:.0f} moves, a mean batch of "
                f"{np.mean(self.batches):.0f}, the cores {busy:.0%} busy"
            )
        self.batches, self.own_seconds = [], 0.0


def main(generations: str = "4") -> None:
    stand_in = StandIn()

    def step(_: object, batch: Any, *rest: object) -> Any:
        stand_in.wait()
        return batch.policy, batch.wdl

    with (
        tempfile.TemporaryDirectory() as out,
        patch.object(devices, "is_gpu", lambda device: True),
        patch.object(ModuleEvaluator, "__call__", stand_in.evaluate),
        patch.object(Learner, "step", step),
    ):
        count = int(generations)
        inarow.run(
            "gomoku", out=out, generations=count, callbacks=[stand_in.report], progress=False
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
