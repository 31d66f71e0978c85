"""The loop's trainer: a learner, and once our net has grown, its student."""

import functools
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from inarow._batches import Batch, with_targets
from inarow._targets import Targets
from inarow._torch import devices, growth, packing, probes
from inarow._torch.auxiliary import Auxiliary, WithAuxiliaryHeads
from inarow._torch.learner import Learner
from inarow._torch.migrate import STATE_VERSION, current_state
from inarow._torch.wrappers import unwrapped
from inarow.nn._built_in import BuiltInNet
from inarow.nn._line_net import reads_lines
from inarow.nn._lines import attach_lines
from inarow.nn._loss import legal_logits

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def in_turn(
    method: Callable[Concatenate["Trainer", Arguments], Returned],
) -> Callable[Concatenate["Trainer", Arguments], Returned]:
    """For a method that uses the device."""

    @functools.wraps(method)
    def taking_turns(self: "Trainer", /, *given: Arguments.args, **named: Arguments.kwargs) -> Any:
        with devices.turn_on(self.device):
            return method(self, *given, **named)

    return taking_turns


class Trainer:
    """For a run to go on, `identity` must stay the same, and so must the fingerprints in `code`.

    Args:
        start: The run's settings, as `Backend.trainer` gets them.
        learner_of: Makes a learner of a net, with these `train` settings.
        net: The first one.
        teacher: A larger one of ours, which teaches it from the first step.
        may_grow: Whether the net and the optimisers are ours.
    """

    def __init__(
        self,
        start: dict[str, Any],
        learner_of: Callable[[nn.Module, dict[str, Any]], Learner],
        net: nn.Module,
        teacher: nn.Module | None,
        game: str,
        targets: Targets | None,
        may_grow: bool,
        writes_model_files: bool,
    ) -> None:
        self.start = start
        self.learner_of = learner_of
        self.game = game
        self.targets = targets
        self.may_grow = may_grow
        self.writes_model_files = writes_model_files
        self.first_net = net
        self.learner = learner_of(net if teacher is None else teacher, start["train"])
        self.student = None if teacher is None else learner_of(net, start["student"])
        self.device = self.learner.device
        self.channels_last = probes.takes_channels_last(net, game, for_training=True)
        self.reads_lines = reads_lines(net)
        self.identity: dict[str, Any] = {}
        self.code: dict[str, str] = {}

    def learners(self) -> list[Learner]:
        """The one that plays comes last."""
        return [self.learner] if self.student is None else [self.learner, self.student]

    def shapes(self) -> list[dict[str, Any]]:
        """The `net` section of each learner, if they are ours."""
        nets: list[Any] = [learner.net for learner in self.learners() if self.writes_model_files]
        return [{"kind": net.kind, **net.architecture} for net in nets]

    def sizes(self) -> list[list[int]]:
        """The blocks and channels of each."""
        return [[shape["blocks"], shape["channels"]] for shape in self.shapes()]

    def describe(self) -> str:
        net = unwrapped(self.learner.net)
        name = "LineNet" if isinstance(net, WithAuxiliaryHeads) else type(net).__name__
        sizes = [sum(map(Tensor.numel, learner.net.parameters())) for learner in self.learners()]
        student = "".join(f", with a student of {size:,}" for size in sizes[1:])
        return f"{name}, a PyTorch module of {sizes[0]:,} parameters{student}"

    @in_turn
    def step(
        self,
        arrays: dict[str, Any],
        number: int,
        seed: int,
        rate_factor: float,
        share_in_average: float,
    ) -> None:
        devices.use_threads(self.learner.settings["threads"])
        devices.seed_generators(self.device, seed)
        batch = self.on_device(arrays)
        targets = self.own_targets(arrays)
        schedule = number, rate_factor, share_in_average
        auxiliary = self.auxiliary_targets(arrays)
        answers = self.learner.step(with_targets(batch, targets), auxiliary, *schedule)
        if self.student is not None:
            lesson = taught(batch, *answers, self.start["teacher_share"])
            self.student.step(with_targets(lesson, targets), {}, *schedule)

    def on_device(self, arrays: dict[str, Any]) -> Batch[Tensor]:
        batch = Batch(*(devices.send(arrays[name], self.device) for name in Batch._fields))
        batch = batch._replace(planes=batch.planes.float())
        if "lines" in arrays:
            attach_lines(batch.planes, arrays["lines"])
        return batch

    def own_targets(self, arrays: dict[str, Any]) -> dict[str, Tensor]:
        if self.targets is None or "own" not in arrays:
            return {}
        named = self.targets.of_batch(*arrays["own"])
        return {name: devices.send(array, self.device) for name, array in named.items()}

    def auxiliary_targets(self, arrays: dict[str, Any]) -> dict[str, Auxiliary]:
        if not isinstance(self.learner.net, WithAuxiliaryHeads):
            return {}
        targets = {}
        for head, chances, columns in arrays["auxiliary"]:
            weights, usual_logits = devices.send(np.array(columns, np.float32), self.device).T
            targets[head] = Auxiliary(devices.send(chances, self.device), weights, usual_logits)
        return targets

    def our_learner(self, blocks: int, channels: int, settings: dict[str, Any]) -> Learner:
        """Like the first net, but for its size."""
        first: Any = self.first_net
        architecture = first.architecture | {"blocks": blocks, "channels": channels}
        return self.learner_of(type(first)(self.game, **architecture), settings)

    @in_turn
    def grow(self, blocks: int, channels: int, steps: int) -> None:
        if not self.may_grow:
            return
        size = self.sizes()[0]
        larger = [max(blocks, size[0]), max(channels, size[1])]
        if larger == size:
            return
        devices.seed_generators(self.device, steps)
        small = self.learner
        self.learner = self.our_learner(larger[0], larger[1], small.settings)
        growth.carry_over(small, self.learner)
        if self.student is None and self.start["teacher_share"] is not None:
            self.student = small
            self.student.settings = self.start["student"]

    @in_turn
    def held_out_losses(self, arrays: dict[str, Any]) -> list[float]:
        devices.use_threads(self.learner.settings["threads"])
        return self.learner.held_out_losses(self.on_device(arrays))

    @in_turn
    def take_losses(self) -> tuple[int, float, float, float, float | None]:
        """The teacher's, as only its targets are the search's own."""
        return [learner.take_losses() for learner in self.learners()][0]

    def file_of(self, learner: Learner, notes: dict[str, str]) -> bytes:
        if self.writes_model_files and isinstance(learner.average, BuiltInNet):
            return learner.average._model_bytes(self.game, notes)
        return packing.pack(learner.average.state_dict(), notes)

    @in_turn
    def checkpoint(self, notes: dict[str, str]) -> bytes:
        return self.file_of(self.learners()[-1], notes)

    @in_turn
    def teacher(self, notes: dict[str, str]) -> bytes | None:
        return None if self.student is None else self.file_of(self.learner, notes)

    @in_turn
    def save(self) -> bytes:
        state = {
            "version": STATE_VERSION,
            "identity": self.identity,
            "code": self.code,
            "sizes": self.sizes(),
            **self.learner.state(),
            "student": None if self.student is None else self.student.state(),
        }
        return packing.pack(state)

    @in_turn
    def restore(self, saved: bytes, steps: int) -> str | None:
        """Says what has changed, if the state is another trainer's."""
        state, _ = packing.unpack(saved)
        then, now = state["identity"], self.identity
        for key in [*then, *now]:
            if then.get(key) != now.get(key):
                return f"{key} was {then.get(key, 'absent')}, and is now {now.get(key, 'absent')}"
        state = current_state(state, steps, self.learner.net, self.learner.optimizers)
        # Fingerprints compare only under the same versions, and an upgrade must not end a run.
        if state["code"].get("versions") == self.code["versions"]:
            # What may have failed before the first step may be mended.
            parts = self.code if steps > 0 else ["net", "optimiser"]
            for part in parts:
                if state["code"].get(part) != self.code[part]:
                    return f"the {part}'s code has changed, or an option or a value that it reads"
        self.resize(state["sizes"])
        self.learner.restore(state)
        if self.student is not None:
            self.student.restore(state["student"])
        return None

    def resize(self, sizes: list[list[int]]) -> None:
        """To the blocks and channels of a saved learner, and of any student."""
        if sizes and sizes != self.sizes():
            (blocks, channels), *of_student = sizes
            self.learner = self.our_learner(blocks, channels, self.start["train"])
            self.student = None
            for blocks, channels in of_student:
                self.student = self.our_learner(blocks, channels, self.start["student"])


def taught(batch: Batch[Tensor], policy: Tensor, wdl: Tensor, share: float) -> Batch[Tensor]:
    """The batch, with its policy and its value moved this `share` of the way to a teacher's."""
    policy = torch.lerp(batch.policy, legal_logits(policy, batch).softmax(1), share)
    wdl = torch.lerp(batch.wdl, wdl.softmax(1), share)
    return batch._replace(policy=policy, wdl=wdl, value=wdl[:, 0] - wdl[:, 2])
