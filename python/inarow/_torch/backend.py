"""From what a user gives to a run, to a trainer and the evaluators of its checkpoints."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from inarow._evaluators import CPU_BATCH, GPU_BATCH
from inarow._fingerprints import Fingerprints
from inarow._native import VERSION
from inarow._torch import probes
from inarow._torch.devices import find_device
from inarow._torch.optimizers import default_optimizers, describe, hidden_layers
from inarow._torch.playing import ModuleEvaluators
from inarow._torch.trainer import Loss, Trainer
from inarow.nn._files import built_in_net, read_net, set_weights
from inarow.nn._line_net import LineNet

__all__ = ["Backend", "Loss", "NetSource", "OptimizerSource", "keeping_global_state"]

NetSource: TypeAlias = nn.Module | Callable[[], nn.Module]
OptimizerSource: TypeAlias = (
    torch.optim.Optimizer | Callable[[Iterator[nn.Parameter]], torch.optim.Optimizer]
)

# A fingerprint holds Python's instructions, and the attributes of layers and optimisers.
VERSIONS = f"{sys.implementation.cache_tag}, {torch.__version__.partition('+')[0]}, {VERSION}"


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
        fingerprints: Fingerprints,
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
        self.fingerprints = fingerprints
        self.device = find_device(device)
        self.is_gpu = self.device.type != "cpu"
        self.plays_in_int8 = True
        self.channels_last = True
        self.selfplay_batch = 0
        self.multiply_adds: int | None = None
        self.is_line_net = self.has_hidden_layers = True
        # By the run's seed, which also decides what a net holds besides its weights.
        self.templates: dict[int, nn.Module] = {}
        # The first optimiser takes seconds to load PyTorch's compiler, which no budget should pay.
        torch.optim.SGD([torch.zeros(1)])

        own = None if net is None else self.users_net(seed=0)
        weights = {} if own is None else own.state_dict(keep_vars=True)
        self.code = {
            "versions": VERSIONS,
            "net": fingerprints.of(own, weights),
            "loss": fingerprints.of(loss, weights),
        }
        if own is not None:
            self.examine(own)

    def examine(self, net: nn.Module) -> None:
        template = probes.checked_copy(net, self.game).cpu()
        self.is_line_net = isinstance(template, LineNet)
        self.has_hidden_layers = bool(hidden_layers(template))
        self.channels_last = probes.takes_channels_last(template, self.game)
        self.plays_in_int8 = probes.fits_a_model_file(template, self.game)
        if not self.plays_in_int8:
            self.selfplay_batch = GPU_BATCH if self.is_gpu else CPU_BATCH
            self.multiply_adds = probes.multiply_adds(template, self.game)

    def users_net(self, seed: int) -> nn.Module:
        torch.manual_seed(seed)
        is_a_maker = callable(self.net) and not isinstance(self.net, nn.Module)
        net = self.net() if is_a_maker else self.net  # type: ignore[misc]
        if not isinstance(net, nn.Module):
            raise TypeError(f"net is a torch.nn.Module, or makes one; it gave {net!r}")
        if not any(parameter.requires_grad for parameter in net.parameters()):
            raise ValueError("the net has no parameters to train")
        return net

    def first_net(self, start: dict[str, Any], init: bytes | None) -> nn.Module:
        torch.manual_seed(start["seed"])
        if self.net is None:
            return read_net(init, self.game) if init else built_in_net(self.game, start["net"])
        net = self.users_net(start["seed"])
        self.templates[start["seed"]] = probes.checked_copy(net, self.game).cpu()
        return probes.copy_of(net) if net is self.net and not self.trains_in_place else net

    def trainer(self, start: dict[str, Any], init: bytes | None) -> Trainer:
        """`start` has the run's `seed`, and its sections `net` and `train`."""
        net = self.first_net(start, init).to(self.device).eval()
        weights = net.state_dict(keep_vars=True)
        own = self.optimizer(net.parameters()) if callable(self.optimizer) else self.optimizer
        identity = {
            **{
                name: list(each.shape) for name, each in weights.items() if isinstance(each, Tensor)
            },
            **({"optimiser": "the default"} if self.optimizer is None else describe(own, net)),
            "the loss": "the default" if self.loss is None else "your own",
            "the kind of net": "ours" if self.plays_in_int8 else "your own",
        }
        optimizers = default_optimizers(net, start["train"]) if own is None else [own]
        code = {**self.code, "optimiser": self.fingerprints.of(own, weights)}
        self.newest_trainer = Trainer(
            net,
            self.loss,
            optimizers,
            start["train"],
            self.game,
            self.plays_in_int8,
            identity,
            code,
        )
        return self.newest_trainer

    def evaluators(self, checkpoint: bytes, seed: int) -> ModuleEvaluators:
        """For a run whose trainer has been made."""

        def make() -> nn.Module:
            if self.plays_in_int8:
                return read_net(checkpoint, self.game)
            net = probes.copy_of(self.templates[seed])
            set_weights(net, checkpoint)
            return net

        return ModuleEvaluators(make, self.device, self.channels_last)

    def finish(self, model: bytes) -> nn.Module:
        """Gives the trained net the weights of `model`, and returns a copy of it."""
        net = self.newest_trainer.net
        # One of our model files leaves out any heads of the user's own.
        net.load_state_dict(self.newest_trainer.average.state_dict())
        set_weights(net, model)
        net.eval().zero_grad()
        return probes.copy_of(net)
