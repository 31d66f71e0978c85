"""The default net learns from Python as it does in the program."""

from pathlib import Path

import pytest
import torch

import inarow
import program
from inarow._fingerprints import Fingerprints
from inarow._settings import assignments
from inarow._torch import probes
from inarow._torch.backend import Backend
from own_nets import are_equal, short_run

TRAIN = {
    "optimizer": "muon",
    "learning_rate": 0.01,
    "muon_rate": 0.03,
    "weight_decay": 0.1,
    "revive_steps": 50,
    "precision": "f32",
    "auxiliary_weight": 1.0,
}
GROWING = {"net.blocks": 1, "net.channels": 16, "grow.student": True, "rating.games": 0}
GROWING |= {"replay.uses": 0.3}
GROWING |= {"grow.blocks": [[30, 2]], "grow.channels": [[60, 32]], "rating.ladder": None}


def weights_in(path):
    return torch.cat([weights.flatten() for weights in inarow.nn.load(path).parameters()])


@pytest.mark.parametrize("game", ["connect4", "gomoku:size=9"])
def test_both_trainers_take_the_same_steps(game):
    torch.manual_seed(0)
    for name, blocks in [("small", 1), ("large", 2)]:
        probes.shaken(inarow.nn.LineNet(game, blocks, channels=16)).save(f"{name}.safetensors")
    settings = {
        "init": "small.safetensors",
        "init_teacher": "large.safetensors",
        "init_games": 0,
        "grow.student": True,
        "selfplay.games": 12,
        "rating.games": 0,
        "train": {"batch": 32, "auxiliary_weight": 1, "revive_steps": 4, "precision": "f32"},
    }
    flags = [word for line in assignments(settings) for word in ["--set", line]]
    program.inarow("run", game, "--generations", 1, "--out", "program", *flags)
    inarow.run(game, generations=1, out="python", settings=settings)
    for result, start in [("model", "small"), ("teacher", "large")]:
        ours, theirs = (weights_in(f"{by}/{result}.safetensors") for by in ["python", "program"])
        moved = (theirs - weights_in(f"{start}.safetensors")).norm()
        assert (ours - theirs).norm() < 0.01 * moved


@pytest.mark.parametrize("kind", ["lines", "plain"])
def test_a_grown_net_keeps_its_answers_and_what_the_optimisers_remember(kind):
    start = {"seed": 0, "net": {"kind": kind, "blocks": 1, "channels": 16}, "train": TRAIN}
    with Fingerprints() as scope:
        backend = Backend("connect4", None, None, None, "cpu", scope, False)
        trainer = backend.trainer(start | {"teacher_share": None}, None, None)
    planes = probes.sample("connect4", 8)
    for _ in range(3):
        sum(output.square().sum() for output in trainer.learner.net(planes)[:2]).backward()
        for optimizer in trainer.learner.optimizers:
            optimizer.step()
        trainer.learner.update_average(0.5)

    def observe():
        learner = trainer.learner
        layers = [part for part in learner.net.modules() if hasattr(part, "factor")]
        states = [(learner.optimizers[0].state.get(it.weight), it.factor) for it in layers]
        momentum = sum(
            (state["momentum"] / factor).abs().sum() for state, factor in states if state
        )
        return learner.net(planes), learner.average(planes), momentum

    before = observe()
    trainer.grow(5, 32, 3)
    assert trainer.shapes()[0]["blocks"] == 5
    torch.testing.assert_close(observe(), before, atol=1e-4, rtol=1e-4)


def test_the_net_grows_beside_its_student_and_goes_on_to_the_same_weights():
    def stop(generation):
        return "stop" if generation.number == 2 else None

    whole = short_run("whole", generations=4, settings=GROWING)
    assert short_run(generations=4, settings=GROWING, callbacks=[stop]).generation == 2
    assert are_equal(short_run(generations=4, settings=GROWING).net, whole.net)
    teachers = [inarow.nn.load(f"{folder}/teacher.safetensors") for folder in ["run", "whole"]]
    assert are_equal(*teachers) and whole.net.architecture["blocks"] == 1
    assert (teachers[0].architecture["blocks"], teachers[0].channels) == (2, 32)
    assert "with a student" in Path("run/config.toml").read_text()
    alone = short_run("alone", generations=2, settings=GROWING | {"grow.student": False})
    assert alone.net.architecture["blocks"] == 2
