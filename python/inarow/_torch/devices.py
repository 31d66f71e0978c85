"""Where PyTorch computes, and on how many threads."""

import torch


def find_device(name: str | torch.device) -> torch.device:
    """`auto` is CUDA where there is a GPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (AssertionError, RuntimeError) as cause:
        reason = str(cause).partition("\n")[0]
        raise ValueError(f"this PyTorch cannot use the device {str(name)!r}: {reason}") from None


def use_threads(count: int) -> None:
    """For the calling thread, and for those that first use PyTorch later."""
    # Setting the number empties PyTorch's cache of kernels, even if it is the same.
    if torch.get_num_threads() != count:
        torch.set_num_threads(count)
