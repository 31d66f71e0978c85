"""From what a user gives to a run, to a trainer and the evaluators of its checkpoints."""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from inarow._evaluators import CPU_BATCH, GPU_BATCH
from inarow._fingerprints import Fingerprints
from inarow._native import VERSION
from inarow._players import Search, mover_of_a_game
from inarow._targets import OwnTargets, Targets
from inarow._torch import devices, probes
from inarow._torch.auxiliary import WithAuxiliaryHeads
from inarow._torch.learner import Learner, Loss
from inarow._torch.optimizers import describe, hidden_layers
from inarow._torch.playing import ModuleEvaluators
from inarow._torch.trainer import Trainer
from inarow.nn._files import built_in_net, read_net, set_weights
from inarow.nn._line_net import LineNet

__all__ = ["Backend", "Loss", "NetSource", "OptimizerSource"]

NetSource: TypeAlias = nn.Module | Callable[[], nn.Module]
OptimizerSource: TypeAlias = (
    torch.optim.Optimizer | Callable[[Iterator[nn.Parameter]], torch.optim.Optimizer]
)

# A fingerprint holds Python's instructions, and the attributes of layers and optimisers.
VERSIONS = f"{sys.implementation.cache_tag}, {torch.__version__.partition('+')[0]}, {VERSION}"


class Backend:
    """When its `scope` ends, PyTorch's generators and threads are as they were."""

    def __init__(
        self,
        game: str,
        net: NetSource | None,
        loss: Loss | None,
        optimizer: OptimizerSource | None,
        device: str | torch.device | None,
        scope: Fingerprints,
        trains_in_place: bool,
        player: Search | None = None,
        targets: OwnTargets | None = None,
    ) -> None:
        if loss is not None and not callable(loss):
            raise TypeError(f"loss is a function of the outputs and a batch, and not {loss!r}")
        if player is not None and not callable(player):
            raise TypeError(
                "player is a function from evaluate to a player, such as "
                f"lambda evaluate: MySearch(evaluate), and not {player!r}"
            )
        self.trains_in_place = trains_in_place and isinstance(net, nn.Module)
        if not (optimizer is None or callable(optimizer) or self.trains_in_place):
            raise TypeError(
                "the net is made anew, so give the optimizer as a function of its parameters: "
                "optimizer=lambda parameters: torch.optim.AdamW(parameters, lr=0.002)"
            )
        self.game = game
        self.net = net
        self.loss = loss
        self.optimizer = optimizer
        self.search = None if player is None else functools.partial(mover_of_a_game, player)
        self.targets = None if targets is None else Targets(targets, game)
        self.scope = scope
        self.plays_in_int8 = True
        self.channels_last = True
        self.multiply_adds: int | None = None
        self.is_line_net = self.has_hidden_layers = True
        # By the run's seed, which also decides what a net holds besides its weights.
        self.templates: dict[int, nn.Module] = {}
        # The first optimiser takes seconds to load PyTorch's compiler, which no budget should pay.
        torch.optim.SGD([torch.zeros(1)])

        self.work_on(device or "cpu")
        own = None if net is None else self.users_net(seed=0)
        self.home = torch.device("cpu") if own is None else devices.device_of(own)
        if device is None:
            self.work_on(self.home)
        weights = {} if own is None else own.state_dict(keep_vars=True)
        self.code = {
            "versions": VERSIONS,
            "net": scope.of(own, weights),
            "loss": scope.of(loss, weights),
        }
        for part, code in [("player", player), ("targets function", targets)]:
            if code is not None:
                self.code[part] = scope.of(code, weights)
        if own is not None:
            self.examine(own)
        on_the_cpu = 0 if self.plays_in_int8 else CPU_BATCH
        # The default net is so small that the cores play it faster than they could feed a GPU.
        self.selfplay_batch = GPU_BATCH if self.is_gpu and own is not None else on_the_cpu
        # One position at a time, our kernel on the CPU is the faster.
        self.device_of_matches = "cpu" if self.plays_in_int8 else self.device

    def work_on(self, device: str | torch.device) -> None:
        self.device = devices.find_device(device)
        self.is_gpu = devices.is_gpu(self.device)
        self.scope.enter_context(devices.keeping_global_state(self.device))

    def examine(self, net: nn.Module) -> None:
        template = probes.checked_copy(net, self.game, self.device)
        self.is_line_net = isinstance(template, LineNet)
        self.has_hidden_layers = bool(hidden_layers(template))
        self.channels_last = probes.takes_channels_last(template, self.game)
        self.plays_in_int8 = probes.fits_a_model_file(template, self.game)
        if not self.plays_in_int8:
            self.multiply_adds = probes.multiply_adds(template, self.game)

    def users_net(self, seed: int) -> nn.Module:
        devices.seed_generators(self.device, seed)
        is_a_maker = callable(self.net) and not isinstance(self.net, nn.Module)
        net = self.net() if is_a_maker else self.net  # type: ignore[misc]
        if not isinstance(net, nn.Module):
            raise TypeError(f"net is a torch.nn.Module, or makes one; it gave {net!r}")
        if not any(parameter.requires_grad for parameter in net.parameters()):
            raise ValueError("the net has no parameters to train")
        return net

    def our_net(self, start: dict[str, Any], model: bytes | None) -> nn.Module:
        devices.seed_generators(self.device, start["seed"])
        net = read_net(model, self.game) if model else built_in_net(self.game, start["net"])
        if not (isinstance(net, LineNet) and start["train"]["auxiliary_weight"] > 0):
            return net
        if model:
            return WithAuxiliaryHeads.around(net)
        return WithAuxiliaryHeads(self.game, **net.architecture)

    def own_net(self, seed: int) -> nn.Module:
        net = self.users_net(seed)
        self.templates[seed] = probes.checked_copy(net, self.game, self.device)
        return probes.copy_of(net) if net is self.net and not self.trains_in_place else net

    def learner(self, net: nn.Module, settings: dict[str, Any]) -> Learner:
        if devices.device_of(net) != self.device:
            net.to(self.device)
        own = self.optimizer(net.parameters()) if callable(self.optimizer) else self.optimizer
        if self.optimizer is not None:
            describe(own, net)
        if own is not None and own.state:
            # This takes what it remembers to the device of its parameters.
            own.load_state_dict(own.state_dict())
        return Learner(net.eval(), self.loss, own, settings, self.game)

    def trainer(self, start: dict[str, Any], init: bytes | None, teacher: bytes | None) -> Trainer:
        """`start` has the run's `seed`, its sections `net` and `train`, the `train` section of a
        `student`, and the `teacher_share` if there is to be one."""
        net = self.our_net(start, init) if self.net is None else self.own_net(start["seed"])
        larger = self.our_net(start, teacher) if teacher else None
        may_grow = self.net is None and self.optimizer is None
        trainer = Trainer(
            start, self.learner, net, larger, self.game, self.targets, may_grow, self.plays_in_int8
        )
        weights = net.state_dict(keep_vars=True)
        own = None if self.optimizer is None else trainer.learners()[-1].optimizers[0]
        trainer.identity = {
            **{
                name: list(each.shape) for name, each in weights.items() if isinstance(each, Tensor)
            },
            **({"optimiser": "the default"} if own is None else describe(own, net)),
            "the loss": "the default" if self.loss is None else "your own",
            "the kind of net": "ours" if self.plays_in_int8 else "your own",
        }
        trainer.code = {**self.code, "optimiser": self.scope.of(own, weights)}
        self.newest_trainer = trainer
        return trainer

    def evaluators(self, checkpoint: bytes, seed: int) -> ModuleEvaluators:
        """For a run whose trainer has been made."""

        def make() -> nn.Module:
            if self.plays_in_int8:
                return read_net(checkpoint, self.game)
            net = probes.copy_of(self.templates[seed])
            set_weights(net, checkpoint)
            return net

        trainer = self.newest_trainer
        routes = trainer.learner.in_bf16, self.plays_in_int8 and trainer.reads_lines
        return ModuleEvaluators(make, self.game, self.device, self.channels_last, *routes)

    def finish(self, model: bytes) -> nn.Module:
        """Gives the trained net the weights of `model`. Returns a copy, where the net was given."""
        if self.net is None:
            return read_net(model, self.game)
        learner = self.newest_trainer.learner
        # One of our model files leaves out any heads of the user's own.
        learner.net.load_state_dict(learner.average.state_dict())
        set_weights(learner.net, model)
        learner.net.eval().zero_grad()
        return probes.copy_of(learner.net).to(self.home)
