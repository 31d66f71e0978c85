"""A module as the net under our search."""

import functools
import threading
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from inarow import _native
from inarow._evaluators import CPU_BATCH, GPU_BATCH, Evaluate, Floats, checked_answers
from inarow._torch import packing, probes, script
from inarow._torch.devices import find_device, use_threads
from inarow.nn._built_in import BuiltInNet

# Each takes the GIL between any two layers, so more of them would only wait for each other.
MOST_ON_A_CPU = 4
# One can be given its next batch while the GPU works for the other.
MOST_ON_A_GPU = 2
LEAST_GPU_ROWS = 32
# Kernels work on blocks of rows, whose sizes divide this.
BLOCK = 24
MOST_TIMES_THE_BATCH = 4
# One board may happen to round alike in two rows that differ.
PROBES = 6


class ModuleEvaluator:
    """One thread's copy of a module.

    PyTorch picks its kernels, and so its rounding, by the size of a batch. An answer must not
    depend on how many positions happened to be waiting, so batches are filled up with copies.
    Some matrix libraries also round a row by its place, and then only rows that agree are used.
    """

    def __init__(self, net: nn.Module, source: "ModuleEvaluators", batch: int) -> None:
        self.net = net
        self.source = source
        self.batch = batch
        self.rounds_alike = {batch: True}
        self.reference: tuple[Tensor, Tensor] | None = None

    def run(self, planes: Tensor, rows: int, places: slice | Tensor) -> tuple[Tensor, Tensor]:
        layout = torch.channels_last if self.source.channels_last else torch.contiguous_format
        filled = torch.empty(rows, *planes.shape[1:], device=planes.device, memory_format=layout)
        if rows > len(planes):
            filled[:] = planes[0]
        filled[places] = planes if isinstance(places, slice) else planes.float()
        policy, value = probes.outputs_on(self.net, filled)
        return policy[places], value[places]

    def rows_alike(self, rows: int) -> Tensor:
        """Those that answer as the first does, with one board in all."""
        is_alike = torch.ones(rows, dtype=torch.bool)
        for board in probes.sample(self.source.game, PROBES).split(1):
            for output in self.run(board, rows, slice(None)):
                is_alike &= (output == output[0]).reshape(rows, -1).all(1)
        return is_alike.nonzero()[:, 0]

    @functools.cached_property
    def spread(self) -> tuple[int, Tensor] | None:
        """A larger batch, and the rows of it to use, where those of a plain one round unalike."""
        if self.source.device.type != "cpu" or len(self.rows_alike(self.batch)) == self.batch:
            return None
        first = (self.batch // BLOCK + 1) * BLOCK
        for rows in range(first, MOST_TIMES_THE_BATCH * self.batch + 1, BLOCK):
            if len(usable := self.rows_alike(rows)) >= self.batch:
                return rows, usable
        return None

    def forward(self, planes: Tensor, rows: int) -> tuple[Tensor, Tensor]:
        if rows == self.batch > 1 and self.spread:
            return self.run(planes, self.spread[0], self.spread[1][: len(planes)])
        return self.run(planes, rows, slice(len(planes)))

    def answers_to_sample(self, rows: int) -> tuple[Tensor, Tensor]:
        answers = [self.forward(part, rows) for part in probes.sample(self.source.game).split(rows)]
        policies, values = zip(*answers, strict=True)
        return torch.cat(policies), torch.cat(values)

    def rows_for(self, positions: int) -> int:
        """The smallest power of two that holds them, and gives the bits of a whole batch."""
        rows = 1 << (positions - 1).bit_length()
        if self.source.device.type != "cpu":
            return rows if self.batch == 1 else max(rows, LEAST_GPU_ROWS)
        while rows < self.batch:
            if rows not in self.rounds_alike:
                self.reference = self.reference or self.answers_to_sample(self.batch)
                pairs = zip(self.answers_to_sample(rows), self.reference, strict=True)
                self.rounds_alike[rows] = all(torch.equal(*pair) for pair in pairs)
            if self.rounds_alike[rows]:
                return rows
            rows *= 2
        return self.batch

    def __call__(self, planes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        if isinstance(threading.current_thread(), threading._DummyThread):
            # This is one of the library's threads, of which each core has its own.
            use_threads(1)
        batch = torch.from_numpy(planes).to(self.source.device)
        if self.source.channels_last:
            batch = batch.permute(0, 3, 1, 2)
        # When several threads' positions come together, a CPU takes them as they came.
        parts = batch.split(self.batch) if self.source.device.type == "cpu" else [batch]
        with torch.no_grad():
            answers = [self.forward(part, self.rows_for(len(part))) for part in parts]
            policy, value = (torch.cat(each).float().cpu() for each in zip(*answers, strict=True))
        return checked_answers(policy.numpy(), value.numpy())


class ModuleEvaluators:
    """`make` gives a new copy of the module each time."""

    def __init__(
        self, make: Callable[[], nn.Module], game: str, device: torch.device, channels_last: bool
    ) -> None:
        self.make = make
        self.game = game
        self.device = device
        self.channels_last = channels_last
        self.most = MOST_ON_A_CPU if device.type == "cpu" else MOST_ON_A_GPU
        self.selfplay_batch = CPU_BATCH if device.type == "cpu" else GPU_BATCH

    def open(self, batch: int) -> Evaluate:
        return ModuleEvaluator(self.make().to(self.device).eval(), self, batch)


def playable(
    source: str | nn.Module, game: str, device_name: str | torch.device
) -> tuple[ModuleEvaluators | bytes, str]:
    """A module or a TorchScript file as evaluators or as a model file, with its fingerprint."""
    device = find_device(device_name)
    if isinstance(source, str):
        content = _native.read_file(source)
        net = script.load(content, source)
    elif isinstance(source, BuiltInNet) and probes.fits_a_model_file(source, game):
        content = source._model_bytes(game, {})
        return content, _native.fingerprint(content)
    else:
        net = probes.copy_of(source)
        content = packing.pack(net.state_dict())
    channels_last = probes.takes_channels_last(net.cpu(), game)
    evaluators = ModuleEvaluators(lambda: probes.copy_of(net), game, device, channels_last)
    return evaluators, _native.fingerprint(content)
