"""The textbook net's errors on solved positions; or the default net against the program's.

python python/benchmarks/learning.py resnet SEED DEVICE MINUTES FILE...
python python/benchmarks/learning.py default SEED GAME SECONDS
"""

import sys
import tempfile

import inarow
import program
from resnet import ResNet


def resnet(out: str, seed: str, device: str, minutes: str, *files: str) -> None:
    budget = float(minutes)
    run = inarow.run("connect4", out=out, net=ResNet, minutes=budget, seed=int(seed), device=device)
    print(inarow.accuracy("connect4", run.engine(sims=600), files))


def default(out: str, seed: str, game: str, seconds: str) -> None:
    """The package gets one and a half times the program's time."""
    minutes = float(seconds) / 60
    program.inarow("run", game, "--minutes", minutes, "--seed", seed, "--out", f"{out}/program")
    run = inarow.run(game, out=f"{out}/package", minutes=1.5 * minutes, seed=int(seed))
    engines = [
        run.engine(sims=32, name="package"),
        inarow.Engine("net:sims=32", game, net=f"{out}/program", name="program"),
    ]
    print(inarow.tournament(game, engines, games=2000, anchor="program", out=f"{out}/match"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (resnet if sys.argv[1] == "resnet" else default)(scratch, *sys.argv[2:])
