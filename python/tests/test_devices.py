"""PyTorch's devices, wrappers and processes."""

import pickle
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

import inarow
import operations
from inarow import Engine, Position
from inarow._torch import probes, script
from inarow._torch.playing import ModuleEvaluator
from inarow.nn._lines import SparseLines, TiledLines, lines_in, sparse_lines
from own_nets import Small, are_equal, short_run
from resnet import ResNet

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")
POSITION = Position("connect4", "4453")


@pytest.mark.skipif(torch.__version__ < "2.10", reason="needs devices written in Python")
def test_a_device_that_is_not_the_cpu():
    tests = Path(__file__).with_name("on_another_device.py")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", tests], capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_a_step_takes_few_operations_and_reads_no_number():
    counts = operations.of_a_step(lambda: ResNet(10))
    assert counts.total() <= 350 and not counts["_local_scalar_dense"]


def test_the_sums_for_apples_gpu_are_those_of_embedding_bag():
    planes = probes.sample("connect4", 8)
    lines = sparse_lines(planes, 4, True)
    sets, rows = lines.senders.cells_of_lines, lines.rows_of(planes)
    torch.testing.assert_close(sets.sums_by_index(rows), sets.sums(rows))


@pytest.mark.parametrize("game", ["connect4", "gomoku"])
def test_lines_in_tiles_pass_the_same_messages_and_gradients(game):
    board, planes = Position(game), probes.sample(game, 24)
    indices = lines_in(planes.numpy(), board.k, board.gravity)
    cells = indices[1][0]
    given = [torch.randn(size).double() for size in [(cells, 4), (11, 4, 4), (11, 4)]]
    given = [tensor.requires_grad_() for tensor in given]

    def by(route):
        received = route(indices, planes.shape, planes.device).pass_messages(*given)
        return received, *torch.autograd.grad(received.square().sum(), given)

    torch.testing.assert_close(by(TiledLines), by(SparseLines))


def test_a_trace_computes_on_the_device_that_it_is_loaded_to():
    class Counting(torch.nn.Module):
        def forward(self, planes):
            return planes + torch.arange(7, device=planes.device)

    content = script.to_bytes(script.jit("trace", Counting(), torch.zeros(7)))
    assert script.load(content, "net", "meta")(torch.zeros(7, device="meta")).is_meta


@pytest.mark.parametrize("wrap", [torch.compile(backend="eager"), torch.nn.DataParallel])
def test_a_wrapped_nets_checkpoints_fit_the_bare_one(wrap):
    run = short_run(net=lambda: wrap(Small()), generations=1)
    assert run.model.suffix == ".pt"
    for net in [Small(), wrap(Small())]:
        assert are_equal(inarow.nn.load_weights(net, "run/model.safetensors"), run.net)


def test_self_play_keeps_a_compilation_and_a_precision(monkeypatch):
    calls, call = [], ModuleEvaluator.__call__

    def backend(graph, inputs):
        return lambda *given: compiled.append(torch.is_autocast_enabled("cpu")) or graph(*given)

    def noting(*given):
        before = len(compiled)
        answers = call(*given)
        calls.append(len(compiled) > before and all(compiled[before:]))
        return answers

    compiled = []
    net = Small()
    net.compile(backend=backend)
    monkeypatch.setattr(ModuleEvaluator, "__call__", noting)
    short_run(net=net, generations=1, threads=1, settings={"train.precision": "bf16"})
    assert len(calls) > 100 and all(calls)


def test_each_rank_gets_other_positions_in_as_many_batches(dataset):
    def positions_of(rank):
        with patch("inarow._batches.distributed_rank", lambda: [rank, 4]):
            # This is how a spawned worker gets them.
            pickled = pickle.dumps(dataset.batches(100))
        return [set(zip(it.game, it.ply, strict=True)) for it in pickle.loads(pickled)]

    ranks = list(map(positions_of, range(4)))
    batches = [batch for batches in ranks for batch in batches]
    assert len(set(map(len, ranks))) == 1
    assert len(set().union(*batches)) == sum(map(len, batches)) > dataset.info()["positions"] - 4


def leftmost(position):
    return position.legal_moves()[0]


def open_windows(planes):
    return planes[:, 4:12].sum(1), 0 * planes[:, 0, 0, 0]


def test_an_engine_can_be_sent_to_a_worker():
    net = Small()
    Path("net.pt").write_bytes(script.to_bytes(script.jit("script", net.eval())))
    engines = [Engine(player, "connect4") for player in ["table", leftmost]]
    nets = [None, net, "net.pt", open_windows, inarow.nn.LineNet("connect4")]
    engines += [Engine("net:sims=9", "connect4", net=each, name="mine") for each in nets]
    torch.nn.init.zeros_(net.policy.weight)
    for engine in engines:
        sent = pickle.loads(pickle.dumps(engine))
        assert (sent.name, sent.analyze(POSITION)) == (engine.name, engine.analyze(POSITION))
