"""`Dataset.batches` on one core against a trainer on two, and its memory on ten times the games.

python python/benchmarks/batches.py [GAME]
"""

import multiprocessing
import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import inarow


def one_pass(folder: Path) -> str:
    started = time.perf_counter()
    positions = sum(len(batch.planes) for batch in inarow.Dataset(folder).batches(256))
    rate = positions / (time.perf_counter() - started)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{positions:,} positions at {rate:,.0f}/s, in {megabytes:.0f} MB"


def main(folder: Path, game: str = "connect4") -> None:
    engine = "net:sims=16,search=gumbel,noise=1"
    games = 30_000 if game == "connect4" else 5_000
    inarow.selfplay(game, engine, games=games, out=folder / "games" / "0")
    for copies in [1, 10]:
        for copy in range(1, copies):
            shutil.copytree(folder / "games" / "0", folder / "games" / str(copy))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(fresh.submit(one_pass, folder / "games").result())

    run = inarow.run(game, out=folder / "run", generations=8, progress=False)
    rate = run.elo.column("samples")[-1] / sum(run.metrics.column("train_seconds"))
    print(f"the default net's trainer takes {rate:,.0f}/s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
