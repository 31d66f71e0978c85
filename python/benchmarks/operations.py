"""The operations in a step of training, which on a GPU each cost a launch.

python python/benchmarks/operations.py
"""

import tempfile
from collections import Counter
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import inarow
from inarow._torch.trainer import Trainer
from resnet import ResNet


class Counting(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = function.overloadpacket.__name__
        if not (function.is_view or "empty" in name or function.namespace == "profiler"):
            self.counts[name] += 1
        return function(*args, **kwargs or {})


def of_a_step(net: Callable[[], nn.Module] | None) -> Counter[str]:
    """The last of a short run, by name. Views and allocations launch nothing, and are left out."""
    steps, step = [], Trainer.step

    def counting(*given: Any) -> None:
        with Counting() as mode:
            step(*given)
        steps.append(mode.counts)

    settings = {"selfplay": {"games": 4, "sims": 1}, "train.batch": 16, "rating.games": 0}
    with tempfile.TemporaryDirectory() as out, patch.object(Trainer, "step", counting):
        inarow.run("connect4", out=out, net=net, generations=1, settings=settings, progress=False)
    return steps[-1]


if __name__ == "__main__":
    for name, make in [("a ResNet of 10 blocks", lambda: ResNet(10)), ("the default net", None)]:
        counts = of_a_step(make)
        print(f"{name}: {counts.total()}, most of them {counts.most_common(12)}")
