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


def orthogonalise_(x: Tensor) -> None:
    """Brings each matrix's singular values near 1, by the Newton-Schulz steps of Jordan's Muon.

    The matrices have no more rows than columns.
    """
    result = x / torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True).add_(1e-12)
    for _ in range(5):
        gram = torch.bmm(result, result.mT)
        mixed = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        result = torch.baddbmm(result, mixed, result, beta=3.4445)
    x.copy_(result)


class Workspace:
    """Flat tensors for some weights, in which the matrices of one shape lie side by side.

    A step then takes a few operations for each shape, however many layers there are.
    """

    def __init__(self, shapes: dict[Tensor, torch.Size]) -> None:
        self.weights = sorted(shapes, key=lambda weights: shapes[weights])
        self.momentum = self.weights[0].new_zeros(sum(map(Tensor.numel, shapes)))
        self.step = torch.zeros_like(self.momentum)
        self.steps = self.parts_of(self.step)
        sizes: dict[torch.Size, int] = defaultdict(int)
        for weights in self.weights:
            sizes[shapes[weights]] += weights.numel()
        parts = zip(self.step.split(list(sizes.values())), sizes, strict=True)
        stacks = (part.view(-1, *shape) for part, shape in parts)
        self.stacks = [stack.mT if stack.shape[1] > stack.shape[2] else stack for stack in stacks]

    def parts_of(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([weights.numel() for weights in self.weights])
        return [part.view_as(weights) for part, weights in zip(parts, self.weights, strict=True)]


class Muon(Optimizer):
    """Orthogonalised momentum. `shapes` has each parameter with the shape of its matrices."""

    def __init__(self, shapes: dict[Tensor, torch.Size], lr: float, weight_decay: float) -> None:
        super().__init__([{"params": list(shapes)}], {"lr": lr, "weight_decay": weight_decay})
        self.shapes = shapes
        self.workspace: Workspace | None = None

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self.workspace = None

    def workspace_for(self, trained: dict[Tensor, torch.Size]) -> Workspace:
        if self.workspace is None or set(self.workspace.weights) != set(trained):
            self.workspace = space = Workspace(trained)
            for weights, momentum in zip(
                space.weights, space.parts_of(space.momentum), strict=True
            ):
                if "momentum" in self.state[weights]:
                    momentum.copy_(self.state[weights]["momentum"])
                self.state[weights]["momentum"] = momentum
        return self.workspace

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate, decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        trained = {each: shape for each, shape in self.shapes.items() if each.grad is not None}
        if not trained:
            return
        space = self.workspace_for(trained)
        gradients: Any = [weights.grad for weights in space.weights]
        torch._foreach_copy_(space.steps, gradients)
        space.momentum.lerp_(space.step, 1 - MUON_MOMENTUM)
        # Nesterov's mix of the gradient and the momentum.
        space.step.lerp_(space.momentum, MUON_MOMENTUM)
        for stack in space.stacks:
            orthogonalise_(stack)
        torch._foreach_mul_(space.weights, 1 - rate * decay)
        torch._foreach_add_(space.weights, space.steps, alpha=-rate)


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
    # Either way one operation steps all tensors.
    can_fuse = all(
        each.device.type in ("cpu", "cuda") and each.is_floating_point() for each in rest
    )
    route: dict[str, Any] = {"fused": True} if can_fuse else {"foreach": True}
    rate = settings["learning_rate"]
    adamw = AdamW([decayed, undecayed], rate, ADAM_BETAS, weight_decay=decay, **route)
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


def restore(optimizer: Optimizer, state: dict[str, Any]) -> None:
    """Its route stays as it is, since the state may come from another device."""
    groups = [
        stored | {key: own[key] for key in ("fused", "foreach", "capturable") if key in own}
        for stored, own in zip(state["param_groups"], optimizer.param_groups, strict=True)
    ]
    optimizer.load_state_dict(state | {"param_groups": groups})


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
