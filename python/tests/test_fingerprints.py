"""A folder goes on with the code that it began with, and with no other."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import inarow
from inarow._fingerprints import Fingerprints
from own_nets import SMALL, files_in, short_run

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")

HEADER = """
import argparse, collections, dataclasses, enum, functools, logging, random, threading
import numpy as np, torch, inarow
from torch import nn
"""

# Each makes `it`, in a way that depends on the number in place of `@@`.
CELLS = {
    "constant": "def it(position): return position.legal_moves()[@@]",
    "lambda": "it = lambda position: [move for move in position.legal_moves() if move > '@@'][0]",
    "keyword": "def it(position): return position.play(key@@=0)",
    "default": "def it(position, column=@@): return column",
    "keyword default": "def it(position, *, columns={'a': [@@]}): return columns",
    "closure": "it = (lambda column: lambda position: column)(@@)",
    "global": "COLUMNS = {'@@', 'a', 'b', 'c'}\ndef it(position): return [COLUMNS for _ in 'a']",
    "helper": "def helper(n): return helper(n - @@)\ndef it(position): return helper(3)",
    "cached helper": "@functools.cache\ndef helper(): return @@\ndef it(position): return helper()",
    "partial": "it = functools.partial(lambda position, column: column, column=@@)",
    "function attribute": "def it(position): return it.column\nit.column = @@",
    "decorated": "@torch.no_grad()\ndef it(position): return @@",
    "array": "TABLE = np.ones(999); TABLE[5] += @@ / 100\ndef it(position): return TABLE",
    "tensor": "TABLE = torch.tensor([@@, 3 - @@])\ndef it(position): return TABLE",
    "namespace": "OPTIONS = argparse.Namespace(depth=@@)\ndef it(position): return OPTIONS.depth",
    "library function": "F = [0, torch.relu, torch.tanh][@@]\ndef it(x): return F(x)",
    "table": "Q = collections.defaultdict(float, a=@@)\ndef it(position): return Q[position.key]",
    "engine": "OURS = inarow.Engine('uct:sims=@@', 'connect4', name='a')\nit = lambda p: OURS",
    "attribute": """
class Player:
    def __init__(self, depth):
        self._depth, self.itself, self.choices = depth, self, random.Random()
        self.lock, self.log = threading.Lock(), logging.getLogger("mine")
it = Player(@@)""",
    "bound method": """
@dataclasses.dataclass(slots=True)
class Player:
    depth: int
    def choose(self, position): return self.depth
it = Player(@@).choose""",
    "inherited": """
class Base:
    @property
    def depth(self): return self.deepest()
    @classmethod
    def deepest(cls): return @@
class Player(Base):
    def __call__(self, position): return self.depth
it = Player()""",
    "enum": "Style = enum.Enum('Style', 'BOLD SHY')\nit = functools.partial(print, Style(@@))",
    "layer option": "it = nn.Sequential(nn.Linear(2, 2), nn.Dropout(@@ / 10))",
    "layer kind": "it = nn.Sequential(nn.LazyLinear(2), [0, nn.ReLU, nn.Tanh][@@]())",
    "hook": "it = nn.Linear(2, 2); it.register_forward_hook(lambda net, x, y: @@ * y)",
    "module's tensor": "it = nn.Linear(2, 2); it.scale = torch.tensor(@@.0)",
    "compiled": "it = torch.compile(nn.LeakyReLU(@@ / 10), backend='eager')",
    "traced": "it = torch.jit.trace(nn.LeakyReLU(@@ / 10), torch.ones(1))",
    "optimiser": """
class Mine(torch.optim.RMSprop): pass
it = Mine([torch.zeros(1)], eps=@@e-8)""",
}


def run_cell(cell, number=1):
    names = {}
    exec(HEADER + cell.replace("@@", str(number)), names)
    return names


def fingerprint(it):
    with Fingerprints() as fingerprints:
        is_module = isinstance(it, torch.nn.Module)
        return fingerprints.of(it, it.state_dict(keep_vars=True) if is_module else {})


def fingerprints_of_cells():
    return [fingerprint(run_cell(cell)["it"]) for cell in CELLS.values()]


@pytest.mark.parametrize("kind", CELLS)
def test_a_fingerprint_follows_the_code_and_not_its_layout(kind):
    cell = CELLS[kind]
    commented = "\n\n" + cell.replace("\n", "  # A comment.\n\n")
    first, again, other = (run_cell(*each)["it"] for each in [(cell,), (commented,), (cell, 2)])
    assert fingerprint(first) == fingerprint(again) != fingerprint(other)


def test_another_process_finds_the_same_fingerprints():
    code = "import test_fingerprints as tests; print(*tests.fingerprints_of_cells())"
    variables = {**os.environ, "PYTHONHASHSEED": "5", "ATEN_CPU_CAPABILITY": "default"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=Path(__file__).parent, env=variables, text=True
    )
    assert printed.split() == fingerprints_of_cells()


def test_neither_a_docstring_nor_rounding_counts():
    bare, described = (run_cell(f"def it():\n  {text}\n  return 5")["it"] for text in ["", "'A.'"])
    assert fingerprint(bare) == fingerprint(described)
    table = np.sin(np.arange(1000, dtype=np.float32))
    rounded = np.where(np.arange(1000) % 3 == 0, np.nextafter(table, 9), table)
    assert fingerprint(table) == fingerprint(rounded) != fingerprint(table[::-1])


def test_of_the_users_modules_only_what_is_called_counts(monkeypatch):
    found = []
    for used, unused in [(1, 1), (1, 2), (2, 1)]:
        helpers = type(sys)("helpers")
        exec(f"def used(): return {used}\ndef unused(): return {unused}", vars(helpers))
        monkeypatch.setitem(sys.modules, "helpers", helpers)
        found.append(fingerprint(run_cell("import helpers\nit = lambda: helpers.used()")["it"]))
    assert found[0] == found[1] != found[2]


PLAYERS = """
SEEN = {}

class Player:
    def __init__(self, column):
        self.column, self.games = column, 0
    def new_game(self):
        self.games += 1
        self.line = []
    def move(self, position):
        self.line.append(position.key)
        moves = SEEN.setdefault(position.key, position.legal_moves())
        return random.choice(moves[: 2 + self.column])

def evaluate(planes):
    SEEN[len(SEEN)] = len(planes)
    return @@ * planes[:, 4:12].sum(1), np.zeros(len(planes))

class Net(nn.Module):
    def forward(self, planes):
        self.kept = planes
        return @@ * planes[:, 4:12].sum(1), 0 * planes[:, 0, 0, 0]

player = Player(@@)
evaluator = inarow.Engine("net:sims=4", "connect4", net=evaluate, name="mine")
module = inarow.Engine(Net(), "connect4", sims=4)
"""

WORK = {
    "tournament": lambda it, n: inarow.tournament(
        "connect4", [it, "table"], games=n, out="out"
    ).games,
    "selfplay": lambda it, n: list(inarow.selfplay("connect4", it, games=n, out="out").games()),
}


@pytest.mark.parametrize("work", WORK)
@pytest.mark.parametrize("kind", ["player", "evaluator", "module"])
def test_games_go_on_with_the_same_player_alone(work, kind):
    first = run_cell(PLAYERS)[kind]
    for games, engine in [(2, first), (4, first), (6, run_cell(PLAYERS)[kind]), (8, first)]:
        assert len(WORK[work](engine, games)) == games
    before = files_in("out")
    for games in [8, 10]:
        with pytest.raises((ValueError, RuntimeError), match="code-"):
            WORK[work](run_cell(PLAYERS, 2)[kind], games)
    assert files_in("out") == before


def test_a_player_that_its_user_changes_is_another():
    cell = run_cell(PLAYERS)
    WORK["tournament"](cell["player"], 2)
    cell["player"].column = 3
    with pytest.raises((ValueError, RuntimeError), match="code-"):
        WORK["tournament"](cell["player"], 2)
    cell["player"].column = 1
    cell["SEEN"]["learned"] = "since"
    with pytest.raises((ValueError, RuntimeError), match="code-"):
        WORK["tournament"](cell["player"], 2)


LEARNER = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Conv2d(32, 4, 1)
    def forward(self, planes):
        x = self.body(planes).relu()
        return x[:, 0], x[:, 1:].mean((2, 3))

LOSSES, PENALTY = [], 1e-6
net = Net()

def loss(outputs, batch):
    LOSSES.append(inarow.nn.loss(outputs, batch).item())
    return inarow.nn.loss(outputs, batch) + PENALTY * net.body.weight.square().sum()

def optimizer(parameters):
    return torch.optim.Adam(parameters, eps=1e-8)

in_place = {"net": net, "loss": loss, "optimizer": optimizer(net.parameters())}
variant = inarow.Variant(Net, loss, optimizer)
"""
CHANGES = {"net": ("relu", "tanh"), "loss": ("1e-6", "2e-6"), "optimiser": ("1e-8", "1e-7")}


def test_a_run_goes_on_with_the_same_code_alone():
    first = run_cell(LEARNER)["in_place"]
    for generations, parts in enumerate([first, first, run_cell(LEARNER)["in_place"]], 1):
        assert short_run(generations=generations, **parts).generation == generations
    before = files_in("run")
    for part, change in CHANGES.items():
        for generations in [3, 4]:
            with pytest.raises(ValueError, match=f"the {part}'s code has changed"):
                short_run(generations=generations, **run_cell(LEARNER.replace(*change))["in_place"])
    assert files_in("run") == before


def test_a_sweep_goes_on_with_the_same_code_alone():
    def sweep(cell):
        torch.manual_seed(0)
        variants = {"mine": run_cell(cell)["variant"]}
        size = {"unit": "games", "budget": 24, "points": 1, "rating_games": 16, "rating_sims": 2}
        return inarow.sweep("connect4", variants, out="sweep", seeds=[1], settings=SMALL, **size)

    assert str(sweep(LEARNER)) == str(sweep(LEARNER))
    before = files_in("sweep")
    for part, change in CHANGES.items():
        with pytest.raises(ValueError, match=f"the {part}'s code has changed"):
            sweep(LEARNER.replace(*change))
    assert files_in("sweep") == before


def test_a_loss_that_never_took_a_step_may_be_mended():
    with pytest.raises(IndexError):
        short_run(generations=1, loss=lambda outputs, batch: outputs[5])
    assert short_run(generations=1, loss=lambda outputs, batch: outputs[1].mean()).generation == 1
