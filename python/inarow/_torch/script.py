"""TorchScript, the one form of a module that the program can play. PyTorch is retiring it."""

import importlib
import io
import warnings
from typing import Any

import torch
from torch import nn

from inarow import _native
from inarow._torch import packing, probes
from inarow._torch.devices import device_of
from inarow._torch.wrappers import uncompiled, unwrapped

# Newer versions of PyTorch have these functions only in the modules that define them.
HOMES = {"script": "_script", "trace": "_trace", "save": "_serialization", "load": "_serialization"}


class NotScriptable(Exception):
    pass


def jit(function: str, *arguments: Any, **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):
        home = importlib.import_module(f"torch.jit.{HOMES[function]}")
        return getattr(home, function)(*arguments, **options)


def first_line(error: Exception) -> str:
    return next((line for line in str(error).splitlines() if line.strip()), type(error).__name__)


def load(content: bytes, name: str, device: str | torch.device) -> nn.Module:
    try:
        content = _native.script_for_device(content, str(device))
        return jit("load", io.BytesIO(content), map_location=device).eval()
    except (RuntimeError, ImportError, ValueError) as cause:
        raise ValueError(f"{name}: cannot be read as TorchScript ({first_line(cause)})") from None


def to_bytes(scripted: nn.Module) -> bytes:
    file = io.BytesIO()
    jit("save", scripted, file)
    return file.getvalue()


class Scripted:
    """A module that has been scripted or traced once, and then takes any checkpoint's weights."""

    def __init__(self, net: nn.Module, game: str) -> None:
        self.net = probes.copy_of(net)
        for function, arguments in [("script", ()), ("trace", (probes.sample(game, 3, net),))]:
            try:
                with uncompiled():
                    self.scripted = jit(function, unwrapped(self.net), *arguments)
                    self.check(game)
                return
            except Exception as error:
                cause = first_line(error)
        raise NotScriptable(f"it cannot be saved as TorchScript: {cause}")

    @torch.no_grad()
    def check(self, game: str) -> None:
        """A trace freezes whatever Python decided, so it is tried with other weights and boards."""
        other = probes.shaken(self.net)
        saved = load(self.with_weights(other.state_dict()), "the module", device_of(other))
        planes = probes.sample(game, net=other)
        for part in [planes, *planes[-8:].split(1)]:
            if not probes.are_close(probes.outputs_on(saved, part), probes.outputs_on(other, part)):
                raise NotScriptable("its trace gives other answers than it does")

    def with_weights(self, weights: dict[str, Any]) -> bytes:
        # The scripted module shares its tensors with the one that it was made from.
        self.net.load_state_dict(weights)
        return to_bytes(self.scripted)

    def at(self, checkpoint: bytes) -> bytes:
        """The content of a `.pt` file."""
        return self.with_weights(packing.unpack(checkpoint)[0])
