"""AlphaZero-style research on k-in-a-row games.

>>> import inarow
>>> position = inarow.Position("connect4", "445566")
>>> inarow.Engine("net:sims=400", "connect4").analyze(position).value
1.0

Only NumPy is needed, until something is trained or `inarow.nn` is used.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from inarow._batches import Batch, Batches
from inarow._datasets import Dataset, relabel, selfplay
from inarow._engines import Analysis, Candidate, Engine
from inarow._env import env
from inarow._matches import Tournament, accuracy, rate, tournament
from inarow._native import PLANES, VERSION, Position
from inarow._players import Evaluate, Move
from inarow._runs import Generation, run
from inarow._server import Server, serve
from inarow._stored_runs import Run
from inarow._sweeps import Sweep, Variant, sweep
from inarow._tables import Table
from inarow._training import Training, train

__version__ = VERSION

__all__ = [
    "PLANES",
    "Analysis",
    "Batch",
    "Batches",
    "Candidate",
    "Dataset",
    "Engine",
    "Evaluate",
    "Generation",
    "Move",
    "Position",
    "Run",
    "Server",
    "Sweep",
    "Table",
    "Tournament",
    "Training",
    "Variant",
    "accuracy",
    "env",
    "rate",
    "relabel",
    "run",
    "selfplay",
    "serve",
    "sweep",
    "tournament",
    "train",
]

if TYPE_CHECKING:
    from inarow import nn as nn
else:

    def __getattr__(name: str) -> ModuleType:
        # It imports PyTorch, so it waits for its first use.
        if name == "nn":
            return importlib.import_module("inarow.nn")
        raise AttributeError(f"module 'inarow' has no attribute {name!r}")
