"""A run's optimisers, ours or the user's, under the run's schedule."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from inarow.nn._layers import LayerStack

ADAM_BETAS = (0.9, 0.99)
MUON_MOMENTUM = 0.9
# A narrower matrix is taken for a head's last layer, which is AdamW's and not Muon's.
NARROWEST_HIDDEN_LAYER = 16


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


class Muon(Optimizer):
    """Orthogonalised momentum. `shapes` has each parameter with the shape of its matrices."""

    def __init__(self, shapes: dict[Tensor, torch.Size], lr: float, weight_decay: float) -> None:
        super().__init__([{"params": list(shapes)}], {"lr": lr, "weight_decay": weight_decay})
        self.shapes = shapes

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate, decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        # Matrices of one shape are orthogonalised together.
        by_shape: dict[torch.Size, dict[Tensor, Tensor]] = defaultdict(dict)
        for weights, shape in self.shapes.items():
            if weights.grad is not None:
                by_shape[shape][weights] = self.look_ahead(weights, weights.grad).view(-1, *shape)
        for look_aheads in by_shape.values():
            counts = [len(matrices) for matrices in look_aheads.values()]
            steps = orthogonalise(torch.cat(list(look_aheads.values()))).split(counts)
            for weights, step in zip(look_aheads, steps, strict=True):
                weights.mul_(1 - rate * decay)
                weights.sub_(step.reshape(weights.shape), alpha=rate)

    def look_ahead(self, weights: Tensor, gradient: Tensor) -> Tensor:
        """Updates the momentum, and returns Nesterov's mix of it and the gradient."""
        momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
        momentum.lerp_(gradient, 1 - MUON_MOMENTUM)
        return gradient.lerp(momentum, MUON_MOMENTUM).contiguous()


def weights_of(net: nn.Module) -> list[Tensor]:
    """Its parameters without the biases and scales."""
    named = net.named_parameters()
    return [tensor for name, tensor in named if tensor.dim() >= 2 and not name.endswith("bias")]


def hidden_layers(net: nn.Module) -> dict[Tensor, torch.Size]:
    """The weights that Muon takes, each with the shape of its matrices."""
    stacks = {part.weight for part in net.modules() if isinstance(part, LayerStack)}
    matrices = {each: each[0] if each in stacks else each.flatten(1) for each in weights_of(net)}
    shapes = {each: matrix.shape for each, matrix in matrices.items()}
    return {each: shape for each, shape in shapes.items() if min(shape) >= NARROWEST_HIDDEN_LAYER}


def default_optimizers(net: nn.Module, settings: dict[str, Any]) -> list[Optimizer]:
    """Muon for the hidden layers' weights and AdamW for the rest, by a run's `train` settings."""
    hidden = hidden_layers(net) if settings["optimizer"] == "muon" else {}
    weights = set(weights_of(net))
    rest = [each for each in net.parameters() if each not in hidden]
    decayed: dict[str, Any] = {"params": [each for each in rest if each in weights]}
    undecayed: dict[str, Any] = {
        "params": [each for each in rest if each not in weights],
        "weight_decay": 0.0,
    }
    decay = settings["weight_decay"]
    adamw = AdamW([decayed, undecayed], settings["learning_rate"], ADAM_BETAS, weight_decay=decay)
    return [Muon(hidden, settings["muon_rate"], decay), adamw]


def parameters_of(optimizer: Optimizer) -> list[Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


def describe(optimizer: object, net: nn.Module) -> dict[str, str]:
    """Checks a user's optimiser, and returns its kind and its chief options."""
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"optimizer should give a torch.optim.Optimizer, not {optimizer!r}")
    if not set(parameters_of(optimizer)) <= set(net.parameters()):
        raise ValueError("the optimizer has parameters that are not those of net")
    description = {"optimiser": type(optimizer).__name__}
    for key in ["lr", "momentum", "betas", "weight_decay"]:
        description[key] = ", ".join(str(group.get(key)) for group in optimizer.param_groups)
    return description


def step_at(optimizer: Optimizer, factor: float) -> None:
    """One step, with the learning rates times `factor`."""
    groups = [group for group in optimizer.param_groups if group.get("lr") is not None]
    rates = [group["lr"] for group in groups]
    for group in groups:
        group["lr"] = group["lr"] * factor
    try:
        optimizer.step()
    finally:
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate
