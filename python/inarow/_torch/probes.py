"""Trying a module on sample positions, to learn what can be done with it."""

import contextlib
import copy
import functools
import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torch.utils.flop_counter import FlopCounterMode

from inarow._native import Position
from inarow._outputs import policy_and_value
from inarow._torch.devices import device_of, has_bf16, is_gpu
from inarow._torch.wrappers import compile_alike, uncompiled
from inarow.nn._built_in import BuiltInNet, check_plays
from inarow.nn._files import read_net
from inarow.nn._line_net import reads_lines

SAMPLE_SIZE = 64
COUNTED_ROWS = 8
# How far two routes to the same outputs may lie apart.
TOLERANCE = 1e-3
# The same for one route taken twice.
REPEAT_TOLERANCE = 1e-4


@functools.cache
def random_planes(game: str) -> Tensor:
    choices = random.Random(0)
    planes: list[np.ndarray] = []
    position = Position(game)
    while len(planes) < SAMPLE_SIZE:
        if position.result or len(position.moves) > 20:
            position = Position(game)
        planes.append(position.planes())
        position.play(choices.choice(position.legal_moves()))
    choices.shuffle(planes)
    return torch.from_numpy(np.stack(planes))


def sample(game: str, rows: int = SAMPLE_SIZE, net: nn.Module | None = None) -> Tensor:
    """The planes of positions from random games, which are always the same, beside any `net`."""
    return random_planes(game)[:rows].to("cpu" if net is None else device_of(net), copy=True)


def outputs_on(net: nn.Module, planes: Tensor) -> tuple[Tensor, Tensor]:
    rows, _, height, width = planes.shape
    return policy_and_value(net(planes), rows, height * width)


def multiply_adds(net: nn.Module, game: str) -> int | None:
    """For one position, in the products and convolutions that PyTorch's counter knows."""
    # The counter would miss the fused kernels of attention.
    with FlopCounterMode(display=False) as counter, uncompiled(), sdpa_kernel(SDPBackend.MATH):
        net(sample(game, COUNTED_ROWS, net))
    return counter.get_total_flops() // (2 * COUNTED_ROWS) or None


def are_close(one: Sequence[Tensor], other: Sequence[Tensor], within: float = TOLERANCE) -> bool:
    return all(
        a.shape == b.shape and torch.allclose(a.float(), b.float(), within, within, equal_nan=True)
        for a, b in zip(one, other, strict=True)
    )


def copy_of(net: nn.Module) -> nn.Module:
    """In evaluation mode."""
    # Tensors that a forward pass has left on a module cannot be copied with their graph.
    kept = (value for module in net.modules() for value in vars(module).values())
    detached: dict[int, Any] = {
        id(value): value.detach().clone()
        for value in kept
        if isinstance(value, Tensor) and not value.is_leaf
    }
    # TorchScript would otherwise tie the copy's weights to the original's by a gradient.
    with torch.no_grad():
        other = copy.deepcopy(net, detached).eval()
    compile_alike(net, other)
    return other


def shaken(net: nn.Module) -> nn.Module:
    """A copy whose weights are moved at random, so that no layer is still at zero."""
    other = copy_of(net)
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in other.parameters():
            if parameter.is_floating_point():
                noise = torch.randn(parameter.shape, generator=generator)
                parameter.add_(noise.to(parameter.device), alpha=0.02)
        for name, buffer in other.named_buffers():
            if name.endswith("running_var"):
                buffer.mul_(1.1)
    return other


@contextlib.contextmanager
def borrowed(net: nn.Module, device: torch.device) -> Iterator[None]:
    """Puts the user's module on the `device` and into evaluation mode, for a while."""
    home = device_of(net)
    modes = {part: part.training for part in net.modules()}
    try:
        if device != home:
            net.to(device)
        with torch.no_grad(), uncompiled():
            net.eval()
            yield
    finally:
        if device != home:
            net.to(home)
        for part, was_training in modes.items():
            part.training = was_training


def checked_copy(net: nn.Module, game: str, device: torch.device) -> nn.Module:
    """A copy to play with on the `device`. A module is refused unless its copies answer by their
    own weights, and for each position by that position alone."""
    if isinstance(net, BuiltInNet):
        check_plays(net.game, game)
    planes = sample(game, 5).to(device)
    with borrowed(net, device):
        # This checks its outputs, and gives any lazy layers their shapes.
        outputs_on(net, planes)
        kept = copy_of(net)
        trial = shaken(net)
        of_the_copy = outputs_on(trial, planes)
        try:
            net.load_state_dict(trial.state_dict())
            check_rows(net, planes)
            of_the_net = outputs_on(net, planes)
        finally:
            net.load_state_dict(kept.state_dict())
    if not are_close(of_the_copy, of_the_net, REPEAT_TOLERANCE):
        raise ValueError(
            "a copy of the net does not play with its own weights. A lambda, a closure or a "
            "compiled forward that is kept on a module still calls the original: make it a method "
            "or a module"
        )
    return kept


def check_rows(net: nn.Module, planes: Tensor) -> None:
    answers = [output.clone() for output in outputs_on(net, planes)]
    if not are_close(outputs_on(net, planes), answers, REPEAT_TOLERANCE):
        raise ValueError(
            "the net answers at random in evaluation mode. For dropout, use nn.Dropout, or pass "
            "training=self.training"
        )
    # Two positions keep their rows, and so their rounding, in other company.
    rows = [1, len(planes) - 2]
    company = planes[rows[0]].expand_as(planes).clone()
    company[rows] = planes[rows]
    in_company = [output[rows] for output in outputs_on(net, company)]
    if not are_close(in_company, [output[rows] for output in answers], REPEAT_TOLERANCE):
        raise ValueError(
            "the net's answer for a position depends on the others in its batch. Check the axes of "
            "its sums, softmaxes and views, and that batch norm keeps running statistics"
        )


def streamlined(net: nn.Module) -> nn.Module:
    """A copy that only plays, with the channels last. Each batch norm that follows a convolution
    in a `Sequential` is folded into it."""
    for chain in [part for part in net.modules() if type(part) is nn.Sequential]:
        for place, (first, second) in enumerate(itertools.pairwise(chain)):
            is_a_pair = type(first) is nn.Conv2d and type(second) is nn.BatchNorm2d
            if is_a_pair and second.running_var is not None:
                chain[place] = fuse_conv_bn_eval(first, second)  # type: ignore[type-var, arg-type]
                chain[place + 1] = nn.Identity()
    for part in net.modules():
        if isinstance(part, nn.Conv2d):
            # Or else it would lay its weights out anew at every call.
            part.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return net


def takes_channels_last(net: nn.Module, game: str, for_training: bool = False) -> bool:
    """Convolutions are faster with a cell's channels side by side, but `view` may then fail.

    For play, it is the `streamlined` net that must give the same answers.
    """
    trial = shaken(net)
    planes = sample(game, 4, trial)
    with torch.no_grad(), uncompiled():
        usual = outputs_on(trial, planes)
    try:
        with torch.set_grad_enabled(for_training), uncompiled():
            turned = planes.contiguous(memory_format=torch.channels_last)
            trial = trial if for_training else streamlined(trial)
            is_same = are_close(outputs_on(trial, turned), usual)
            if for_training:
                outputs = trial.train()(turned)
                sum(x.sum() for x in outputs if isinstance(x, Tensor)).backward()  # type: ignore
    except RuntimeError:
        return False
    return is_same


@torch.no_grad()
def fits_a_model_file(net: nn.Module, game: str) -> bool:
    """Whether it is one of ours, with its first two outputs as they were."""
    if not isinstance(net, BuiltInNet):
        return False
    trial: Any = shaken(net)
    try:
        stored = read_net(trial._model_bytes(game, {}))
    except ValueError:
        return False
    planes = sample(game, net=trial)
    with uncompiled():
        return are_close(outputs_on(trial, planes), outputs_on(stored.to(planes.device), planes))


def computes_in_bf16(net: nn.Module, game: str, precision: str) -> bool:
    """With `auto`, if its GPU has bf16 and the net can bear it. A line net gains nothing."""
    device = device_of(net)
    if precision != "auto" or not (is_gpu(device) and has_bf16(device)) or reads_lines(net):
        return precision == "bf16"
    try:
        with torch.no_grad(), uncompiled(), torch.autocast(device.type, torch.bfloat16):
            _, value = outputs_on(copy_of(net), sample(game, 4, net))
    except (RuntimeError, TypeError):
        return False
    return bool(value.isfinite().all())
