"""inarow's files, read by the tools that they are meant for."""

import json
import time

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import inarow as package
from own_nets import Small, short_run
from program import inarow


@pytest.fixture(scope="module", params=["connect4", "renju", "mnk:width=5,height=3,k=4"])
def exported(request, tmp_path_factory):
    """The shipped line nets, and a plain net for a game that has no shipped one."""
    folder, game = tmp_path_factory.mktemp("export"), request.param
    games, model = folder / "games", game
    inarow("selfplay", "--game", game, "--engine", "uct:sims=20", "--games", 2, "--out", games)
    if game.startswith("mnk"):
        model = folder / "plain.safetensors"
        inarow("train", "--data", games, "--kind", "plain", "--validation", 0, "--out", model)
    for name in ["all.npz", "all.csv"]:
        inarow("dataset", "export", games, "--symmetries", "--out", folder / name)
    inarow("dataset", "export", games, "--symmetries", "--part-rows", 50, "--out", folder / "npy")
    for name in ["net.onnx", "net.safetensors"]:
        inarow("model", "export", model, "--out", folder / name)
    return folder, game, np.load(folder / "all.npz")


def analyze(folder, game, model, options=""):
    engine = f"net:sims=0,model={folder / model}{options}"
    flags = ["--engine", engine, "--positions", folder / "all.csv", "--format", "json"]
    return [json.loads(line) for line in inarow("analyze", "--game", game, *flags).splitlines()]


def test_the_layouts_hold_the_same_rows(exported):
    folder, _, arrays = exported
    for name in ["planes", "policy", "legal", "result", "value", "game", "ply", "symmetry"]:
        parts = sorted(folder.glob(f"npy/part-*/{name}.npy"))
        joined = np.concatenate([np.load(part, mmap_mode="r") for part in parts])
        assert len(parts) > 1
        np.testing.assert_array_equal(joined, arrays[name])
    assert all(isinstance(array, np.ndarray) for array in arrays.values())
    rows = pd.read_csv(folder / "all.csv")
    np.testing.assert_array_equal(rows["outcome"], arrays["result"])
    np.testing.assert_array_equal(arrays["planes"][:, 1:3].sum((1, 2, 3)), arrays["ply"])
    np.testing.assert_allclose((arrays["policy"] * arrays["legal"]).sum(1), 1, atol=0.01)


def test_onnx_runtime_on_exported_planes_gives_our_answers(exported):
    folder, game, arrays = exported
    session = onnxruntime.InferenceSession(folder / "net.onnx")
    planes = arrays["planes"].astype(np.float32)
    logits, wdl = map(torch.from_numpy, session.run(["policy", "wdl"], {"planes": planes}))
    np.testing.assert_allclose(session.run(["wdl"], {"planes": planes[:1]})[0], wdl[:1], atol=1e-4)
    ours = analyze(folder, game, "net.safetensors", ",precision=f32")
    values = wdl.softmax(1) @ torch.tensor([1.0, 0.0, -1.0])
    top = logits.masked_fill(~torch.from_numpy(arrays["legal"]), -torch.inf).softmax(1).amax(1)
    np.testing.assert_allclose(values, [row["value"] for row in ours], atol=2e-4)
    np.testing.assert_allclose(top, [row["candidates"][0]["prior"] for row in ours], atol=2e-4)


def test_a_model_goes_through_pytorch_and_comes_back(exported):
    folder, game, arrays = exported
    net = package.nn.load(folder / "net.safetensors")
    example = torch.from_numpy(arrays["planes"][:1]).float()
    torch.jit.save(torch.jit.trace(net, example), folder / "net.pt")
    routes = [("net.pt", ""), ("net.safetensors", ",precision=f32")]
    back, ours = ([row["value"] for row in analyze(folder, game, *route)] for route in routes)
    np.testing.assert_allclose(back, ours, atol=2e-4)


def test_a_module_of_the_wrong_form_is_explained(tmp_path):
    torch.jit.save(torch.jit.trace(torch.nn.ReLU(), torch.zeros(1)), tmp_path / "one.pt")
    torch.save({}, tmp_path / "state.pt")
    for name, cause in [("one.pt", "two tensors"), ("state.pt", "torch.jit.save")]:
        with pytest.raises(RuntimeError, match=cause):
            inarow("analyze", "--game", "connect4", "--engine", f"net:model={tmp_path / name}")
    with pytest.raises(RuntimeError, match="is a PyTorch file"):
        inarow("model", "info", tmp_path / "one.pt")


class Viewing(torch.nn.Module):
    """Its `view` fails on planes whose channels lie last in memory."""

    def forward(self, planes):
        flat = planes.view(planes.shape[0], -1)
        return flat[:, 4 * 42 : 5 * 42] + flat[:, 24 * 42 : 25 * 42], flat[:, 42:84].mean(1)


class Reshaping(torch.nn.Module):
    def forward(self, planes):
        flat = planes.reshape(planes.shape[0], -1)
        return flat[:, 4 * 42 : 5 * 42] + flat[:, 24 * 42 : 25 * 42], flat[:, 42:84].mean(1)


def test_a_module_plays_the_same_games_in_any_batch_and_layout(tmp_path):
    played = []
    for number, (module, batch) in enumerate([(Viewing, 1), (Viewing, 8), (Reshaping, 8)]):
        model, out = tmp_path / f"{number}.pt", tmp_path / str(number)
        torch.jit.save(torch.jit.script(module()), model)
        flags = ["--engine", f"net:model={model},sims=8", "--games", 20, "--batch", batch]
        inarow("selfplay", "--game", "connect4", *flags, "--out", out)
        games = pd.read_json(next(out.glob("*.zst")), lines=True)
        played.append(list(games["moves"]))
    assert played[0] == played[1] == played[2]


def test_moves_that_pandas_took_for_numbers_are_not_misread(tmp_path):
    for moves, outcome in [("4453", "4453"), ("4453445322116677", None)]:
        (tmp_path / "in.csv").write_text(f"id,moves\n1,\n2,{moves}\n")
        pd.read_csv(tmp_path / "in.csv").to_csv(tmp_path / "out.csv", index=False)
        words = ["analyze", "--game", "connect4", "--positions", tmp_path / "out.csv"]
        if outcome is None:
            with pytest.raises(RuntimeError, match="dtype"):
                inarow(*words)
        else:
            assert f'"moves":"{outcome}"' in inarow(*words, "--format", "json")


def test_the_moves_that_we_write_survive_pandas(tmp_path):
    inarow("selfplay", "--game", "connect4", "--engine", "table", "--games", 9, "--out", "games")
    inarow("dataset", "export", "games", "--format", "games", "--out", "games.csv")
    played = [game["moves"] for game in package.Dataset("games").games()]
    assert max(map(len, played)) > 20
    shard = pd.read_json(next(tmp_path.glob("games/*.zst")), lines=True)
    assert list(shard["moves"].str.replace(" ", "")) == played
    pd.read_csv("games.csv").to_csv("saved.csv")
    inarow("dataset", "import", "saved.csv", "--out", "back")
    assert [game["moves"] for game in package.Dataset("back").games()] == played


def test_tensorboard_reads_the_metrics(tmp_path):
    for generations in [1, 3]:
        inarow("run", "tictactoe", "--generations", generations, "--out", tmp_path)
    events = EventAccumulator(str(tmp_path)).Reload().Scalars("policy_loss")
    metrics = pd.read_csv(tmp_path / "metrics.csv")
    assert [event.step for event in events] == [1, 2, 3]
    assert all(0 <= time.time() - event.wall_time < 3600 for event in events)
    # The table has five decimals.
    np.testing.assert_allclose([event.value for event in events], metrics["policy_loss"], atol=6e-6)


@pytest.mark.parametrize("net", [None, Small])
def test_the_program_plays_the_model_of_a_run_from_python(net):
    run = short_run(net=net)
    flags = ["--engine", f"net:model={run.model},sims=0", "--moves", "4453", "--format", "json"]
    theirs = json.loads(inarow("analyze", "--game", "connect4", *flags))
    ours = run.engine(sims=0).analyze(package.Position("connect4", "4453"))
    assert (theirs["move"], theirs["value"]) == (ours.move, pytest.approx(ours.value, abs=2e-4))


def test_the_package_and_the_program_share_their_folders():
    engines = ["net:sims=10", "table"]
    package.tournament("connect4", engines, games=4, out="match")
    inarow("tournament", "--config", "match/config.toml", "--games", 10, "--out", "match")
    whole = package.tournament("connect4", engines, games=10, out="whole")
    assert package.rate("match") == whole.ratings

    inarow("run", "tictactoe", "--generations", 1, "--out", "theirs")
    with pytest.raises(ValueError, match="not begun from Python"):
        package.run("tictactoe", generations=2, out="theirs")
    package.run("tictactoe", generations=1, out="ours")
    with pytest.raises(RuntimeError, match="Python's"):
        inarow("run", "tictactoe", "--generations", 2, "--out", "ours")
