"""The learning loop around a PyTorch module."""

import functools
import logging
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inarow import _native
from inarow._engines import Engine, with_options
from inarow._fingerprints import Fingerprints
from inarow._settings import PathName, assignments, call_text
from inarow._tables import Table, read_table
from inarow._tasks import perform

if TYPE_CHECKING:
    import torch

    from inarow._torch.backend import Backend, Loss, NetSource, OptimizerSource

logger = logging.getLogger("inarow")


class Run:
    """A run whose budget is spent.

    Attributes:
        folder: Where it is kept.
        game: What it has learned.
        generation: The number of its newest checkpoint.
        model: A file for `net:model=`, with the newest checkpoint, or the best if that is clearly
            better: one of our model files, or TorchScript. For a module that is neither, it holds
            the weights alone.
        report: The page with its curves.
        net: A module with the model's weights, in evaluation mode.
    """

    def __init__(
        self, folder: Path, generations: list[int], model: Path, backend: "Backend"
    ) -> None:
        self.folder = folder
        self.game = backend.game
        self.generation, self._model_generation = generations
        self.model = model
        self.report = folder / "report.html"
        self.net = backend.finish(_native.read_file(folder / "model.safetensors"))
        self._device = backend.device

    @property
    def elo(self) -> Table:
        """A row for each checkpoint, with its cost and its Elo above `table`."""
        return read_table(self.folder / "elo.csv")

    @property
    def metrics(self) -> Table:
        """A row for each generation, with its games and its losses."""
        return read_table(self.folder / "metrics.csv")

    def engine(self, *, name: str | None = None, **options: object) -> Engine:
        """The model as a player. It takes the options of `net`, such as `sims=64`."""
        name = name or with_options(f"{self.folder.name} gen-{self._model_generation:04}", options)
        text = with_options("net", options)
        return Engine(text, self.game, net=self.net, name=name, device=self._device)

    def __repr__(self) -> str:
        return f"<Run of {self.game} in {str(self.folder)!r}, at generation {self.generation}>"


def run(
    game: PathName,
    *,
    out: PathName | None = None,
    net: "NetSource | None" = None,
    loss: "Loss | None" = None,
    optimizer: "OptimizerSource | None" = None,
    device: "str | torch.device" = "cpu",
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
        device: Where the net is trained. A net of your own also plays there.
        minutes: The limit on wall time, with earlier sittings.
        generations: The limit on generations. With no `minutes`, a run on a CPU repeats exactly.
        seed: Decides the games, the batches and PyTorch's random numbers in training.
        settings: Any other settings of a run, such as `{"selfplay.sims": 32}`.
        threads: The default is one for each core.
        progress: Whether to show a bar, and a line for each generation.
    """
    from inarow._torch.backend import Backend, keeping_global_state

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
    with keeping_global_state(), Fingerprints() as fingerprints:
        backend = Backend(played, net, loss, optimizer, device, fingerprints, trains_in_place=True)
        export = exporter(backend, folder)
        ended = perform(lambda task: _native.run(task, request, backend, export), threads, progress)
        for warning in ended["warnings"]:
            logger.warning(warning)
        return Run(folder, ended["generations"], export(), backend)


def exporter(backend: "Backend", folder: Path) -> Callable[[], Path]:
    """What brings the file that the program plays up to date with the run's model, and names it."""
    from inarow._torch.script import NotScriptable, Scripted

    checkpoint = folder / "model.safetensors"
    script = folder / "model.pt"

    @functools.cache
    def scripted() -> Scripted | None:
        try:
            return Scripted(backend.newest_trainer.average, backend.game)
        except NotScriptable as cause:
            logger.warning(f"this net will play from Python alone, as {cause}")
            script.unlink(missing_ok=True)
            return None

    def export() -> Path:
        if backend.plays_in_int8 or not (module := scripted()):
            return checkpoint
        _native.publish(script, module.at(_native.read_file(checkpoint)))
        return script

    return export
