"""A search, targets and callbacks of a user's own, in the one loop."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch

import inarow
import program
from inarow import Engine, Move, Position
from own_nets import Small, are_equal, files_in, short_run

QUICK = {"selfplay.games": 24, "train.batch": 32, "rating.games": 0}


def quick_run(out="run", game="connect4", generations=2, settings=None, **options):
    settings = QUICK | (settings or {})
    return inarow.run(game, out=out, generations=generations, settings=settings, **options)


class OnePly:
    """It looks at every move, and draws one."""

    def __init__(self, evaluate):
        self.evaluate = evaluate

    def move(self, position):
        after = {move: position.copy().play(move) for move in position.legal_moves()}
        if ends := [move for move, child in after.items() if child.result]:
            return Move(ends[0], value=float(after[ends[0]].winner is not None))
        _, values = self.evaluate(after.values())
        shares = np.exp(-3 * np.array(values))
        move = self.evaluate.rng.choice(list(after), p=shares / shares.sum())
        return Move(move, policy=dict(zip(after, shares, strict=True)), value=-min(values))


def test_selfplay_stores_a_players_policy_and_value():
    def player(position):
        first, *rest = position.legal_moves()
        return Move(first, policy={first: 8} | dict.fromkeys(rest[:1], 2), value=np.float32(0.25))

    (game,) = inarow.selfplay("connect4", player, games=1, random_plies=0, out="games").games()
    assert game["search_policies"][0] == pytest.approx({"1": 0.8, "2": 0.2})
    assert set(game["search_values"]) == {0.25}


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Move("1", policy={"9": 1}), "9"),
        (Move("1", policy={"1": -1}), "a share of -1"),
        (Move("1", policy={"1": 0}), "no move a share"),
        (Move("1", policy=[0.5, 0.5]), "a policy is a dict"),
        (Move("1", value=2), "from -1 to 1"),
        (Move("1", value=float("nan")), "from -1 to 1"),
        (Move(1), "a move is text"),
    ],
)
def test_an_impossible_answer_is_refused(answer, words):
    with pytest.raises((TypeError, ValueError), match=words):
        Engine(lambda position: answer, "connect4").analyze(Position("connect4"))


def test_evaluate_gives_the_bare_nets_answers():
    engine, position = Engine("net:sims=0", "connect4"), Position("connect4", "4453")
    (policy,), (value,) = engine.evaluate([position])
    analysis = engine.analyze(position)
    assert value == pytest.approx(analysis.value, abs=1e-4)
    assert policy == pytest.approx({it.move: it.prior for it in analysis.candidates}, abs=1e-4)
    with pytest.raises(ValueError, match="is over"):
        engine.evaluate([Position("connect4", "1212121")])


class Noting(Small):
    def forward(self, planes):
        if not self.training and not torch.jit.is_scripting():
            BATCHES.append(len(planes.unique(dim=0)))
        return super().forward(planes)


BATCHES = []


@pytest.mark.parametrize("net", [None, Noting], ids=["ours", "own"])
def test_a_search_teaches_a_run_that_goes_on_to_the_same_weights(net):
    moves = iter(range(10**6))

    class Failing(OnePly):
        def move(self, position):
            if next(moves) == 500:
                raise ZeroDivisionError
            return super().move(position)

    with pytest.raises(ZeroDivisionError):
        quick_run(net=net, player=Failing, generations=3)
    resumed = quick_run(net=net, player=Failing, generations=3, threads=3)
    assert are_equal(resumed.net, quick_run("whole", net=net, player=OnePly, generations=3).net)
    game = next(inarow.Dataset("run").games())
    assert len(game["search_policies"][0]) > 1 and game["evaluations"] > 0
    # One game asks for seven positions at most.
    assert net is None or max(size for size in BATCHES if size != 64) > 30
    for player, words in [(None, "our search"), (OnePly, "player's code")]:
        with pytest.raises(ValueError, match=words):
            quick_run(net=net, player=player, generations=4)
    with pytest.raises(ValueError, match="the search is your own"):
        quick_run("other", player=OnePly, settings={"selfplay.sims": 9})


def rebuilt(game):
    """What a batch has anyway, in each shape that turns with the board."""
    position = Position(game["game"], game["moves"])
    final = position.board()
    rows = {"board": [], "flat": [], "heights": [], "at": []}
    for ply in range(game["start"], game["length"]):
        own = final * (-1) ** ply
        rows["board"].append(own)
        rows["flat"].append([own.ravel() > 0, own.ravel() < 0])
        rows["heights"].append(np.abs(own).sum(0, dtype=float))
        rows["at"].append([game["number"], ply])
    return rows | {"searched": game["search_values"]}


@pytest.mark.parametrize("game", ["connect4", "mnk:size=7,k=4"])
def test_targets_reach_the_loss_turned_with_their_boards(game):
    games = set()

    def loss(outputs, batch):
        assert torch.equal(batch.board.flatten(1), batch.final_board.long())
        assert torch.equal(batch.flat[:, 1], batch.final_board < 0)
        assert game != "connect4" or torch.equal(batch.heights, batch.board.abs().sum(1).float())
        assert torch.equal(batch.at, torch.stack([batch.game, batch.ply], 1))
        assert torch.equal(batch.searched, batch.search_value)
        assert torch.equal(batch.ply, batch.planes[:, 1:3].sum((1, 2, 3)).int())
        is_won = batch.result == 1
        assert (batch.plies_left[is_won] % 2 == 1).all() and is_won.any()
        games.update(batch.game.tolist())
        return inarow.nn.loss(outputs, batch)

    quick_run(game=game, targets=rebuilt, loss=loss)
    assert max(games) > 40


def test_weights_say_how_often_a_position_is_drawn():
    drawn = Counter()

    def by_ply(game):
        return {"weight": np.arange(game["start"], game["length"]) % 3}

    def loss(outputs, batch):
        drawn.update((batch.ply % 3).tolist())
        return inarow.nn.loss(outputs, batch)

    quick_run(targets=by_ply, loss=loss, settings={"train.settled": 1, "replay.uses": 4})
    assert drawn[0] == 0 and drawn[2] / drawn[1] == pytest.approx(2, rel=0.2)


def test_targets_and_callbacks_that_do_nothing_change_no_weight():
    def ones(game):
        return {"weight": np.ones(len(game["search_values"]))}

    plain = quick_run("plain")
    for name, targets in [("none", lambda game: {}), ("ones", ones)]:
        assert are_equal(quick_run(name, targets=targets, callbacks=[repr]).net, plain.net)
    with pytest.raises(ValueError, match="no targets"):
        quick_run("ones", generations=3)


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        (lambda game: np.zeros(3), "a row for each of the game's"),
        (lambda game: {"value": game["search_values"]}, "a name that a batch does not have"),
        (lambda game: {f"x{game['number']}": game["search_values"]}, "for another"),
        (lambda game: {"weight": [-1] * len(game["search_values"])}, "none below 0"),
        (lambda game: {"weight": [0] * len(game["search_values"])}, "a weight of 0"),
        (lambda game: {"x": game["search_policies"]}, "should hold numbers"),
    ],
)
def test_mistaken_targets_are_explained(targets, words):
    with pytest.raises(ValueError, match=words):
        quick_run(targets=targets)


@pytest.mark.parametrize("lag", [0, 1])
def test_a_callback_gets_each_generation_once_and_may_stop_the_run(lag):
    seen = []

    def note(generation):
        seen.append(generation)
        inarow.nn.load(generation.checkpoint)
        return "stop" if generation.number == 2 else object()

    options = {"generations": 4, "settings": {"selfplay.lag": lag}}
    stopped = short_run(callbacks=[note], **options)
    assert (stopped.generation, stopped.is_finished) == (2, False)
    assert are_equal(stopped.net, inarow.nn.load(seen[-1].checkpoint))
    ended = short_run(callbacks=[note], **options)
    assert ended.is_finished and are_equal(ended.net, short_run("whole", **options).net)
    assert [generation.number for generation in seen] == [0, 1, 2, 3, 4]
    figures = seen[-1].figures
    assert figures["policy_loss"] == pytest.approx(ended.metrics[-1]["policy_loss"], abs=1e-5)
    assert figures["elo"] == pytest.approx(ended.elo[-1]["elo"], abs=0.1)
    with pytest.raises(ZeroDivisionError):
        short_run(generations=6, callbacks=[lambda generation: 1 / 0])
    assert inarow.Run.open("run").generation == 5
    with pytest.raises(SystemExit):
        short_run(generations=8, callbacks=[sys.exit])
    assert inarow.Run.open("run").generation == 6


def test_any_run_opens_and_stays_as_it_is():
    program.inarow("run", "tictactoe", "--generations", 1, "--out", "program")
    before = files_in("program")
    code = """import sys, inarow
run = inarow.Run.open("program")
print(run.engine(sims=9).analyze(inarow.Position(run.game)).move, "torch" in sys.modules)"""
    move, has_torch = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    run = inarow.Run.open("program")
    assert (run.generation, len(run.elo), has_torch) == (1, 2, "False")
    assert Engine(run.net, run.game, sims=9).analyze(Position(run.game)).move == move
    assert run.engine()._recipe == inarow.Run.open("program").engine()._recipe
    assert files_in("program") == before

    trained = quick_run(net=Small)
    assert are_equal(inarow.Run.open("run", net=Small).net, trained.net)
    assert are_equal(inarow.Run.open("run").net, trained.net)
    assert "a user's own" in program.inarow("model", "card", "run")
    with pytest.raises(ValueError, match="holds no run"):
        inarow.Run.open(Path("run/checkpoints"))
