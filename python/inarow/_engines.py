"""Players, and what they think of a position."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from inarow import _native
from inarow._evaluators import CPU_BATCH, Evaluators, Floats, FunctionEvaluators
from inarow._fingerprints import Fingerprints
from inarow._native import Position, Task
from inarow._players import Evaluate, Mover, OwnPlayer
from inarow._settings import PathName
from inarow._tasks import Outcome, perform

if TYPE_CHECKING:
    import torch

Player: TypeAlias = "str | torch.nn.Module | OwnPlayer"
Device: TypeAlias = "str | torch.device | None"
Net: TypeAlias = "PathName | bytes | torch.nn.Module | Callable[[Floats], Any]"


@dataclass(frozen=True)
class Candidate:
    """A move that an engine weighed. What the engine does not know is None."""

    move: str
    score: float | None
    """In the engine's own unit, where higher is better."""
    prior: float | None
    """The net's probability for it, before any search."""
    visits: int | None
    proof: str | None


@dataclass(frozen=True)
class Analysis:
    """An engine's move, and whatever else it knows. All is for the side to move."""

    move: str
    value: float | None
    """From -1 for a loss to 1 for a win."""
    draw: float | None
    """The chance of a draw."""
    policy: dict[str, float]
    """The search's share for each move, which a net is trained on. Empty if it has none."""
    proof: str | None
    """The result, if the search has proven it, with its distance in moves of both sides."""
    line: list[str]
    """The moves that it expects, starting with `move`."""
    candidates: list[Candidate]
    """The best first."""
    depth: int | None
    simulations: int | None
    nodes: int


def is_module(thing: object) -> bool:
    """Whoever has a module has imported PyTorch already."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def with_options(text: str, options: dict[str, object]) -> str:
    words = [f"{key}={value}" for key, value in options.items() if value is not None]
    if not words:
        return text
    return text + ("," if ":" in text else ":") + ",".join(words)


def name_of(thing: object) -> str:
    return str(getattr(thing, "__name__", type(thing).__name__))


def is_cpu(device: Device) -> bool:
    return device is None or str(device) == "cpu"


def refuse_a_gpu(device: Device, what: str) -> None:
    if not is_cpu(device):
        raise ValueError(f"device would do nothing: {what} has no PyTorch net; leave it out")


class Engine:
    """A player of one game, for analysis, self-play and tournaments.

    Args:
        player: One of these:
            - text as on the command line, such as `"table"` or `"net:sims=400"`;
            - a `torch.nn.Module`, which is short for `Engine("net", game, net=module)`;
            - a function from a `Position` to a move or a `Move`, or an object with such a method
              `move`. The object's `new_game`, if it has one, is called before each game.
        game: Such as `"connect4"` or `"gomoku:size=9"`.
        net: What `net` or `hybrid` searches with, in place of the shipped model:
            - a model file, its bytes, or a run's folder;
            - a `torch.nn.Module`, whose weights are copied as they are now;
            - a function from float32 NumPy planes `[batch, 32, height, width]` to a tuple of the
              policy and the value, shaped as a module's are.
        name: Its name in results.
        device: Where the net computes. By default a module stays where it is, and a model is on the
            CPU, where our nets play in int8.
        options: Further options of the engine, such as `sims=64`.
    """

    def __init__(
        self,
        player: Player,
        game: str,
        *,
        net: "Net | None" = None,
        name: str | None = None,
        device: Device = None,
        **options: object,
    ) -> None:
        self.game = Position(game).game
        self._selfplay_batch = CPU_BATCH
        self._plays_one_game_at_a_time = False
        # Whatever of the user's is called when it plays.
        self._code: object = None
        if isinstance(player, str):
            self._arguments = self._ours(with_options(player, options), net, name, device)
        elif net is not None:
            raise TypeError("net= goes with the text of an engine, such as 'net:sims=400'")
        elif is_module(player):
            name = name or with_options(name_of(player), options)
            self._arguments = self._ours(with_options("net", options), player, name, device)
        elif options:
            raise TypeError(f"a player of your own takes no options, and got {list(options)}")
        else:
            refuse_a_gpu(device, "a player of your own")
            name = name or str(getattr(player, "name", name_of(player)))
            self._arguments = {"text": name, "options": {}, "mover": Mover(player)}
            self._plays_one_game_at_a_time = True
            self._code = player
        self._player = _native.Player(game=self.game, **self._arguments)
        # The recipe is what tells it apart in the fingerprint of a player that asks it.
        self.name, self._recipe = self._player.check()

    def _ours(self, text: str, net: Any, name: str | None, device: Device) -> dict[str, Any]:
        """The arguments of its native player."""
        arguments = {"text": text, "options": {} if name is None else {"name": name}}
        named_model = _native.model_in(text)
        if net is not None and named_model is not None:
            raise ValueError("give either net= or model=, and not both")
        if text.partition(":")[0].strip().lower() not in ("net", "hybrid"):
            if net is not None:
                raise ValueError(f"only the engines net and hybrid take a net, and not {text!r}")
            refuse_a_gpu(device, f"the engine {text!r}")
            return arguments

        path = os.fspath(net) if isinstance(net, str | os.PathLike) else named_model
        is_torchscript = path is not None and path.lower().endswith(".pt")
        evaluators: Evaluators
        if is_module(net) or is_torchscript or not (is_cpu(device) or callable(net)):
            from inarow._torch.playing import playable

            source = path or (self.game if net is None else net)
            found, fingerprint, self._code = playable(source, self.game, device)
            if isinstance(found, bytes):
                return arguments | {"model": found}
            evaluators = found
        elif net is None:
            return arguments
        elif isinstance(net, bytes):
            return arguments | {"model": net}
        elif path is not None:
            file = os.path.join(path, "model.safetensors") if os.path.isdir(path) else path
            return arguments | {"model": read_model_file(file)}
        elif callable(net) and not isinstance(net, type):
            refuse_a_gpu(device, "a function")
            evaluators, fingerprint, self._code = FunctionEvaluators(net), None, net
        else:
            raise TypeError(f"net must be a path, a torch.nn.Module or a function, not {net!r}")
        self._selfplay_batch = evaluators.selfplay_batch
        return arguments | {"nets": evaluators, "fingerprint": fingerprint}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_player"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._player = _native.Player(game=self.game, **self._arguments)

    @property
    def evaluate(self) -> Evaluate:
        """Its bare net, as a search of your own gets it in a run."""
        return Evaluate(self._player.net(), 0, self)

    def analyze(self, position: Position, seed: int = 0) -> Analysis:
        """Thinks about a position whose game goes on. `seed` decides any random choices."""
        found = self._player.analyze(position, seed)
        found["candidates"] = [Candidate(**candidate) for candidate in found["candidates"]]
        return Analysis(**found)

    def __repr__(self) -> str:
        return f"Engine({self.name!r}, {self.game!r})"


def read_model_file(path: PathName) -> bytes:
    # This refuses a damaged file by its name.
    _native.read_model(path)
    return _native.read_file(path)


def engine_for(game: str, engine: "Engine | Player") -> Engine:
    if not isinstance(engine, Engine):
        return Engine(engine, game)
    if engine.game != Position(game).game:
        raise ValueError(f"the engine {engine.name!r} plays {engine.game}, and not {game}")
    return engine


def perform_with(
    engines: list[Engine], work: Callable[[Task], Outcome], threads: int | None, progress: bool
) -> Outcome:
    """Does work in which `engines` play, with the code that they have now."""
    if any(engine._plays_one_game_at_a_time for engine in engines):
        # A player from Python is one object, which may remember its game.
        threads = 1
    with Fingerprints() as fingerprints:
        for engine in engines:
            if engine._code is not None:
                engine._player.set_code(fingerprints.of(engine._code))
        return perform(work, threads, progress)
