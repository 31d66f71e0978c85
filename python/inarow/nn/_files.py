"""Reading nets from files. None of this runs any code from them."""

from typing import Any, TypeVar

import torch

from inarow import _native
from inarow._settings import PathName
from inarow._stored_runs import holds_a_module
from inarow._torch import packing
from inarow._torch.wrappers import plain_names, unwrapped
from inarow.nn._built_in import BuiltInNet, check_plays
from inarow.nn._line_net import LineNet
from inarow.nn._plain_net import PlainNet

Module = TypeVar("Module", bound=torch.nn.Module)


def built_in_net(game: str, architecture: dict[str, Any]) -> BuiltInNet:
    """From the `net` section of a run's settings."""
    shape = {key: value for key, value in architecture.items() if key != "kind"}
    return {"lines": LineNet, "plain": PlainNet}[architecture["kind"]](game, **shape)


def read_net(source: bytes | PathName, game: str | None = None) -> BuiltInNet:
    about, arrays = _native.read_model(source)
    with torch.random.fork_rng(devices=[]):
        net = built_in_net(game or about["game"], about["net"])
    check_plays(about["game"], net.game)
    net._read({name: torch.from_numpy(array) for name, array in arrays.items()})
    return net.eval()


def load(model: PathName) -> BuiltInNet:
    """A `LineNet` or `PlainNet` from a model file, a run's folder, or a shipped model's game."""
    return read_net(model)


def set_weights(net: torch.nn.Module, checkpoint: bytes) -> None:
    if holds_a_module(checkpoint):
        weights, _ = packing.unpack(checkpoint)
        own = list(net.state_dict())
        own_names = dict(zip(plain_names(own), own, strict=True))
        names = [own_names.get(name, name) for name in plain_names(weights)]
        net.load_state_dict(dict(zip(names, weights.values(), strict=True)))
        return
    net = unwrapped(net)
    stored = read_net(checkpoint)
    if not (isinstance(net, type(stored)) and net.architecture == stored.architecture):
        raise ValueError(f"it holds a {type(stored).__name__} of {stored.architecture}")
    net.load_state_dict(stored.state_dict(), strict=False)


def load_weights(net: Module, checkpoint: PathName) -> Module:
    """Gives `net` the weights of a run's checkpoint, such as `best.safetensors`, and returns it."""
    content = _native.read_file(checkpoint)
    try:
        set_weights(net, content)
    except (ValueError, RuntimeError) as cause:
        raise ValueError(f"{checkpoint}: {cause}") from None
    return net
