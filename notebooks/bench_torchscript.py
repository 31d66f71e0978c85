"""Self-play with a TorchScript module, against the best rate of that module alone.

Usage: python bench_torchscript.py MODEL.pt [THREADS [DEVICE]], for a Connect Four module.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import torch

from common import inarow
from nets import PLANES

ROUNDS = 3
BATCH_SIZES = [16, 32, 64, 128, 256, 512, 1024, 4096]


def module_rate(module: torch.nn.Module, planes: torch.Tensor) -> float:
    """Positions a second, with the planes already on the device."""
    with torch.no_grad():
        for _ in range(5):
            module(planes)
        started, positions = time.perf_counter(), 0
        while time.perf_counter() - started < 0.4:
            module(planes)[1].cpu()
            positions += len(planes)
    return positions / (time.perf_counter() - started)


def selfplay_rate(model: Path, threads: int, device: str) -> float:
    """Evaluations a second. Batched self-play has no cache, so the module computes every one."""
    engine = f"net:model={model},sims=32,search=gumbel,noise=1"
    games = 600 * threads if device == "cpu" else 2000 * threads
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--games", games, "--threads", threads, "--device", device, "--out", folder]
        printed = inarow("selfplay", "--game", "connect4", "--engine", engine, *flags)
        shards = Path(folder).glob("*.zst")
        tables = (pd.read_json(shard, lines=True, dtype={"moves": str}) for shard in shards)
        evaluations = sum(table["evaluations"].sum() for table in tables)
    seconds = float(re.findall(r"in ([\d.]+) s", printed)[0])
    return float(evaluations) / seconds


def main() -> None:
    model = Path(sys.argv[1])
    threads = int(sys.argv[2]) if len(sys.argv) > 2 else 2
    device = sys.argv[3] if len(sys.argv) > 3 else "cpu"
    torch.set_num_threads(threads)
    module = torch.jit.load(model, map_location=device)
    inputs = [torch.rand(size, PLANES, 6, 7, device=device).round() for size in BATCH_SIZES]
    turned = [planes.contiguous(memory_format=torch.channels_last) for planes in inputs]
    shares, shares_of_turned = [], []
    for _ in range(ROUNDS):
        best, size = max((module_rate(module, planes), len(planes)) for planes in inputs)
        best_turned = max(module_rate(module, planes) for planes in turned)
        ours = selfplay_rate(model, threads, device)
        shares.append(ours / best)
        shares_of_turned.append(ours / best_turned)
        print(f"module {best:,.0f}/s at batch {size}, and {best_turned:,.0f}/s with channels last")
        print(f"self-play {ours:,.0f}/s")
    print(f"median share {statistics.median(shares):.0%}")
    print(f"of the rate with channels last {statistics.median(shares_of_turned):.0%}")


if __name__ == "__main__":
    main()
