"""A trainer's saved state in its older versions. Nothing else in the package knows of them."""

from typing import Any

from torch import nn
from torch.optim import Optimizer

from inarow._torch.optimizers import parameters_of

STATE_VERSION = 3


def current_state(
    state: dict[str, Any], steps: int, net: nn.Module, optimizers: list[Optimizer]
) -> dict[str, Any]:
    version = state.get("version", 1)
    if version > STATE_VERSION:
        raise ValueError(f"the run's state has version {version}, newer than this inarow reads")
    if version == STATE_VERSION:
        return state
    # No net grew, and none had a student.
    state = {**state, "sizes": [], "student": None}
    if version == 2:
        return state
    # Version 1 has no fingerprints, and has the default optimiser's averages by their names.
    stored = state["optimizer"]
    if state["identity"]["optimiser"] != "the default":
        return {**state, "code": {}, "optimizers": [stored]}
    names: dict[object, str] = {parameter: name for name, parameter in net.named_parameters()}

    def averages(name: str) -> dict[str, Any]:
        momentum, variance = stored["momentum"][name], stored["variance"].get(name)
        if variance is None:
            return {"momentum": momentum}
        return {"step": steps, "exp_avg": momentum, "exp_avg_sq": variance}

    def state_of(optimizer: Optimizer) -> dict[str, Any]:
        in_order = (averages(names[parameter]) for parameter in parameters_of(optimizer))
        return {**optimizer.state_dict(), "state": dict(enumerate(in_order))}

    return {**state, "code": {}, "optimizers": [state_of(each) for each in optimizers]}
