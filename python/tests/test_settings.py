"""Every setting of a run's net and its training changes the weights, or is refused."""

import functools
import re
import tempfile
from pathlib import Path

import pytest
import torch

import inarow
from own_nets import Small, short_run

OTHER_VALUES = {
    "init": "connect4",
    "net.kind": "plain",
    "net.blocks": 1,
    "net.channels": 16,
    "net.value_hidden": 16,
    "net.threat_planes": False,
    "train.optimizer": "adamw",
    "train.learning_rate": 0.1,
    "train.muon_rate": 0.1,
    "train.weight_decay": 1.0,
    "train.decay_from": 0.9,
    "train.cooling_steps": 3,
    "train.revive_steps": 1,
    "train.batch": 16,
    "train.value_weight": 0.1,
    "train.auxiliary_weight": 0.5,
    "train.value_mix": 0.9,
    "train.settled": 1.0,
    "train.average_steps": 1,
    "train.threads": 3,
    "train.precision": "bf16",
    "grow.blocks": [[1, 7]],
    "grow.channels": [[1, 64]],
    "grow.until": 0.1,
    "grow.student": True,
    "grow.teacher_share": 0.1,
    "grow.considered": [[0, 7]],
    "grow.sims": [[0, 20]],
    "grow.batch": [[1, 48]],
}
PARTS = {
    "default": {},
    "own net": {"net": Small},
    "all own": {"net": Small, "loss": inarow.nn.loss, "optimizer": torch.optim.Adam},
}
GROWTH = "grow.(blocks|channels|until|student|teacher_share)"
NOT_FOR_OWN_NETS = f"{GROWTH}|init|net.*|train.(revive_steps|auxiliary_weight)"
REFUSED = {
    "default": "grow.teacher_share",
    "own net": NOT_FOR_OWN_NETS,
    "all own": f"{NOT_FOR_OWN_NETS}|train.(value_weight|optimizer|.*_rate|weight_decay)",
}
QUICK = {"selfplay": {"games": 8, "sims": 4}, "rating.games": 0, "rating.ladder": None}


@functools.cache
def weights_after(kind, key=None):
    settings = {**QUICK, key: OTHER_VALUES[key]} if key else QUICK
    with tempfile.TemporaryDirectory() as out:
        run = short_run(out, generations=1, settings=settings, **PARTS[kind])
    return torch.cat([weights.flatten() for weights in run.net.parameters()])


@pytest.mark.parametrize("kind", PARTS)
def test_every_setting_is_honoured_or_refused(kind):
    for key in OTHER_VALUES:
        if re.fullmatch(REFUSED[kind], key):
            with pytest.raises(ValueError, match=f"{key} would do nothing"):
                weights_after(kind, key)
        # `test_default_net` has those that need the net to grow first.
        elif kind != "all own" and key not in ("train.threads", "grow.until", "grow.student"):
            assert not torch.equal(weights_after(kind, key), weights_after(kind)), key


def test_none_is_left_out_above_and_the_unused_are_not_recorded():
    threads = set()

    def loss(outputs, batch):
        threads.add(torch.get_num_threads())
        return inarow.nn.loss(outputs, batch)

    short_run(generations=1, loss=loss, settings={**QUICK, "train.threads": 3})
    assert threads == {3}
    text = Path("run/config.toml").read_text()
    for section, lines in re.findall(r"(?s)\[(net|train|grow)\]\n(.*?)\n\n", text):
        for comment, name in re.findall(r"(?m)^(# )?(\w+) = ", lines):
            key = f"{section}.{name}"
            assert key in OTHER_VALUES
            assert bool(comment) == bool(re.fullmatch("grow.teacher_share|train.value_weight", key))
    assert "# value_weight" in text


@pytest.mark.parametrize(
    ("net", "settings"),
    [
        (None, {"net.kind": "plain", "train.revive_steps": 5}),
        (None, {"train.optimizer": "adamw", "train.muon_rate": 0.1}),
        (lambda: Small(channels=2), {"train.muon_rate": 0.1}),
    ],
)
def test_a_sweep_refuses_a_setting_that_its_net_would_ignore(net, settings):
    variants = {"first": {}, "second": inarow.Variant(net, settings=settings)}
    with pytest.raises(ValueError, match="would do nothing"):
        inarow.sweep("connect4", variants, out="sweep")
    assert not list(Path().rglob("*.safetensors"))
