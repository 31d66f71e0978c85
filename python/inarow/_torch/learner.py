"""One module in training, with its optimisers and the running average of its weights."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.utils._pytree import tree_map_only

from inarow._batches import Batch
from inarow._outputs import policy_and_value
from inarow._torch import devices, optimizers, probes
from inarow._torch.auxiliary import Auxiliary, WithAuxiliaryHeads, auxiliary_loss
from inarow._torch.reviver import Reviver
from inarow._torch.wrappers import is_compiled, room_to_compile
from inarow.nn._loss import legal_logits, policy_loss, value_loss

Loss = Callable[[Any, Batch[Tensor]], Tensor]


class Learner:
    """Its steps never wait for the device, but for the first, which is checked at once."""

    def __init__(
        self,
        net: nn.Module,
        loss: Loss | None,
        own_optimizer: Optimizer | None,
        settings: dict[str, Any],
        game: str,
    ) -> None:
        self.net = net
        self.loss = loss
        self.settings = settings
        self.device = devices.device_of(net)
        self.optimizers = (
            optimizers.default_optimizers(net, settings)
            if own_optimizer is None
            else [own_optimizer]
        )
        self.in_bf16 = probes.computes_in_bf16(net, game, settings["precision"])
        self.is_compiled = is_compiled(net)
        self.reviver = Reviver(net, settings["revive_steps"])
        # The running average of the weights is what plays.
        self.average = probes.copy_of(net).requires_grad_(False)
        # Such as batch norm's statistics. A count has no average, nor has a mask's infinity.
        self.averaged_buffers = {
            name
            for name, buffer in net.named_buffers()
            if buffer.is_floating_point() and buffer.isfinite().all()
        }
        self.has_stepped = False
        self.samples = 0
        # Of the policy loss, the value loss, the agreements with the search, and the whole loss.
        self.sums = torch.zeros(4, device=self.device)

    def step(
        self,
        batch: Batch[Tensor],
        auxiliary: dict[str, Auxiliary],
        number: int,
        rate_factor: float,
        share_in_average: float,
    ) -> tuple[Tensor, Tensor]:
        """Returns the policy and the value that the net gave before it."""
        if not self.net.training:
            self.net.train()
        self.net.zero_grad()
        with devices.autocast(self.device, self.in_bf16), room_to_compile(self.is_compiled):
            outputs = self.net(batch.planes)
        if self.in_bf16:
            outputs = tree_map_only(Tensor, without_bf16, outputs)
        further_logits = None
        if isinstance(self.net, WithAuxiliaryHeads):
            outputs, further_logits = outputs[:2], outputs[2]
        rows, cells = batch.legal.shape
        policy, value = policy_and_value(outputs, rows, cells)
        loss = self.noted_loss(outputs, policy, value, batch)
        if not self.has_stepped and not self.sums.isfinite().all():
            raise ValueError(f"at step {number}, {self.what_is_not_finite(outputs)}")
        if further_logits and auxiliary:
            weight = self.settings["auxiliary_weight"] / rows
            loss = loss + weight * auxiliary_loss(further_logits, auxiliary)

        loss.backward()
        for optimizer in self.optimizers:
            optimizers.step_at(optimizer, rate_factor)
        self.update_average(share_in_average)
        self.reviver.after_step(number)
        self.has_stepped = True
        return policy.detach(), value.detach()

    def noted_loss(
        self, outputs: Any, policy: Tensor, value: Tensor, batch: Batch[Tensor]
    ) -> Tensor:
        with torch.set_grad_enabled(self.loss is None):
            of_policy = policy_loss(policy, batch)
            of_value = value_loss(value, batch)
        if self.loss is None:
            loss = of_policy + self.settings["value_weight"] * of_value
        else:
            loss = self.loss(outputs, batch)
        check_loss(loss)
        with torch.no_grad():
            means = torch.stack([of_policy, of_value, agreement(policy, batch), loss.float().sum()])
            self.sums.add_(means, alpha=len(policy))
        self.samples += len(policy)
        return loss

    @torch.no_grad()
    def held_out_losses(self, batch: Batch[Tensor]) -> list[float]:
        """The average's policy loss, value loss and agreements, each summed over the batch."""
        rows, cells = batch.legal.shape
        policy, value = policy_and_value(self.average(batch.planes), rows, cells)
        means = [policy_loss(policy, batch), value_loss(value, batch), agreement(policy, batch)]
        return [rows * mean for mean in torch.stack(means).tolist()]

    def broken_weights(self) -> str | None:
        for name, parameter in self.net.named_parameters():
            if not parameter.isfinite().all():
                return (
                    f"the weights {name} hold NaN or infinity, and should be finite. The last good "
                    "model is kept. Try lower learning rates, and check the loss and its gradient"
                )
        return None

    def what_is_not_finite(self, outputs: Any) -> str:
        if broken := self.broken_weights():
            return broken
        names = ["policy", "value", *(f"output {place}" for place in range(2, len(outputs)))]
        for name, output in zip(names, outputs, strict=True):
            if not isinstance(output, Tensor):
                continue
            # Minus infinity is a way to rule out a move.
            if not (output < torch.inf if name == "policy" else output.isfinite()).all():
                return f"the net's {name} holds NaN or infinity, and should be finite"
        return "the loss is NaN or infinite, and should be finite. The net's outputs were sound"

    @torch.no_grad()
    def update_average(self, share: float) -> None:
        averages: list[Tensor] = list(self.average.parameters())
        newest: list[Tensor] = list(self.net.parameters())
        copies: list[Tensor] = []
        originals: list[Tensor] = []
        for kept, (name, buffer) in zip(
            self.average.buffers(), self.net.named_buffers(), strict=True
        ):
            is_averaged = name in self.averaged_buffers
            (averages if is_averaged else copies).append(kept)
            (newest if is_averaged else originals).append(buffer)
        torch._foreach_lerp_(averages, newest, share)
        if copies:
            torch._foreach_copy_(copies, originals)

    @torch.no_grad()
    def take_losses(self) -> tuple[int, float, float, float, float | None]:
        are_finite = [weights.isfinite().all() for weights in self.net.parameters()]
        is_sound = torch.stack([*are_finite, self.sums.isfinite().all()]).all()
        *sums, is_sound = torch.cat([self.sums, is_sound[None]]).tolist()
        if not is_sound:
            raise ValueError(self.broken_weights() or "a loss was NaN or infinite in some step")
        samples = self.samples
        self.forget_losses()
        policy, value, agreements, whole = sums
        return samples, policy, value, agreements, None if self.loss is None else whole

    def forget_losses(self) -> None:
        self.samples = 0
        self.sums.zero_()

    def state(self) -> dict[str, Any]:
        return {
            "net": self.net.state_dict(),
            "average": self.average.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "reviver": self.reviver.gradients,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.net.load_state_dict(state["net"])
        self.average.load_state_dict(state["average"])
        for optimizer, stored in zip(self.optimizers, state["optimizers"], strict=True):
            optimizers.restore(optimizer, stored)
        self.reviver.gradients = [gradient.to(self.device) for gradient in state["reviver"]]
        self.forget_losses()


def without_bf16(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype == torch.bfloat16 else tensor


def agreement(policy: Tensor, batch: Batch[Tensor]) -> Tensor:
    """How often the net's top move is a top move of the target."""
    top_moves = legal_logits(policy, batch).argmax(1, keepdim=True)
    return (batch.policy.gather(1, top_moves) >= batch.policy.amax(1, keepdim=True)).float().mean()


def check_loss(loss: object) -> None:
    if not isinstance(loss, Tensor):
        raise TypeError(f"the loss is a {type(loss).__name__}, and should be a tensor")
    if loss.numel() != 1:
        raise ValueError(f"the loss has shape {list(loss.shape)}, and should be one number")
    if not loss.requires_grad:
        raise ValueError("the loss has no gradient, and should depend on the net's outputs")
