"""A module in training, as the loop's trainer."""

from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim import Optimizer

from inarow._batches import Batch
from inarow._outputs import policy_and_value
from inarow._torch import packing, probes
from inarow._torch.devices import use_threads
from inarow._torch.migrate import STATE_VERSION, current_state
from inarow._torch.optimizers import step_at
from inarow._torch.reviver import Reviver
from inarow.nn._built_in import BuiltInNet
from inarow.nn._loss import legal_logits, policy_loss, value_loss

Loss = Callable[[Any, Batch[Tensor]], Tensor]


class Trainer:
    """For a run to go on, `identity` must stay the same, and so must the fingerprints in `code`."""

    def __init__(
        self,
        net: nn.Module,
        loss: Loss | None,
        optimizers: list[Optimizer],
        settings: dict[str, Any],
        game: str,
        writes_model_files: bool,
        identity: dict[str, Any],
        code: dict[str, str],
    ) -> None:
        self.net = net
        self.game = game
        self.loss = loss
        self.optimizers = optimizers
        self.settings = settings
        self.writes_model_files = writes_model_files
        self.identity = identity
        self.code = code
        self.device = probes.device_of(net)
        self.channels_last = probes.takes_channels_last(net, game, for_training=True)
        self.reviver = Reviver(net, settings["revive_steps"])
        # The running average of the weights is what plays.
        self.average = probes.copy_of(net).requires_grad_(False)
        self.samples = 0
        # Of the policy loss, the value loss, the agreements with the search, and the whole loss.
        self.sums = torch.zeros(4, dtype=torch.float64)
        parameters = sum(parameter.numel() for parameter in net.parameters())
        self.description = f"{type(net).__name__}, a PyTorch module of {parameters:,} parameters"

    def step(
        self,
        arrays: tuple[NDArray[Any], ...],
        number: int,
        seed: int,
        rate_factor: float,
        share_in_average: float,
    ) -> None:
        use_threads(self.settings["threads"])
        self.seed_dropout(seed)
        batch = self.on_device(arrays)
        if not self.net.training:
            self.net.train()
        self.net.zero_grad()
        self.loss_on(batch, number).backward()
        for optimizer in self.optimizers:
            step_at(optimizer, rate_factor)
        self.reviver.after_step(number)
        self.update_average(share_in_average)

    def seed_dropout(self, seed: int) -> None:
        if self.device.type == "cpu":
            # torch.manual_seed takes far longer, as it prepares for every other device.
            torch.default_generator.manual_seed(seed)
        else:
            torch.manual_seed(seed)

    def loss_on(self, batch: Batch[Tensor], number: int) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, self.settings["precision"] == "bf16"):
            outputs = self.net(batch.planes)
        rows, cells = batch.legal.shape
        policy, value = policy_and_value(outputs, rows, cells)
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
            means = means.cpu()
        if not means.isfinite().all():
            raise ValueError(f"at step {number}, {self.what_is_not_finite(outputs)}")
        self.samples += rows
        self.sums += rows * means
        return loss

    @torch.no_grad()
    def held_out_losses(self, arrays: tuple[NDArray[Any], ...]) -> list[float]:
        """The average's policy loss, value loss and agreements, each summed over the batch."""
        use_threads(self.settings["threads"])
        batch = self.on_device(arrays)
        rows, cells = batch.legal.shape
        policy, value = policy_and_value(self.average(batch.planes), rows, cells)
        means = [policy_loss(policy, batch), value_loss(value, batch), agreement(policy, batch)]
        return [rows * mean.item() for mean in means]

    def on_device(self, arrays: tuple[NDArray[Any], ...]) -> Batch[Tensor]:
        return Batch(*(torch.from_numpy(array).to(self.device) for array in arrays))

    def broken_weights(self) -> str | None:
        for name, parameter in self.net.named_parameters():
            if not parameter.isfinite().all():
                return (
                    f"the weights {name} hold NaN or infinity, and should be finite. The last good "
                    "model is kept. Try lower learning rates, and check the loss's gradient"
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
        for average, weights in zip(self.average.parameters(), self.net.parameters(), strict=True):
            average.lerp_(weights, share)
        # These are such as batch norm's statistics, which must go with the weights.
        for kept, buffer in zip(self.average.buffers(), self.net.buffers(), strict=True):
            if buffer.is_floating_point():
                # A mask may hold infinities, which have no average.
                torch.where(buffer.isfinite(), kept.lerp(buffer, share), buffer, out=kept)
            else:
                kept.copy_(buffer)

    def take_losses(self) -> tuple[int, float, float, float, float | None]:
        if broken := self.broken_weights():
            raise ValueError(broken)
        samples = self.samples
        policy, value, agreements, whole = self.sums.tolist()
        self.forget_losses()
        return samples, policy, value, agreements, None if self.loss is None else whole

    def forget_losses(self) -> None:
        self.samples = 0
        self.sums.zero_()

    def checkpoint(self, notes: dict[str, str]) -> bytes:
        if self.writes_model_files and isinstance(self.average, BuiltInNet):
            return self.average._model_bytes(self.game, notes)
        return packing.pack(self.average.state_dict(), notes)

    def save(self) -> bytes:
        state = {
            "version": STATE_VERSION,
            "identity": self.identity,
            "code": self.code,
            "net": self.net.state_dict(),
            "average": self.average.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "reviver": self.reviver.gradients,
        }
        return packing.pack(state)

    def restore(self, saved: bytes, steps: int) -> str | None:
        """Says what has changed, if the state is another trainer's."""
        state, _ = packing.unpack(saved)
        then, now = state["identity"], self.identity
        for key in [*then, *now]:
            if then.get(key) != now.get(key):
                return f"{key} was {then.get(key, 'absent')}, and is now {now.get(key, 'absent')}"
        state = current_state(state, steps, self.net, self.optimizers)
        # Fingerprints compare only under the same versions, and an upgrade must not end a run.
        if state["code"].get("versions") == self.code["versions"]:
            # A loss that failed at its first step may be mended.
            for part in ["net", "optimiser", "loss"] if steps > 0 else ["net", "optimiser"]:
                if state["code"][part] != self.code[part]:
                    return f"the {part}'s code has changed, or an option or a value that it reads"
        self.net.load_state_dict(state["net"])
        self.average.load_state_dict(state["average"])
        for optimizer, stored in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(stored)
        self.reviver.gradients = [gradient.to(self.device) for gradient in state["reviver"]]
        self.forget_losses()
        return None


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
