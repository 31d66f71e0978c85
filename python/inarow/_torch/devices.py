"""Where PyTorch computes, and on how many threads."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# Apple's GPU ends the process when two threads use it at once.
TURNS_ON_MPS = threading.RLock()


def find_device(name: str | torch.device) -> torch.device:
    """`auto` is CUDA where there is a GPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (AssertionError, RuntimeError) as cause:
        reason = str(cause).partition("\n")[0]
        raise ValueError(f"this PyTorch cannot use the device {str(name)!r}: {reason}") from None


def device_of(net: nn.Module) -> torch.device:
    return next((tensor.device for tensor in net.parameters()), torch.device("cpu"))


def is_gpu(device: torch.device) -> bool:
    return device.type != "cpu"


def takes_turns(device: torch.device) -> bool:
    return device.type == "mps"


def turn_on(device: torch.device) -> contextlib.AbstractContextManager[object]:
    """To be held for any work on the device."""
    return TURNS_ON_MPS if takes_turns(device) else contextlib.nullcontext()


def has_bf16(device: torch.device) -> bool:
    """Whether a GPU has instructions for it. An older card would emulate them slowly."""
    if device.type != "cuda":
        return False
    with torch.cuda.device(device):
        return torch.cuda.is_bf16_supported(including_emulation=False)


def autocast(device: torch.device, in_bf16: bool) -> contextlib.AbstractContextManager[object]:
    return torch.autocast(device.type, torch.bfloat16) if in_bf16 else contextlib.nullcontext()


def send(array: NDArray[Any], device: torch.device) -> Tensor:
    """A copy that does not wait for the work which a CUDA device has queued."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def bytes_of(tensors: Sequence[Tensor]) -> list[NDArray[Any]]:
    """Each one's content, with one wait for each device."""
    flat = [
        each.detach().flatten().clone(memory_format=torch.contiguous_format) for each in tensors
    ]
    contents: dict[int, Tensor] = {}
    for device in {tensor.device for tensor in flat}:
        own = {at: each.view(torch.uint8) for at, each in enumerate(flat) if each.device == device}
        parts = torch.cat(list(own.values())).cpu().split([len(each) for each in own.values()])
        contents.update(zip(own, parts, strict=True))
    return [contents[at].numpy() for at in range(len(flat))]


def seed_generators(device: torch.device, seed: int) -> None:
    """The CPU's and the device's. `torch.manual_seed` would seed those of all other devices too."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)
    elif device.type != "cpu":
        getattr(torch, device.type).manual_seed(seed)


@contextlib.contextmanager
def keeping_global_state(device: torch.device) -> Iterator[None]:
    """A run seeds PyTorch's generators, and sets its threads."""
    threads = torch.get_num_threads()
    on_device: dict[str, Any] = {"devices": [device], "device_type": device.type}
    try:
        with torch.random.fork_rng(**{"devices": []} if device.type == "cpu" else on_device):
            yield
    finally:
        torch.set_num_threads(threads)


def use_threads(count: int) -> None:
    """For the calling thread, and for those that first use PyTorch later."""
    # Setting the number empties PyTorch's cache of kernels, even if it is the same.
    if torch.get_num_threads() != count:
        torch.set_num_threads(count)
