"""A run's optimiser: ours, or the user's under the run's schedule."""

from collections import defaultdict
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from inarow.nn._layers import LayerStack

BETA_1 = 0.9
BETA_2 = 0.99
MUON_MOMENTUM = 0.9
# A narrower matrix is taken for a head's last layer, which is AdamW's and not Muon's.
NARROWEST_HIDDEN_LAYER = 16


class ScheduledOptimizer(Protocol):
    description: dict[str, Any]
    """What must stay the same for a run to go on."""

    def step(self, number: int, factor: float) -> None:
        """Step `number`, from 1, with the learning rates times `factor`."""

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any], /) -> None: ...


def orthogonalise(matrices: Tensor) -> Tensor:
    """Brings each matrix's singular values near 1, by the Newton-Schulz steps of Jordan's Muon."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        mixed = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, mixed, x, beta=3.4445)
    return x


class MuonWithAdamW:
    """Muon for the hidden layers' weights and AdamW for the rest, by a run's `train` settings."""

    def __init__(self, net: nn.Module, settings: dict[str, Any]) -> None:
        self.description: dict[str, Any] = {"optimiser": "the default"}
        self.settings = settings
        self.parameters = dict(net.named_parameters())
        self.momentum = {name: torch.zeros_like(p) for name, p in self.parameters.items()}
        stacks = {id(part.weight) for part in net.modules() if isinstance(part, LayerStack)}
        # Matrices of one shape are orthogonalised together.
        self.hidden: dict[tuple[int, ...], list[str]] = defaultdict(list)
        self.variance = {}
        self.decayed = set()
        for name, parameter in self.parameters.items():
            is_weight = parameter.dim() >= 2 and not name.endswith("bias")
            matrix = parameter[0] if id(parameter) in stacks else parameter
            shape = tuple(matrix.flatten(1).shape) if is_weight else (1,)
            if settings["optimizer"] == "muon" and min(shape) >= NARROWEST_HIDDEN_LAYER:
                self.hidden[shape].append(name)
                continue
            self.variance[name] = torch.zeros_like(parameter)
            if is_weight:
                self.decayed.add(name)

    @torch.no_grad()
    def step(self, number: int, factor: float) -> None:
        gradients = {name: p.grad for name, p in self.parameters.items() if p.grad is not None}
        for shape, names in self.hidden.items():
            of_shape = {name: gradients[name] for name in names if name in gradients}
            if of_shape:
                self.muon(of_shape, shape, factor * self.settings["muon_rate"])
        for name, gradient in gradients.items():
            if name in self.variance:
                self.adamw(name, gradient, number, factor * self.settings["learning_rate"])

    def muon(self, gradients: dict[str, Tensor], shape: tuple[int, ...], rate: float) -> None:
        look_aheads = []
        for name, gradient in gradients.items():
            momentum = self.momentum[name].lerp_(gradient, 1 - MUON_MOMENTUM)
            look_aheads.append(gradient.lerp(momentum, MUON_MOMENTUM).reshape(-1, *shape))
        steps = orthogonalise(torch.cat(look_aheads)).split([len(each) for each in look_aheads])
        for name, step in zip(gradients, steps, strict=True):
            weights = self.parameters[name]
            weights.mul_(1 - rate * self.settings["weight_decay"])
            weights.sub_(step.reshape(weights.shape), alpha=rate)

    def adamw(self, name: str, gradient: Tensor, number: int, rate: float) -> None:
        weights = self.parameters[name]
        if name in self.decayed:
            weights.mul_(1 - rate * self.settings["weight_decay"])
        momentum = self.momentum[name].lerp_(gradient, 1 - BETA_1)
        variance = self.variance[name].lerp_(gradient.square(), 1 - BETA_2)
        # Both averages start from zero, and have come only a share of the way.
        deviation = (variance / (1 - BETA_2**number)).sqrt_().add_(1e-8)
        weights.addcdiv_(momentum, deviation, value=-rate / (1 - BETA_1**number))

    def state_dict(self) -> dict[str, Any]:
        return {"momentum": self.momentum, "variance": self.variance}

    def load_state_dict(self, state: dict[str, Any], /) -> None:
        for part, tensors in self.state_dict().items():
            for name, tensor in tensors.items():
                tensor.copy_(state[part][name])


class UsersOptimizer:
    def __init__(self, optimizer: torch.optim.Optimizer, net: nn.Module) -> None:
        if not isinstance(optimizer, torch.optim.Optimizer):
            raise TypeError(f"optimizer should give a torch.optim.Optimizer, not {optimizer!r}")
        own = {id(parameter) for parameter in net.parameters()}
        groups = optimizer.param_groups
        if not all(id(parameter) in own for group in groups for parameter in group["params"]):
            raise ValueError("the optimizer has parameters that are not those of net")
        self.optimizer = optimizer
        self.state_dict = optimizer.state_dict
        self.load_state_dict = optimizer.load_state_dict
        self.description: dict[str, Any] = {"optimiser": type(optimizer).__name__}
        for key in ["lr", "momentum", "betas", "weight_decay"]:
            self.description[key] = ", ".join(str(group.get(key)) for group in groups)

    def step(self, number: int, factor: float) -> None:
        groups = [group for group in self.optimizer.param_groups if group.get("lr") is not None]
        rates = [group["lr"] for group in groups]
        for group in groups:
            group["lr"] = group["lr"] * factor
        try:
            self.optimizer.step()
        finally:
            for group, rate in zip(groups, rates, strict=True):
                group["lr"] = rate
