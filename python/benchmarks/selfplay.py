"""Self-play with a module, against the best rate of that module alone.

python python/benchmarks/selfplay.py [THREADS [DEVICE [BLOCKS WIDTH]]]
"""

import statistics
import sys
import tempfile
import time
from unittest.mock import patch

import torch
from torch import Tensor

import inarow
from inarow._torch.playing import ModuleEvaluator
from resnet import ResNet

ROUNDS = 3
BATCH_SIZES = [32, 64, 128, 256, 512, 1024, 4096]


@torch.no_grad()
def module_rate(net: torch.nn.Module, planes: Tensor) -> float:
    """Positions a second, with the planes already on the device."""
    for _ in range(3):
        net(planes)
    started, positions = time.perf_counter(), 0
    while time.perf_counter() - started < 0.4:
        net(planes)[1].cpu()
        positions += len(planes)
    return positions / (time.perf_counter() - started)


def selfplay_rates(engine: inarow.Engine, games: int, threads: int) -> tuple[float, float]:
    """Positions a second that reached the module, and that the search had answered in any way."""
    computed = []
    call = ModuleEvaluator.__call__

    def counting(evaluator: ModuleEvaluator, planes: Tensor) -> object:
        computed.append(len(planes))
        return call(evaluator, planes)  # type: ignore[arg-type]

    with tempfile.TemporaryDirectory() as out, patch.object(ModuleEvaluator, "__call__", counting):
        started = time.perf_counter()
        played = inarow.selfplay("connect4", engine, games=games, out=out, threads=threads)
        seconds = time.perf_counter() - started
        answered = sum(game["evaluations"] for game in played.games())
    return sum(computed) / seconds, answered / seconds


def main(threads: str = "2", device: str = "cpu", blocks: str = "3", width: str = "32") -> None:
    torch.manual_seed(0)
    net = ResNet(int(blocks), int(width)).to(device).eval()
    engine = inarow.Engine(net, "connect4", device=device, sims=32, search="gumbel", noise=1)
    inputs = [torch.rand(size, 32, 6, 7, device=device).round() for size in BATCH_SIZES]
    inputs += [planes.contiguous(memory_format=torch.channels_last) for planes in inputs]
    shares = []
    for _ in range(ROUNDS):
        torch.set_num_threads(int(threads))
        best, size = max((module_rate(net, planes), len(planes)) for planes in inputs)
        games = int(threads) * (500 if device == "cpu" else 1500)
        computed, answered = selfplay_rates(engine, games, int(threads))
        # Rows that only fill a batch up reach the module too, and count for nothing.
        shares.append(min(computed, answered) / best)
        print(f"the module alone {best:,.0f}/s at batch {size}")
        print(f"self-play {computed:,.0f}/s, and {answered:,.0f}/s with its cache")
    print(f"median share {statistics.median(shares):.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
