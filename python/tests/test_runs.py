import traceback
from pathlib import Path

import pandas as pd
import pytest
import torch

import inarow
from inarow import Engine, Position
from own_nets import (
    SMALL,
    Small,
    TwoHeaded,
    Unscriptable,
    Viewing,
    are_equal,
    files_in,
    owner_loss,
    short_run,
)

POSITION = Position("connect4", "4453")


def adam(parameters):
    return torch.optim.Adam(parameters, lr=0.003)


def value_by(engine):
    return engine.analyze(POSITION).value


def test_the_default_net_learns():
    run = inarow.run("connect4", generations=6)
    errors = pd.DataFrame(run.elo)["policy_error"]
    assert errors.iloc[-1] < min(0.15, errors.iloc[0] / 2)
    assert run.folder == Path("runs/connect4") and "LineNet" in run.report.read_text()
    from_file = Engine(f"net:model={run.model},sims=50", "connect4")
    assert from_file.analyze(POSITION) == run.engine(sims=50).analyze(POSITION)


@pytest.mark.parametrize("make", [Small, Viewing, Unscriptable])
def test_a_module_is_trained_in_place_and_its_files_play(make, caplog):
    net = make()
    before = net.policy.weight.clone()
    run = short_run(net=net, optimizer=adam(net.parameters()))
    assert not torch.equal(net.policy.weight, before)
    assert are_equal(net, inarow.nn.load_weights(make(), "run/model.safetensors"))
    assert run.metrics.column("generation") == [1, 2]
    if make is Unscriptable:
        assert "from Python alone" in caplog.text and not Path("run/model.pt").exists()
        with pytest.raises(ValueError, match="load_weights"):
            Engine(f"net:model={run.model}", "connect4")
    else:
        from_file = Engine(f"net:model={run.model},sims=0", "connect4")
        assert value_by(from_file) == pytest.approx(value_by(run.engine(sims=0)), abs=2e-4)


def test_an_extra_head_is_trained_and_play_stays_in_int8():
    net = TwoHeaded()
    before = net.owner.weight.clone()
    run = short_run(net=net, loss=owner_loss)
    assert not torch.equal(net.owner.weight, before) and run.model.suffix == ".safetensors"
    assert "batch = 0" in Path("run/config.toml").read_text()
    assert run.metrics[-1]["own_loss"] > run.metrics[-1]["policy_loss"]


@pytest.mark.parametrize("options", [{}, {"net": Small, "optimizer": adam}], ids=["ours", "own"])
def test_a_run_that_fails_goes_on_to_the_same_weights_on_other_threads(options):
    calls = iter(range(10**6))

    def failing(outputs, batch):
        if next(calls) == 15:
            raise ZeroDivisionError
        return inarow.nn.loss(outputs, batch)

    options = {**options, "generations": 3, "settings": {"selfplay.lag": 1}}
    with pytest.raises(ZeroDivisionError) as caught:
        short_run(loss=failing, threads=1, **options)
    assert traceback.extract_tb(caught.tb)[-1].name == "failing"
    resumed = short_run(loss=failing, threads=3, **options)
    assert are_equal(resumed.net, short_run("whole", loss=inarow.nn.loss, **options).net)


def test_a_run_leaves_pytorchs_global_state_alone():
    before = torch.get_rng_state(), torch.get_num_threads()
    short_run(net=Small, generations=1)
    assert torch.equal(torch.get_rng_state(), before[0]) and torch.get_num_threads() == before[1]


def test_a_run_refuses_to_go_on_as_another():
    options = {"net": Small, "optimizer": adam}
    short_run(generations=1, **options)
    before = files_in("run")
    for changes, words in [
        ({"net": lambda: Small(channels=8)}, r"trunk.0.weight was \[16, 32, 3, 3\]"),
        ({"optimizer": None}, "optimiser was Adam"),
        ({"optimizer": lambda parameters: torch.optim.Adam(parameters)}, "lr was 0.003"),
        ({"loss": inarow.nn.loss}, "the loss was the default"),
        ({"seed": 5}, "seed"),
    ]:
        with pytest.raises((ValueError, RuntimeError), match=words):
            short_run(**{**options, **changes})
    assert files_in("run") == before


class Changing(Small):
    """Returns `change` of its outputs, in training alone or in play too."""

    def __init__(self, change, in_play=False):
        super().__init__()
        self.change, self.in_play = change, in_play

    def forward(self, planes):
        outputs = super().forward(planes)
        return self.change(*outputs) if self.training or self.in_play else outputs


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"net": Changing(lambda p, v: (p[:, :, 0], v), True)}, r"policy has shape \[5, 1, 7\]"),
        ({"net": Changing(lambda p, v: (p, v * torch.nan))}, "step 1, the net's value holds NaN"),
        ({"net": Changing(lambda p, v: (p, v * torch.nan), True)}, "value holds NaN"),
        ({"loss": lambda outputs, batch: outputs[0].sum() * torch.inf}, "the loss is NaN"),
        ({"loss": lambda outputs, batch: (0 * outputs[1]).sqrt().sum()}, "the weights stem.weight"),
        ({"loss": lambda outputs, batch: outputs[1].sum(1)}, r"loss has shape \[32\]"),
        ({"loss": lambda outputs, batch: batch.value.sum()}, "no gradient"),
        ({"net": Small(), "optimizer": adam(Small().parameters())}, "not those of net"),
        ({"net": Small, "optimizer": adam(Small().parameters())}, "function of its parameters"),
        ({"net": "resnet"}, "torch.nn.Module"),
        ({"device": "cuda:99"}, "cannot use the device"),
        ({"settings": {"selfplay.sim": 3}}, "selfplay.sims"),
    ],
)
def test_mistakes_are_explained(options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        short_run(**options)


def test_a_run_starts_from_a_shipped_model():
    assert short_run(generations=1, settings={"init": "connect4"}).elo[0]["policy_error"] < 0.05


class ByWindows(torch.nn.Module):
    """It plays well until its one weight turns negative."""

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))

    def forward(self, planes):
        windows = planes[:, 4:12]
        lead = windows[:, 1:3].sum((1, 2, 3)) - windows[:, 5:7].sum((1, 2, 3))
        return self.weight * windows.sum(1), (self.weight * lead / 20).tanh()


def test_what_plays_is_the_best_checkpoint_when_the_last_is_clearly_worse():
    net = ByWindows()
    run = short_run(
        generations=1,
        net=net,
        loss=lambda outputs, batch: net.weight.sum(),
        optimizer=torch.optim.SGD(net.parameters(), lr=1),
        settings={"rating.games": 8, "rating.sims": 2},
    )
    last = inarow.nn.load_weights(ByWindows(), "run/checkpoints/gen-0001.safetensors")
    assert last.weight < 0 and run.generation == 1 and "gen-0000" in run.engine().name
    assert are_equal(run.net, ByWindows()) and are_equal(net, ByWindows())
    engines = [run.engine(sims=0), Engine(f"net:model={run.model},sims=0", "connect4")]
    expected = value_by(Engine(ByWindows(), "connect4", sims=0))
    assert expected != 0 and list(map(value_by, engines)) == pytest.approx([expected] * 2)


def test_a_run_opened_again_keeps_its_recorded_budget_and_seed():
    first = short_run(generations=1, net=Small, seed=4)
    assert are_equal(inarow.run("connect4", out="run", net=Small).net, first.net)


def test_a_sweep_compares_nets_and_losses_at_one_cost():
    variants = {
        "default": {},
        "two heads": inarow.Variant(net=TwoHeaded, loss=owner_loss),
        "mine": Small,
    }
    options = {"unit": "games", "budget": 30, "points": 2, "rating_games": 16, "rating_sims": 4}
    sweep = inarow.sweep("connect4", variants, out="sweep", seeds=[1, 2], settings=SMALL, **options)
    checkpoints = pd.DataFrame(sweep.checkpoints)
    assert set(checkpoints["setting"]) == set(variants) == set(sweep.summary.column("setting"))
    assert sorted(checkpoints["games"]) == [15] * 6 + [30] * 6
    assert "two heads" in sweep.report.read_text() and "mine" in str(sweep)
