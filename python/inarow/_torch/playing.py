"""A module as the net under our search."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from inarow import _native
from inarow._evaluators import CPU_BATCH, GPU_BATCH, Floats, Forward, checked_answers
from inarow._torch import devices, packing, probes, script
from inarow._torch.wrappers import is_compiled, room_to_compile
from inarow.nn._built_in import BuiltInNet
from inarow.nn._files import read_net
from inarow.nn._line_net import LineNet, reads_lines
from inarow.nn._lines import Indices, attach_lines, lines_in, lines_on

# Each takes the GIL between any two layers, so more of them would only wait for each other.
MOST_ON_A_CPU = 4
# One can be given its next batch while the GPU works for the other.
MOST_ON_A_GPU = 2


class ModuleEvaluator:
    """One thread's copy of a module."""

    def __init__(self, net: nn.Module, source: "ModuleEvaluators") -> None:
        self.net = net
        self.source = source
        self.reads_lines = reads_lines(net)
        self.is_compiled = is_compiled(net)

    def __call__(self, positions: Any) -> tuple[Floats, Floats]:
        if isinstance(threading.current_thread(), threading._DummyThread):
            # This is one of the library's threads, of which each core has its own.
            devices.use_threads(1)
        device, in_bf16 = self.source.device, self.source.in_bf16
        with devices.turn_on(device), torch.no_grad():
            with devices.autocast(device, in_bf16), room_to_compile(self.is_compiled):
                policy, value = (self.on_rows if self.source.reads_rows else self.on_planes)(
                    positions
                )
            both = torch.cat([policy.float(), value.float()], 1).cpu().numpy()
        return checked_answers(both[:, : policy.shape[1]], both[:, policy.shape[1] :])

    def on_planes(self, planes: NDArray[np.uint8]) -> tuple[Tensor, Tensor]:
        board = self.source.board
        if self.source.channels_last:
            planes = planes.transpose(0, 3, 1, 2)
        batch = devices.send(planes, self.source.device).float()
        if self.reads_lines:
            attach_lines(batch, lines_in(planes, board.k, board.gravity))
        return probes.outputs_on(self.net, batch)

    def on_rows(self, positions: tuple[int, NDArray[np.uint8], Indices]) -> tuple[Tensor, Tensor]:
        """For our line net, which needs only the planes of the cells in focus."""
        count, rows, indices = positions
        net: Any = self.net
        board, device = self.source.board, self.source.device
        lines = lines_on(device, indices, (count, rows.shape[1], board.height, board.width))
        cells = net.blocks(net.stem(devices.send(rows, device).float()), lines)
        return net._answers(cells, lines)


class ModuleEvaluators:
    """`make` gives a new copy of the module each time."""

    def __init__(
        self,
        make: Callable[[], nn.Module],
        game: str,
        device: torch.device,
        channels_last: bool,
        in_bf16: bool,
        is_our_line_net: bool,
    ) -> None:
        self.make = make
        self.board = _native.Position(game)
        self.device = device
        self.channels_last = channels_last
        self.in_bf16 = in_bf16
        self.is_on_gpu = devices.is_gpu(device)
        # On a CPU its answers must not depend on the batch, and for that they need whole boards.
        self.reads_rows = is_our_line_net and self.is_on_gpu
        self.most = MOST_ON_A_GPU if self.is_on_gpu else MOST_ON_A_CPU
        self.selfplay_batch = GPU_BATCH if self.is_on_gpu else CPU_BATCH

    def open(self, batch: int) -> Forward:
        with devices.turn_on(self.device):
            net = self.make().to(self.device).eval()
            return ModuleEvaluator(probes.streamlined(net) if self.channels_last else net, self)


def playable(
    source: str | bytes | nn.Module, game: str, device_name: str | torch.device | None
) -> tuple[ModuleEvaluators | bytes, str, nn.Module | None]:
    """A module, a TorchScript file or one of our models, as evaluators or as a model file.

    With it come the fingerprint of its weights, and the module whose code plays, if there is one.
    """
    is_module = isinstance(source, nn.Module)
    home = devices.device_of(source) if isinstance(source, nn.Module) else "cpu"
    device = devices.find_device(device_name or home)
    make: Callable[[], nn.Module]
    if isinstance(source, str) and source.lower().endswith(".pt"):
        content = _native.read_file(source)
        make = functools.partial(script.load, content, source, device)
        net = probes.checked_copy(make(), game, device)
    else:
        net = source if isinstance(source, nn.Module) else read_net(source, game)
        net = probes.checked_copy(net, game, device)
        is_on_cpu = not devices.is_gpu(device)
        if is_on_cpu and isinstance(net, BuiltInNet) and probes.fits_a_model_file(net, game):
            content = net._model_bytes(game, {})
            return content, _native.fingerprint(content), None
        content = packing.pack(net.state_dict())
        make = functools.partial(probes.copy_of, net)
    layout = probes.takes_channels_last(net, game)
    in_bf16 = probes.computes_in_bf16(net, game, "auto")
    evaluators = ModuleEvaluators(make, game, device, layout, in_bf16, type(net) is LineNet)
    return evaluators, _native.fingerprint(content), net if is_module else None
