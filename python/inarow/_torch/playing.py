"""A module as the net under our search."""

import threading
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from inarow import _native
from inarow._evaluators import CPU_BATCH, GPU_BATCH, Evaluate, Floats, checked_answers
from inarow._torch import packing, probes, script
from inarow._torch.devices import find_device, use_threads
from inarow.nn._built_in import BuiltInNet

# Each takes the GIL between any two layers, so more of them would only wait for each other.
MOST_ON_A_CPU = 4
# One can be given its next batch while the GPU works for the other.
MOST_ON_A_GPU = 2


class ModuleEvaluator:
    """One thread's copy of a module."""

    def __init__(self, net: nn.Module, source: "ModuleEvaluators") -> None:
        self.net = net
        self.source = source

    def __call__(self, planes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        if isinstance(threading.current_thread(), threading._DummyThread):
            # This is one of the library's threads, of which each core has its own.
            use_threads(1)
        batch = torch.from_numpy(planes).to(self.source.device)
        if self.source.channels_last:
            batch = batch.permute(0, 3, 1, 2)
        with torch.no_grad():
            outputs = probes.outputs_on(self.net, batch.float())
            policy, value = (output.float().cpu() for output in outputs)
        return checked_answers(policy.numpy(), value.numpy())


class ModuleEvaluators:
    """`make` gives a new copy of the module each time."""

    def __init__(
        self, make: Callable[[], nn.Module], device: torch.device, channels_last: bool
    ) -> None:
        self.make = make
        self.device = device
        self.channels_last = channels_last
        self.is_on_gpu = device.type != "cpu"
        self.most = MOST_ON_A_GPU if self.is_on_gpu else MOST_ON_A_CPU
        self.selfplay_batch = GPU_BATCH if self.is_on_gpu else CPU_BATCH

    def open(self, batch: int) -> Evaluate:
        return ModuleEvaluator(self.make().to(self.device).eval(), self)


def playable(
    source: str | nn.Module, game: str, device_name: str | torch.device
) -> tuple[ModuleEvaluators | bytes, str, nn.Module | None]:
    """A module or a TorchScript file as evaluators or as a model file.

    With it come the fingerprint of its weights, and the module whose code plays, if there is one.
    """
    device = find_device(device_name)
    if isinstance(source, str):
        content = _native.read_file(source)
        net = probes.checked_copy(script.load(content, source), game)
    else:
        net = probes.checked_copy(source, game)
        if isinstance(net, BuiltInNet) and probes.fits_a_model_file(net, game):
            content = net._model_bytes(game, {})
            return content, _native.fingerprint(content), None
        content = packing.pack(net.state_dict())
    channels_last = probes.takes_channels_last(net.cpu(), game)
    evaluators = ModuleEvaluators(lambda: probes.copy_of(net), device, channels_last)
    return evaluators, _native.fingerprint(content), None if isinstance(source, str) else net
