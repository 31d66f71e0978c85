"""Python's values as settings in TOML, which the library checks."""

import json
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

PathName: TypeAlias = str | os.PathLike[str]


def toml_value(value: Any) -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, bool | int | float | str):
        return json.dumps(value, ensure_ascii=False)
    raise TypeError(f"a setting is a number, text, a bool or a list of those, and not {value!r}")


def assignments(settings: Mapping[str, Any] | None, section: str = "") -> list[str]:
    """`KEY=VALUE` for each setting that is not None. Sections may be dotted or nested."""
    lines = []
    for key, value in (settings or {}).items():
        if isinstance(value, Mapping):
            lines += assignments(value, f"{section}{key}.")
        elif value is not None:
            lines.append(f"{section}{key}={toml_value(value)}")
    return lines


def call_text(function: str, *arguments: object, **named: object) -> str:
    """A call as it would be typed, for reports and models to record."""
    words = [repr(argument) for argument in arguments]
    words += [f"{name}={value!r}" for name, value in named.items() if value is not None]
    return f"inarow.{function}({', '.join(words)})"
