"""Stored trainers go on as they would have."""

import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch import nn

import inarow
from inarow._fingerprints import Fingerprints
from inarow._torch.backend import Backend
from inarow._torch.optimizers import step_at
from own_nets import Small, are_equal, short_run

HERE = Path(__file__).parent
SETTINGS = {
    "optimizer": "muon",
    "learning_rate": 0.01,
    "muon_rate": 0.03,
    "weight_decay": 0.1,
    "revive_steps": 0,
    "precision": "auto",
}


class TwoLayers(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.head = nn.Conv2d(32, 16, 1), nn.Conv2d(16, 4, 1)

    def forward(self, planes):
        x = self.head(self.hidden(planes))
        return x[:, 0], x[:, 1:].mean((2, 3))


def set_gradients(net, step):
    for weights in net.parameters():
        weights.grad = (torch.arange(weights.numel()).square() * step % 17 - 8.0).view_as(weights)


def new_trainer(seed):
    with Fingerprints() as fingerprints:
        backend = Backend("connect4", TwoLayers, None, None, "cpu", fingerprints, False)
        return backend.trainer({"seed": seed, "train": SETTINGS}, None, None)


@pytest.mark.parametrize("version", [1, 2])
def test_the_default_optimiser_takes_the_step_that_it_would_have(version):
    trainer = new_trainer(seed=9)
    stored = HERE / f"version-{version}-trainer/after-3-steps.safetensors"
    assert trainer.restore(stored.read_bytes(), 3) is None
    set_gradients(trainer.learner.net, 4)
    for optimizer in trainer.learner.optimizers:
        step_at(optimizer, 0.5)
    expected = load_file(HERE / "version-1-trainer/weights-after-4-steps.safetensors")
    torch.testing.assert_close(dict(trainer.learner.net.state_dict()), expected)


def adam(parameters):
    return torch.optim.Adam(parameters, lr=0.003)


def test_a_run_of_version_1_goes_on_and_gets_a_fingerprint():
    shutil.copytree(HERE / "version-1", "run")
    options = {"net": lambda: Small(channels=2), "optimizer": adam}
    stored = inarow.nn.load_weights(Small(channels=2), "run/model.safetensors")
    assert are_equal(short_run(generations=1, **options).net, stored)
    assert short_run(generations=2, **options).generation == 2
    with pytest.raises(ValueError, match="optimiser's code"):
        short_run(**{**options, "optimizer": lambda each: torch.optim.Adam(each, 0.003, eps=0.1)})


def test_a_run_from_before_growth_keeps_its_net_as_it_was():
    shutil.copytree(HERE / "version-2-default", "run")
    run = inarow.run("tictactoe", out="run", generations=3)
    assert run.generation == 3 and run.net.architecture["blocks"] == 1
    assert "auxiliary_weight = 0" in Path("run/config.toml").read_text()


def test_a_run_of_version_3_goes_on_with_its_teacher_and_student():
    shutil.copytree(HERE / "version-3", "run")
    before = [inarow.nn.load(f"run/{name}.safetensors") for name in ["teacher", "model"]]
    inarow.run("tictactoe", out="run", generations=3)
    for name, earlier in zip(["teacher", "model"], before, strict=True):
        later = inarow.nn.load(f"run/{name}.safetensors")
        assert not are_equal(later, earlier)
        torch.testing.assert_close(later.state_dict(), earlier.state_dict(), atol=0.1, rtol=0)
