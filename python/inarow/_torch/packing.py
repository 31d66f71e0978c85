"""Nested dicts and lists of tensors as one safetensors file. Reading it runs no code."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from inarow import _native
from inarow._torch.devices import bytes_of

FORMAT_VERSION = 1
TYPES = {
    "F64": torch.float64,
    "F32": torch.float32,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "C64": torch.complex64,
    "I64": torch.int64,
    "I32": torch.int32,
    "I16": torch.int16,
    "I8": torch.int8,
    "U8": torch.uint8,
    "BOOL": torch.bool,
}
TYPE_NAMES = {dtype: name for name, dtype in TYPES.items()}


def pack(tree: Any, notes: Mapping[str, str] | None = None) -> bytes:
    """A tensor is named by the keys that lead to it, so a `state_dict` keeps its names."""
    tensors: list[tuple[str, torch.Tensor]] = []

    def outline(node: Any, path: list[object]) -> Any:
        name = "/".join(map(str, path))
        if isinstance(node, torch.Tensor) and node.dtype in TYPE_NAMES:
            tensors.append((name, node))
            return {"tensor": name}
        if isinstance(node, Mapping) and all(isinstance(key, str | int) for key in node):
            return {"dict": [[key, outline(value, [*path, key])] for key, value in node.items()]}
        if isinstance(node, list | tuple):
            items = [outline(item, [*path, place]) for place, item in enumerate(node)]
            return {"list" if isinstance(node, list) else "tuple": items}
        if isinstance(node, np.generic):
            return node.item()
        if node is None or isinstance(node, bool | int | float | str):
            return node
        raise TypeError(
            f"{name} is a {type(node).__name__}, and cannot be saved. A net's and an optimiser's "
            "state may hold tensors, numbers and text, in lists and in dicts with plain keys"
        )

    about = {"version": FORMAT_VERSION, "notes": dict(notes or {}), "tree": outline(tree, [])}
    contents = bytes_of([tensor for _, tensor in tensors])
    entries = [
        (name, TYPE_NAMES[tensor.dtype], list(tensor.shape), content)
        for (name, tensor), content in zip(tensors, contents, strict=True)
    ]
    return _native.pack(json.dumps(about), entries)


def unpack(content: bytes) -> tuple[Any, dict[str, str]]:
    """The tree, and the notes."""
    text, stored = _native.unpack(content)

    def tensor(kind: str, shape: list[int], data: bytearray) -> torch.Tensor:
        if not data:
            return torch.empty(shape, dtype=TYPES[kind])
        return torch.frombuffer(data, dtype=TYPES[kind]).reshape(shape)

    def fill(node: Any) -> Any:
        match node:
            case {"tensor": name}:
                return tensors[name]
            case {"dict": pairs}:
                return {key: fill(value) for key, value in pairs}
            case {"list": items}:
                return [fill(item) for item in items]
            case {"tuple": items}:
                return tuple(fill(item) for item in items)
        return node

    try:
        about = json.loads(text)
        if about["version"] > FORMAT_VERSION:
            raise ValueError(f"version {about['version']} is newer than this inarow reads")
        tensors = {name: tensor(*rest) for name, *rest in stored}  # type: ignore[arg-type]
        return fill(about["tree"]), about["notes"]
    except (KeyError, TypeError, RecursionError) as cause:
        raise ValueError(f"the checkpoint is damaged ({cause!r})") from None
