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
from inarow.nn._lines import lines_in

CALL_SECONDS = 0.002
THREES = [inarow.PLANES.index(f"{side}_lack_2") for side in ("own", "other")]
TWOS = [inarow.PLANES.index(f"{side}_lack_3") for side in ("own", "other")]


class StandIn:
    def __init__(self) -> None:
        self.device = threading.Lock()
        self.batches: list[int] = []
        self.own_seconds = 0.0
        self.marks = time.perf_counter(), time.process_time()

    def wait(self) -> None:
        with self.device:
            time.sleep(CALL_SECONDS)

    def evaluate(self, planes: Any) -> tuple[Any, Any]:
        # The cores do this for a real GPU too.
        lines_in(planes.transpose(0, 3, 1, 2), 5, False)
        started = time.thread_time()
        logits = sum(2 * planes[..., a] + planes[..., b] for a, b in zip(THREES, TWOS, strict=True))
        policy = np.reshape(logits, (len(planes), -1)).astype(np.float32)
        self.own_seconds += time.thread_time() - started
        self.wait()
        return policy, np.zeros((len(planes), 1), np.float32)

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

    def evaluate(_: object, planes: Any) -> tuple[Any, Any]:
        # The rows that fill a batch up are copies of its first.
        is_filler = (planes[::-1, :, :, 1:3][: len(planes) // 4 + 32] == planes[0, :, :, 1:3]).all(
            (1, 2, 3)
        )
        stand_in.batches.append(len(planes) - max(0, int(np.argmin([*is_filler, False]))) or 1)
        return stand_in.evaluate(planes)

    def step(_: object, batch: Any, *rest: object) -> Any:
        stand_in.wait()
        return batch.policy, batch.wdl

    with (
        tempfile.TemporaryDirectory() as out,
        patch.object(devices, "is_gpu", lambda device: True),
        patch.object(ModuleEvaluator, "__call__", evaluate),
        patch.object(Learner, "step", step),
    ):
        count = int(generations)
        inarow.run(
            "gomoku", out=out, generations=count, callbacks=[stand_in.report], progress=False
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
