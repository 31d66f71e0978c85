"""Training on a dataset."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inarow import _native
from inarow._datasets import Data, dataset_of
from inarow._engines import Device, Engine, with_options
from inarow._fingerprints import Fingerprints
from inarow._settings import PathName, assignments
from inarow._tables import Table, read_table
from inarow._tasks import perform

if TYPE_CHECKING:
    import torch

    from inarow._torch.backend import Loss, NetSource, OptimizerSource


@dataclass(frozen=True)
class Training:
    """A training that has ended."""

    game: str
    model: Path
    """The best epoch: one of our model files, or for a module of your own its weights."""
    net: "torch.nn.Module" = field(repr=False)
    """A module with those weights, in evaluation mode."""
    metrics: Table = field(repr=False)
    """A row for each epoch, with its losses on the training games and on the held-out ones."""
    _device: Device = field(default=None, repr=False)

    def engine(self, *, name: str | None = None, **options: object) -> Engine:
        """The model as a player. It takes the options of `net`, such as `sims=64`."""
        name = name or with_options(self.model.stem, options)
        text = with_options("net", options)
        return Engine(text, self.game, net=self.net, name=name, device=self._device)


def train(
    data: Data,
    *,
    out: PathName,
    net: "NetSource | None" = None,
    loss: "Loss | None" = None,
    optimizer: "OptimizerSource | None" = None,
    init: PathName | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    device: Device = None,
    threads: int | None = None,
    progress: bool = True,
) -> Training:
    """Trains a net on games. The same call goes on after a kill, or with more epochs.

    Args:
        data: A `Dataset`, or its paths.
        out: The model's file. The metrics and the checkpoint go into `NAME.train` beside it.
        net: As in `inarow.run`. The default is our line net.
        loss: As in `inarow.run`.
        optimizer: As in `inarow.run`.
        init: A model to fine-tune, or a game's name for its shipped one.
        epochs: Passes over the data. The default is 5.
        seed: Decides the first weights and the order of the data.
        settings: Any other settings of `inarow train`, such as `{"net.blocks": 2}`.
        device: As in `inarow.run`.
        threads: The default is one for each core.
        progress: Whether to show a bar, and a line for each epoch.
    """
    from inarow._torch.backend import Backend

    if net is not None and init is not None:
        raise ValueError("init would do nothing: the net is your own; leave it out")
    dataset = dataset_of(data)
    request = {
        "paths": dataset.paths,
        "settings": assignments(settings) + assignments({"epochs": epochs, "seed": seed}),
        "init": None if init is None else os.fspath(init),
        "out": out,
    }
    with Fingerprints() as scope:
        parts = net, loss, optimizer
        backend = Backend(dataset.game, *parts, device, scope, trains_in_place=True)
        folder = perform(lambda task: _native.train(task, request, backend), threads, progress)
        trained = backend.finish(_native.read_file(out))
    metrics = read_table(folder / "metrics.csv")
    return Training(dataset.game, Path(out), trained, metrics, backend.device_of_matches)
