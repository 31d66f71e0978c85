"""What would run on a GPU. `test_devices` starts these in a process of their own."""

import tomllib
from pathlib import Path

import pytest
import torch

import inarow
import other_device
from inarow import Engine, Position
from inarow._torch import devices
from inarow._torch.trainer import Trainer
from other_device import DEVICE, counts
from own_nets import Small, TwoHeaded, owner_loss

TINY = {"selfplay": {"games": 6, "sims": 2, "batch": 8}, "train.batch": 16, "rating.games": 0}
OURS = {"net.blocks": 1, "net.channels": 16, "grow.blocks": [[1, 2]], "grow.student": True}
POSITION = Position("connect4", "4453")


def tiny_run(generations=1, settings=None, **options):
    settings = TINY | (settings or {})
    return inarow.run("connect4", out="run", generations=generations, settings=settings, **options)


class OnlyThere(Small):
    """It has a tensor on the device that is neither a parameter nor a buffer."""

    def __init__(self):
        super().__init__()
        self.scales = torch.ones(32, 1, 1, device=DEVICE)

    def forward(self, planes):
        return super().forward(planes * self.scales)


@pytest.mark.parametrize(
    "options",
    [{"settings": OURS}, {"net": Small}, {"net": TwoHeaded, "loss": owner_loss}],
    ids=["ours", "own", "extended"],
)
def test_steps_do_not_wait_and_the_run_goes_on_on_the_cpu(options, monkeypatch, dataset):
    waits, step = [], Trainer.step

    def counting(*given):
        before = counts["waits"]
        step(*given)
        waits.append(counts["waits"] - before)

    monkeypatch.setattr(Trainer, "step", counting)
    other_device.module.manual_seed(77)
    run = tiny_run(device=DEVICE, **options)
    assert len(waits) > 3 and not any(waits[1:]) and other_device.module.seed == 77
    batch = next(iter(torch.utils.data.DataLoader(dataset.batches(4), batch_size=None)))
    assert inarow.nn.loss(run.net(batch.planes), batch).isfinite()
    there, here = (run.engine(sims=0, device=device) for device in [DEVICE, "cpu"])
    assert there.analyze(POSITION).value == pytest.approx(here.analyze(POSITION).value, abs=0.03)
    assert tiny_run(generations=2, **options).generation == 2


@pytest.mark.parametrize(("net", "plays_there"), [(None, False), (Small, True)])
def test_only_a_module_of_ones_own_plays_on_the_device(net, plays_there):
    tiny_run(net=net, device=DEVICE, settings={"selfplay": {"games": 2, "sims": 1}})
    config = tomllib.loads(Path("run/config.toml").read_text())
    assert (config["selfplay"]["batch"] > 0) == plays_there


def test_a_module_that_works_only_on_its_device_is_never_tried_on_the_cpu():
    run = tiny_run(net=OnlyThere, device=DEVICE)
    assert run.engine(sims=4).analyze(POSITION).move


def test_an_optimisers_state_moves_with_the_net():
    net = Small()
    optimizer = torch.optim.Adagrad(net.parameters())
    tiny_run(net=net, optimizer=optimizer, device=DEVICE)
    assert {state["sum"].device for state in optimizer.state.values()} == {DEVICE}


def test_nothing_plays_on_the_cpu_in_silence():
    inarow.nn.LineNet("connect4", 1, 16).save("net.safetensors")
    for engine in [
        Engine(Small().to(DEVICE), "connect4", sims=0),
        Engine(inarow.nn.load("net.safetensors").to(DEVICE), "connect4", sims=0),
        Engine("net:sims=0", "connect4", device=DEVICE),
        Engine("net:sims=0,model=net.safetensors", "connect4", device=DEVICE),
    ]:
        before = counts["waits"]
        engine.analyze(POSITION)
        assert counts["waits"] == before + 1
    for player in ["table", lambda position: "4"]:
        with pytest.raises(ValueError, match="device would do nothing"):
            Engine(player, "connect4", device=DEVICE)


def test_threads_take_turns_on_a_device_that_needs_it(monkeypatch):
    monkeypatch.setattr(devices, "takes_turns", lambda device: True)
    counts.clear()
    tiny_run(generations=3, net=Small, device=DEVICE, settings={"rating.games": 0.3}, threads=3)
    assert "lag = 1" in Path("run/config.toml").read_text() and counts["overlaps"] == 0
