"""What a net must return, whether in NumPy or in PyTorch."""

import math
from typing import Any


def policy_and_value(outputs: Any, rows: int, cells: int) -> tuple[Any, Any]:
    """The policy as `[rows, cells]`, and the value as `[rows, 3]` or `[rows, 1]`."""
    if not isinstance(outputs, tuple | list) or len(outputs) < 2:
        raise TypeError(
            "the net must return a tuple that starts with the policy and the value, "
            f"and returned {type(outputs).__name__}"
        )
    policy, value = outputs[:2]
    check_shape("policy", policy, rows, [cells], f"[{rows}, {cells}]: a logit for each cell")
    wanted = f"[{rows}, 3] for win, draw and loss logits, or [{rows}] for a value from -1 to 1"
    check_shape("value", value, rows, [3, 1], wanted)
    return policy.reshape(rows, cells), value.reshape(rows, -1)


def check_shape(name: str, array: Any, rows: int, widths: list[int], wanted: str) -> None:
    if not hasattr(array, "shape"):
        raise TypeError(f"the net's {name} is a {type(array).__name__}, and should be {wanted}")
    shape = list(array.shape)
    has_a_row_each = rows == 1 or shape[:1] == [rows]
    if not (has_a_row_each and math.prod(shape) / rows in widths):
        raise ValueError(f"the net's {name} has shape {shape}, and should be {wanted}")
