"""The learning loop around a PyTorch module."""

import functools
import logging
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from inarow import _native
from inarow._engines import Device
from inarow._fingerprints import Fingerprints
from inarow._players import Search
from inarow._settings import PathName, assignments, call_text
from inarow._stored_runs import Run
from inarow._targets import OwnTargets
from inarow._tasks import Errands, perform

if TYPE_CHECKING:
    from inarow._torch.backend import Backend, Loss, NetSource, OptimizerSource

logger = logging.getLogger("inarow")


@dataclass(frozen=True)
class Generation:
    """What a run's callbacks get."""

    number: int
    """0 is the untrained net."""
    checkpoint: Path
    """The file of its weights."""
    figures: dict[str, float]
    """Its row of `metrics.csv`, with `total_games`, `policy_error`, `elo`, `elo_low` and
    `elo_high`. A figure that it lacks is left out."""


Callback: TypeAlias = Callable[[Generation], object]


def run(
    game: PathName,
    *,
    out: PathName | None = None,
    net: "NetSource | None" = None,
    loss: "Loss | None" = None,
    optimizer: "OptimizerSource | None" = None,
    player: Search | None = None,
    targets: OwnTargets | None = None,
    callbacks: Iterable[Callback] = (),
    device: Device = None,
    minutes: float | None = None,
    generations: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Run:
    """Learns a game by self-play. The same call goes on after a kill, or with a larger budget.

    Args:
        game: A preset such as `"connect4"`, a game such as `"gomoku:size=9"`, or a TOML file.
        out: The run's folder. The default is `runs/GAME`.
        net: A module from float32 planes `[batch, 32, height, width]` to a tuple: a policy logit
            for each cell; then win, draw and loss logits, or one value from -1 to 1; then whatever
            your loss reads. It is trained in place. Or else a class or function that makes one,
            whose first weights `seed` then decides. The default is our line net.
        loss: A function from the net's outputs and a `Batch` of tensors to one number. The default
            is `inarow.nn.loss`.
        optimizer: A `torch.optim.Optimizer` over the net, or a function from the net's parameters
            to one. The run's schedule scales its learning rates. The default is Muon with AdamW.
        player: A search of your own, which plays the self-play games. This function is given
            `evaluate` for each game, and returns a player that answers with a `Move`.
        targets: A function from a game, as `Dataset.games` gives it, to a dict of arrays with a row
            for each searched move. They become attributes of the batches. The one named `weight`
            also says how often each position is drawn.
        callbacks: Functions that get each `Generation` once. One that returns `"stop"` ends this
            call, and the same call later goes on with the same schedule.
        device: Where the net trains. A module of your own plays there too. By default it is where
            your module is, or the CPU.
        minutes: The limit on wall time, with earlier sittings.
        generations: The limit on generations. With no `minutes`, a run on a CPU repeats exactly.
        seed: Decides the games, the batches and PyTorch's random numbers in training.
        settings: Any other settings of a run, such as `{"selfplay.sims": 32}`.
        threads: The default is one for each core.
        progress: Whether to show a bar, and a line for each generation.
    """
    from inarow._torch.backend import Backend

    callbacks = [callbacks] if callable(callbacks) else list(callbacks)
    if not all(map(callable, callbacks)):
        raise TypeError(f"callbacks are functions of a generation, and not {callbacks!r}")
    source = os.fspath(game)
    lines = assignments(settings) + assignments({"seed": seed})
    played = _native.game_of_run(source, lines + assignments({"generations": generations}))
    folder = Path("runs", re.sub(r"\W+", "-", played)) if out is None else Path(out)
    call = call_text(
        "run",
        Path(source).name,
        minutes=minutes,
        generations=generations,
        seed=seed,
        settings=settings,
    )
    request = {
        "source": source,
        "settings": lines,
        "minutes": minutes,
        "generations": generations,
        "out": folder,
        "call": call,
    }
    with Fingerprints() as scope:
        backend = Backend(played, net, loss, optimizer, device, scope, True, player, targets)
        export = exporter(backend, folder)
        errands = Errands()

        def goes_on_after(news: dict[str, Any] | None) -> bool:
            export()
            if news is None:
                return True
            generation = Generation(news["number"], Path(news["checkpoint"]), news["figures"])
            answers = errands.ask(lambda: [callback(generation) for callback in callbacks])
            return not any(isinstance(answer, str) and answer == "stop" for answer in answers)

        def work(task: _native.Task) -> list[str]:
            return _native.run(task, request, backend, goes_on_after)

        for warning in perform(work, threads, progress, errands):
            logger.warning(warning)
        export()
        ended = Run(folder, backend.device_of_matches)
        ended.net = backend.finish(_native.read_file(folder / "model.safetensors"))
        return ended


def exporter(backend: "Backend", folder: Path) -> Callable[[], None]:
    """What brings the file that the program plays up to date with the run's model."""
    from inarow._torch.devices import turn_on
    from inarow._torch.script import NotScriptable, Scripted

    checkpoint = folder / "model.safetensors"
    script = folder / "model.pt"

    @functools.cache
    def scripted() -> Scripted | None:
        try:
            return Scripted(backend.newest_trainer.learner.average, backend.game)
        except NotScriptable as cause:
            logger.warning(f"this net will play from Python alone, as {cause}")
            script.unlink(missing_ok=True)
            return None

    def export() -> None:
        with turn_on(backend.device):
            if not backend.plays_in_int8 and (module := scripted()):
                _native.publish(script, module.at(_native.read_file(checkpoint)))

    return export
