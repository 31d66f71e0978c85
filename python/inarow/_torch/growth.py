"""A larger net that gives the answers of a smaller one, so that learning goes on from there.

The new units have random weights, so they fire and can learn. But no old unit reads them yet, and
a new block adds nothing yet. Every old weight keeps what the optimisers remember of it.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from inarow._torch.learner import Learner
from inarow.nn._layers import Layer, LayerStack

# Where a weight's factor shrinks, its trained number must grow as much, and its gradient shrinks.
# This is the power of that shrinkage for each thing that an optimiser remembers.
POWERS = {"momentum": 1, "exp_avg": 1, "exp_avg_sq": 2}


def layers_of(net: nn.Module) -> dict[str, Layer]:
    return {name: part for name, part in net.named_modules() if isinstance(part, Layer)}


def placed(old: Tensor, fresh: Tensor, readings: int) -> Tensor:
    """`fresh`, with `old` in its corner. A layer may read the channels several times over."""
    fresh = fresh.clone()
    corner = fresh
    if readings > 1:
        old, corner = old.unflatten(1, (readings, -1)), fresh.unflatten(1, (readings, -1))
    corner[tuple(map(slice, old.shape))] = old
    return fresh


def silence_new_weights(small: dict[str, Layer], large: dict[str, Layer]) -> None:
    for name, layer in large.items():
        units = 1 if isinstance(layer, LayerStack) else 0
        if name in small:
            layer.weight.narrow(units, 0, small[name].weight.shape[units]).zero_()
        elif layer.role == "BlockOutput":
            layer.weight.zero_()


def grown_state(state: dict[str, Any], like: Tensor, readings: int, shrinkage: Tensor) -> Any:
    """What an optimiser remembers of one parameter."""
    grown = copy.deepcopy(state)
    for key in state.keys() & POWERS.keys():
        # Adam's steps start at the usual size only if a new weight's variance is a usual one.
        fresh = torch.zeros_like(like) + (state[key].mean() if key == "exp_avg_sq" else 0)
        grown[key] = placed(state[key], fresh, readings) * shrinkage ** POWERS[key]
    return grown


@torch.no_grad()
def carry_over(old: Learner, new: Learner) -> None:
    """Both have one of our nets, and our optimisers. The `new` one has not stepped."""
    small, large = layers_of(old.net), layers_of(new.net)
    silence_new_weights(small, large)
    new.average.load_state_dict(new.net.state_dict())
    averages = dict(old.average.named_parameters()), dict(new.average.named_parameters())
    activities = dict(zip(old.reviver.layers, old.reviver.gradients, strict=True))

    for name, layer in small.items():
        grown = large[name]
        reads_pools = layer.role == "Summary"
        readings = layer.weight.shape[1] // small["stem"].weight.shape[0] if reads_pools else 1
        # A factor of 0 stays 0.
        shrinkage = (grown.factor / placed(layer.factor, grown.factor, readings)).nan_to_num(1.0)
        for part, times, by in [
            ("weight", readings, shrinkage),
            ("bias", 1, shrinkage.new_ones(())),
        ]:
            key = f"{name}.{part}"
            before, after = getattr(layer, part), getattr(grown, part)
            after.copy_(placed(before, after, times) / by)
            averages[1][key].copy_(placed(averages[0][key], averages[1][key], times) / by)
            for earlier, later in zip(old.optimizers, new.optimizers, strict=True):
                if before in earlier.state:
                    later.state[after] = grown_state(earlier.state[before], after, times, by)
        if layer in activities:
            activity = new.reviver.gradients[new.reviver.layers.index(grown)]
            activity.copy_(placed(activities[layer], activity, readings) * shrinkage)
