"""What only a real GPU can show. The CPU gives the second answer."""

import copy
import warnings

import pytest
import torch

import inarow
from inarow import Engine, Position
from inarow._batches import Batch
from inarow._torch import probes
from inarow._torch.trainer import Trainer
from own_nets import Small, TwoHeaded, Unscriptable, short_run

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
POSITIONS = {"connect4": "4453", "gomoku": "h8h9i9g7i8", "renju": "h8h9i9"}


@pytest.mark.parametrize("net", [None, Small, TwoHeaded, Unscriptable])
def test_a_run_goes_on_on_the_cpu(net):
    on_gpu = short_run(net=net, device="cuda")
    on_cpu = short_run(net=net)
    position = Position("connect4", POSITIONS["connect4"])
    there, here = (run.engine(sims=0).analyze(position).value for run in [on_gpu, on_cpu])
    assert there == pytest.approx(here, abs=0.02)
    assert short_run(net=net, generations=3).generation == 3


@pytest.mark.parametrize("game", POSITIONS)
def test_a_line_net_plays_with_the_value_that_it_has_on_the_cpu(game):
    position = Position(game, POSITIONS[game])
    net = probes.shaken(inarow.nn.LineNet(game))
    win, _, loss = net(torch.from_numpy(position.planes())[None].float())[1].softmax(1)[0].tolist()
    there = Engine(net, game, sims=0, device="cuda").analyze(position)
    assert there.value == pytest.approx(win - loss, abs=1e-3)


@pytest.mark.parametrize("game", ["connect4", "gomoku"])
def test_a_line_net_has_the_gradients_that_it_has_on_the_cpu(game):
    games = inarow.selfplay(game, "net:sims=2", games=8, out="games")
    batch = next(iter(torch.utils.data.DataLoader(games.batches(64), batch_size=None)))
    net = probes.shaken(inarow.nn.LineNet(game, blocks=2))

    def gradients_on(device):
        placed = copy.deepcopy(net).to(device)
        sent = Batch(*(getattr(batch, name).to(device) for name in Batch._fields))
        inarow.nn.loss(placed(sent.planes), sent).backward()
        return torch.cat([weights.grad.flatten().cpu() for weights in placed.parameters()])

    there, here = gradients_on("cuda"), gradients_on("cpu")
    assert (there - here).norm() < 1e-3 * here.norm()


@pytest.mark.parametrize("net", [None, Small])
def test_only_the_first_step_waits_for_the_gpu(net, monkeypatch):
    waits, step = [], Trainer.step

    def counting(*given):
        with warnings.catch_warnings(record=True) as noted:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            step(*given)
            torch.cuda.set_sync_debug_mode("default")
        waits.append([(it.filename, it.lineno) for it in noted if "synchron" in str(it.message)])

    monkeypatch.setattr(Trainer, "step", counting)
    short_run(net=net, device="cuda", generations=1, settings={"selfplay.lag": 0})
    assert len(waits) > 3 and waits[0] and not any(waits[1:])
