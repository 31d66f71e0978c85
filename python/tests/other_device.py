"""A device that keeps its numbers on the CPU, and refuses to mix its tensors with the CPU's.

Importing this changes PyTorch for good, so `test_devices` does so in a process of its own.
"""

import threading
import types
from collections import Counter

import torch
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

aten = torch.ops.aten
counts = Counter()
# While it is held, a second thread on the device is an overlap.
busy = threading.RLock()

module = types.ModuleType("other")
module.seed = 0
module.is_available = module.is_initialized = lambda: True
module._is_in_bad_fork = lambda: False
module.current_device = lambda: 0
module.device_count = lambda: 1
module.manual_seed = module.manual_seed_all = lambda seed: setattr(module, "seed", seed)
module.get_rng_state = lambda device: module.seed
module.set_rng_state = lambda state, device: module.manual_seed(state)
module.get_amp_supported_dtype = lambda: [torch.bfloat16]
_setup_privateuseone_for_python_backend("other", module)
# As on a real device, a parameter stays the same object when it moves.
torch.__future__.set_swap_module_params_on_conversion(True)
DEVICE = torch.device("other", 0)


class Elsewhere(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        layout = {"strides": inner.stride(), "storage_offset": inner.storage_offset()}
        self = cls._make_wrapper_subclass(
            cls, inner.shape, dtype=inner.dtype, device=DEVICE, **layout
        )
        self.inner = inner
        return self

    def __repr__(self):
        return f"Elsewhere({self.inner})"

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments=(), named=None):
        if not busy.acquire(blocking=False):
            counts["overlaps"] += 1
            busy.acquire()
        try:
            return cls.run(function, arguments, named or {})
        finally:
            busy.release()

    @classmethod
    def run(cls, function, arguments, named):
        tensors = [it for it in tree_leaves([arguments, named]) if isinstance(it, torch.Tensor)]
        is_mixed = any(not isinstance(it, cls) and it.dim() > 0 for it in tensors)
        if is_mixed and function is not aten.copy_.default:
            raise RuntimeError(f"{function} got tensors on two devices")
        leaves = named.get("device") == torch.device("cpu") or (
            function is aten.copy_.default and not isinstance(arguments[0], cls)
        )
        if leaves or function in (aten._local_scalar_dense.default, aten.nonzero.default):
            counts["waits"] += 1
        inner, inner_named = tree_map_only(cls, lambda it: it.inner, (arguments, named))
        result = function(*inner, **inner_named | ({"device": "cpu"} if "device" in named else {}))
        if leaves:
            return result
        wrapped = tree_map_only(torch.Tensor, cls, result)
        return (
            wrapped
            if result is None
            else return_and_correct_aliasing(function, arguments, named, wrapped)
        )


def made_elsewhere(function):
    return lambda *given, **named: Elsewhere(function(*given, **named | {"device": "cpu"}))


library = torch.library.Library("aten", "IMPL")
for factory in [aten.empty.memory_format, aten.empty_strided.default]:
    library.impl(factory, made_elsewhere(factory), "PrivateUse1")
# `torch.tensor` copies without asking the tensor's class.
library.impl("_copy_from", lambda source, to, *_: (to.inner.copy_(source), to)[1], "PrivateUse1")
