"""A run's folder, as an object."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from inarow import _native
from inarow._engines import Device, Engine, is_module, with_options
from inarow._settings import PathName
from inarow._tables import Table, read_table

if TYPE_CHECKING:
    import torch

    from inarow._torch.backend import NetSource


def holds_a_module(checkpoint: bytes) -> bool:
    """Whether it has the weights of a user's module, and is not one of our model files."""
    header_size = int.from_bytes(checkpoint[:8], "little")
    return b'"inarow-module":' in checkpoint[8 : 8 + header_size]


class Run:
    """A run, as it stood when it was opened. `inarow.run` gives one, and so does `Run.open`.

    Attributes:
        folder: Where it is kept.
        game: What it has learned.
        generation: The number of its newest checkpoint.
        is_finished: Whether its budget is spent.
        model: A file for `net:model=`, with the newest checkpoint, or the best if that is clearly
            better: one of our model files, or TorchScript. For a module that is neither, it holds
            the weights alone.
        report: The page with its curves.
    """

    def __init__(self, folder: Path, device: Device = None) -> None:
        overview = _native.overview(folder)
        self.folder = folder
        self.game: str = overview["game"]
        self.generation: int = overview["generation"]
        self.is_finished: bool = overview["is_finished"]
        script = folder / "model.pt"
        self.model = script if script.exists() else folder / "model.safetensors"
        self.report = folder / "report.html"
        self._model_generation = overview["model_generation"]
        self._device = device

    @classmethod
    def open(cls, folder: PathName, *, net: "NetSource | None" = None) -> "Run":
        """Opens any run, also one that the program made or that is still learning.

        Args:
            folder: The run's folder. Nothing in it changes.
            net: For a run with a module of your own: such a module, or what makes one. It gets the
                model's weights. Without it, the module is the run's TorchScript.
        """
        run = cls(Path(folder))
        if net is not None:
            from inarow.nn import load_weights

            module = net if is_module(net) else net()
            run.net = load_weights(module, run.folder / "model.safetensors").eval()  # type: ignore
        return run

    @functools.cached_property
    def net(self) -> "torch.nn.Module":
        """A module with the model's weights, in evaluation mode.

        It is on the CPU, unless you gave it on another device.
        """
        from inarow._torch import script
        from inarow.nn import load

        content = _native.read_file(self.model)
        if self.model.suffix == ".pt":
            return script.load(content, str(self.model), "cpu")
        if holds_a_module(content):
            raise ValueError(f"{self.model} holds weights and no code; give Run.open its net=")
        return load(self.model)

    @property
    def elo(self) -> Table:
        """A row for each checkpoint, with its cost and its Elo above `table`."""
        return read_table(self.folder / "elo.csv")

    @property
    def metrics(self) -> Table:
        """A row for each generation, with its games and its losses."""
        return read_table(self.folder / "metrics.csv")

    def engine(
        self, *, name: str | None = None, device: Device = None, **options: object
    ) -> Engine:
        """The model as a player. It takes the options of `net`, such as `sims=64`.

        Unless you name a `device`, our nets play in int8, and yours where it was trained.
        """
        name = name or with_options(f"{self.folder.name} gen-{self._model_generation:04}", options)
        text = with_options("net", options)
        return Engine(text, self.game, net=self._player(), name=name, device=device or self._device)

    def _player(self) -> "torch.nn.Module | Path | bytes":
        if "net" in vars(self):
            return self.net
        if self.model.suffix == ".pt":
            return self.model
        if holds_a_module(_native.read_file(self.model)):
            return self.net
        # Without its notes it is the same player as its module, and needs no PyTorch.
        about, tensors = _native.read_model(self.model)
        return _native.model_bytes(self.game, about["net"], tensors, {})

    def __repr__(self) -> str:
        return f"<Run of {self.game} in {str(self.folder)!r}, at generation {self.generation}>"
