"""Modules that `torch.compile` or `DataParallel` has wrapped."""

import contextlib
import inspect
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import nn

PARALLEL = (nn.DataParallel, nn.parallel.DistributedDataParallel)
MOST_COMPILATIONS = 64
# The stance is the whole process's, so two threads must not set it back in the wrong order.
ONE_STANCE = threading.RLock()


def unwrapped(net: nn.Module) -> nn.Module:
    if isinstance(net, PARALLEL):
        return unwrapped(net.module)
    inner = net._modules.get("_orig_mod")
    return net if inner is None else unwrapped(inner)


def plain_names(names: Iterable[str]) -> list[str]:
    """The names of a `state_dict`, as they would be without the wrappers."""
    plain = [name.replace("_orig_mod.", "") for name in names]
    while plain and all(name.startswith("module.") for name in plain):
        plain = [name.removeprefix("module.") for name in plain]
    return plain


def compile_alike(original: nn.Module, copy: nn.Module) -> None:
    """A copy loses what `net.compile()` did, so it is compiled again with the same options."""
    for part, copied in zip(original.modules(), copy.modules(), strict=True):
        if compiled := getattr(part, "_compiled_call_impl", None):
            compiler = inspect.getclosurevars(compiled).nonlocals.get("self", torch.compile)
            copied._compiled_call_impl = compiler(copied._call_impl)


def is_compiled(net: nn.Module) -> bool:
    return any(
        getattr(part, "_compiled_call_impl", None) or "_orig_mod" in part._modules
        for part in net.modules()
    )


def room_to_compile(is_needed: bool) -> contextlib.AbstractContextManager[object]:
    """Training and each size of batch need a compilation, and after eight PyTorch would give up."""
    if not is_needed:
        return contextlib.nullcontext()
    return torch._dynamo.config.patch(cache_size_limit=MOST_COMPILATIONS)


@contextlib.contextmanager
def uncompiled() -> Iterator[None]:
    """For probes, whose odd batches are not worth a compilation."""
    # PyTorch has it from 2.6 on.
    set_stance: Any = getattr(torch.compiler, "set_stance", contextlib.nullcontext)
    with ONE_STANCE, set_stance("force_eager"):
        yield
