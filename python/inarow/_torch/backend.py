"""From what a user gives to a run, to a trainer and the evaluators of its checkpoints."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import torch
from torch import nn

from inarow._evaluators import CPU_BATCH, GPU_BATCH
from inarow._torch import probes
from inarow._torch.devices import find_device
from inarow._torch.optimizers import MuonWithAdamW, ScheduledOptimizer, UsersOptimizer
from inarow._torch.playing import ModuleEvaluators
from inarow._torch.trainer import Loss, Trainer
from inarow.nn._files import built_in_net, read_net, set_weights

__all__ = ["Backend", "Loss", "NetSource", "OptimizerSource", "keeping_global_state"]

NetSource: TypeAlias = nn.Module | Callable[[], nn.Module]
OptimizerSource: TypeAlias = (
    torch.optim.Optimizer | Callable[[Iterator[nn.Parameter]], torch.optim.Optimizer]
)


@contextlib.contextmanager
def keeping_global_state() -> Iterator[None]:
    """A run seeds PyTorch, and sets its threads."""
    threads = torch.get_num_threads()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(threads)


class Backend:
    def __init__(
        self,
        game: str,
        net: NetSource | None,
        loss: Loss | None,
        optimizer: OptimizerSource | None,
        device: str | torch.device,
        trains_in_place: bool,
    ) -> None:
        if loss is not None and not callable(loss):
            raise TypeError(f"loss is a function of the outputs and a batch, and not {loss!r}")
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
        self.device = find_device(device)
        self.is_gpu = self.device.type != "cpu"
        self.plays_in_int8 = True
        self.channels_last = True
        self.selfplay_batch = 0
        self.newest_trainer: Trainer | None = None
        if net is None:
            return
        self.template = probes.copy_of(self.users_net(seed=0)).cpu()
        self.channels_last = probes.takes_channels_last(self.template, game)
        self.plays_in_int8 = probes.fits_a_model_file(self.template, game)
        if not self.plays_in_int8:
            self.selfplay_batch = GPU_BATCH if self.is_gpu else CPU_BATCH

    def users_net(self, seed: int) -> nn.Module:
        torch.manual_seed(seed)
        net: object
        if isinstance(self.net, nn.Module):
            net = self.net if self.trains_in_place else probes.copy_of(self.net)
        else:
            net = self.net() if callable(self.net) else self.net
        if not isinstance(net, nn.Module):
            raise TypeError(f"net is a torch.nn.Module, or makes one; it gave {net!r}")
        if not any(parameter.requires_grad for parameter in net.parameters()):
            raise ValueError("the net has no parameters to train")
        # This checks its outputs, and gives any lazy layers their shapes.
        with torch.no_grad():
            probes.outputs_on(
                net.to(self.device).eval(), probes.sample(self.game, 5).to(self.device)
            )
        return net

    def trainer(self, start: dict[str, Any], init: bytes | None) -> Trainer:
        """`start` has the run's `seed`, and its sections `net` and `train`."""
        net: nn.Module
        if self.net is not None and init is not None:
            raise ValueError("init is for the default net; load your own net's weights yourself")
        elif self.net is not None:
            net = self.users_net(start["seed"])
        elif init is not None:
            net = read_net(init, self.game).to(self.device)
        else:
            torch.manual_seed(start["seed"])
            net = built_in_net(self.game, start["net"]).to(self.device)

        optimizer: ScheduledOptimizer
        if self.optimizer is None:
            optimizer = MuonWithAdamW(net, start["train"])
        elif callable(self.optimizer):
            optimizer = UsersOptimizer(self.optimizer(net.parameters()), net)
        else:
            optimizer = UsersOptimizer(self.optimizer, net)
        trainer = Trainer(net, self.loss, optimizer, start["train"], self.game, self.plays_in_int8)
        self.newest_trainer = trainer
        return trainer

    def evaluators(self, checkpoint: bytes) -> ModuleEvaluators:
        def make() -> nn.Module:
            if self.plays_in_int8:
                return read_net(checkpoint, self.game)
            net = probes.copy_of(self.template)
            set_weights(net, checkpoint)
            return net

        return ModuleEvaluators(make, self.game, self.device, self.channels_last)

    def finish(self) -> nn.Module:
        """After a run: gives the trained net the weights that play, and returns a copy of it."""
        assert self.newest_trainer is not None
        playing = self.newest_trainer.average
        self.newest_trainer.net.load_state_dict(playing.state_dict())
        self.newest_trainer.net.eval().zero_grad()
        return probes.copy_of(self.newest_trainer.net)
