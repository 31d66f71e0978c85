"""What plays is the module that was trained, or else the module is refused."""

from pathlib import Path

import pytest
import torch
from torch import nn
from torch.nn import functional

import inarow
from inarow import Engine, Position
from inarow._torch.playing import ModuleEvaluators
from own_nets import SMALL, Small, are_equal, short_run

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")


class Tiny(nn.Module):
    """`make_body` gives it a first part, before a head that starts at zero."""

    def __init__(self, make_body=lambda self: self.conv):
        super().__init__()
        self.conv, self.head = nn.Conv2d(32, 4, 1), nn.Conv2d(4, 4, 1)
        nn.init.zeros_(self.head.weight)
        self.body = make_body(self)

    def forward(self, planes):
        x = self.head(self.body(planes))
        return x[:, 0], x[:, 1:].mean((2, 3))


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def after_conv(layer):
    return Tiny(lambda self: nn.Sequential(self.conv, layer))


def with_forward(rebind):
    net = Tiny()
    net.forward = rebind(net.forward)
    return net


FAULTY = {
    "lambda": (lambda: Tiny(lambda self: lambda x: self.conv(x)), "own weights"),
    "rebound": (lambda: with_forward(torch.autocast("cpu", enabled=False)), "own weights"),
    "compiled": (lambda: with_forward(torch.compile(backend="eager")), "own weights"),
    "dropout": (lambda: after_conv(Calling(functional.dropout)), "at random"),
    "softmax": (lambda: after_conv(nn.Softmax(0)), "others in its batch"),
    "first row": (lambda: after_conv(Calling(lambda x: x - x[0])), "others in its batch"),
    "norm": (lambda: after_conv(nn.BatchNorm2d(4, track_running_stats=False)), "others in its"),
}


@pytest.mark.parametrize("fault", FAULTY)
def test_a_module_that_would_not_play_as_trained_is_refused(fault):
    make, words = FAULTY[fault]
    net = make()
    weights = {name: tensor.clone() for name, tensor in net.state_dict().items()}
    for use in [
        lambda: short_run("out", net=net),
        lambda: short_run("out", net=make),
        lambda: inarow.sweep("connect4", {"mine": net}, out="out", settings=SMALL),
        lambda: Engine(net, "connect4"),
    ]:
        with pytest.raises(ValueError, match=words):
            use()
    assert not Path("out").exists() and net.training
    torch.testing.assert_close(net.state_dict(), weights, atol=0, rtol=0)


class Projecting(Tiny):
    """It has random numbers that are no weights, and so are in no checkpoint."""

    def __init__(self):
        super().__init__()
        self.scales = 3 * torch.randn(32, 1, 1)

    def forward(self, planes):
        return super().forward(planes * self.scales)


SOUND = {
    "bound method": lambda: Tiny(lambda self: self.conv.forward),
    "compiled whole": lambda: torch.compile(Tiny(), backend="eager"),
    "constants": Projecting,
}


@pytest.mark.parametrize("kind", SOUND)
def test_a_module_plays_its_trained_weights(kind, monkeypatch):
    played, open_one = [], ModuleEvaluators.open
    monkeypatch.setattr(
        ModuleEvaluators, "open", lambda *given: played.append(open_one(*given)) or played[-1]
    )
    run = short_run(net=SOUND[kind], generations=1, seed=3)
    planes = torch.from_numpy(Position("connect4", "4453").planes())[None]
    last = [evaluator.net for evaluator in played if are_equal(evaluator.net, run.net)][-1]
    from_file = torch.jit.load(run.model) if run.model.suffix == ".pt" else run.net
    with torch.no_grad():
        torch.testing.assert_close([last(planes), from_file(planes)], [run.net(planes)] * 2)


class Unbounded(Tiny):
    def forward(self, planes):
        policy, value = super().forward(planes)
        return policy, value[:, 0] + 7


def test_a_value_out_of_range_is_an_error():
    def function(planes):
        return planes[:, 4], 0 * planes[:, 0, 0, 0] - 7

    for use in [
        lambda: short_run(net=Unbounded),
        lambda: Engine(Unbounded(), "connect4").analyze(Position("connect4")),
        lambda: inarow.selfplay(
            "connect4", Engine("net", "connect4", net=function), games=2, out="g"
        ),
    ]:
        with pytest.raises((ValueError, RuntimeError), match="from -1 to 1"):
            use()


def test_the_value_targets_are_probabilities(dataset):
    def loss(outputs, batch):
        return functional.kl_div(outputs[1].log_softmax(1), batch.wdl, reduction="batchmean")

    assert short_run(loss=loss).metrics[-1]["own_loss"] > 0
    for batch in dataset.batches(4096):
        assert batch.wdl.min() >= 0 and abs(batch.wdl.sum(1) - 1).max() < 1e-6


class Peeking(Small):
    """It reads its convolution before the batch norm, so the two must stay apart."""

    def forward(self, planes):
        policy, value = super().forward(planes)
        return policy + self.trunk[0](planes)[:, :1], value


@pytest.mark.parametrize("make", [Small, Peeking])
def test_folding_batch_norms_changes_no_answer(make):
    net, position = make().eval(), Position("connect4", "4453")
    net.trunk[1].running_var.fill_(0.1)
    (policy,), (value,) = Engine(net, "connect4").evaluate([position])
    logits, expected = net(torch.from_numpy(position.planes())[None])
    shares = logits.flatten()[[position.cell_of(move) for move in policy]].softmax(0)
    assert [*policy.values(), value] == pytest.approx([*shares.tolist(), expected.item()], abs=1e-5)
