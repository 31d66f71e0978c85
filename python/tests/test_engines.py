import shutil
import traceback
import urllib.request

import numpy as np
import pandas as pd
import pytest
import torch

import inarow
from inarow import Engine, Position
from own_nets import Small, Viewing


def by_windows(planes):
    """Plays where the most windows are open, and thinks every position even."""
    return planes[:, 4:12].sum(1), np.zeros(len(planes))


class Leftmost:
    games = 0

    def new_game(self):
        self.games += 1

    def move(self, position):
        return position.legal_moves()[0]


def test_an_engine_finds_a_win_and_says_why():
    analysis = Engine("net", "connect4", sims=100).analyze(Position("connect4", "4455"))
    assert analysis.move in "36" and analysis.value == 1 and "win" in analysis.proof
    assert analysis.line[0] == analysis.candidates[0].move == analysis.move


def test_any_kind_of_player_meets_any_other_and_the_ratings_can_be_fitted_again():
    leftmost = Leftmost()
    engines = [
        "table",
        leftmost,
        Engine("net:sims=20", "connect4", net=by_windows, name="=1+1"),
        Engine(Small(), "connect4", sims=4),
        Engine(lambda position: "9", "connect4", name="007"),
    ]
    match = inarow.tournament("connect4", engines, games=4, out="match")
    ratings = pd.DataFrame(match.ratings).set_index("name")
    assert set(ratings.index) == {"table", "Leftmost", "=1+1", "Small:sims=4", "007"}
    assert ratings.loc["007", "forfeits"] == 16 == leftmost.games
    assert inarow.rate("match") == match.ratings and len(match.games) == 40
    assert "inarow.tournament(" in match.report.read_text() and "Leftmost" in str(match)


def test_a_batched_evaluator_plays_as_it_does_alone():
    sizes = []

    def counting(planes):
        sizes.append(len(planes))
        return by_windows(planes)

    engine = Engine("net:sims=10", "connect4", net=counting, name="mine")
    batched = inarow.tournament("connect4", [engine, "table"], games=40, out="batched")
    assert max(sizes) > 4
    sizes.clear()
    alone = inarow.tournament("connect4", [engine, "table"], games=40, move_ms=10**6, out="alone")
    assert max(sizes) == 1
    assert batched.games.column("moves") == alone.games.column("moves")


@pytest.mark.parametrize("make", [Small, Viewing])
def test_a_module_plays_the_same_games_on_any_number_of_threads(make):
    engine = Engine(make(), "connect4", sims=8, search="gumbel", noise=1)
    played = [inarow.selfplay("connect4", engine, games=70, threads=n, out=str(n)) for n in (1, 3)]
    assert list(played[0].games()) == list(played[1].games())


def test_an_engine_keeps_the_weights_that_it_was_given():
    net, position = Small(), Position("connect4", "44")
    engine = Engine(net, "connect4", sims=0)
    with torch.no_grad():
        expected = net.eval()(torch.from_numpy(position.planes())[None])[1].item()
        net.value.bias += 1
    assert engine.analyze(position).value == pytest.approx(expected, abs=1e-4)


def test_a_rating_from_a_list_of_games_is_near_that_of_its_score():
    games = [("a", "b", "1-0")] * 750 + [("a", "b", "0-1")] * 250
    ratings = inarow.rate(games, anchor={"b": 1000}, advantage=False)
    assert ratings.column("elo") == pytest.approx([1000 + 400 * np.log10(3), 1000], abs=2)


def test_accuracy_tells_a_perfect_player_from_a_poor_one():
    perfect, poor = (inarow.accuracy("tictactoe", each)[-1] for each in ["perfect", Leftmost()])
    assert perfect["errors"] == 0 and poor["error_percent"] > 20


class Surprise(Exception):
    pass


USES = {
    "analyze": lambda engine: engine.analyze(Position("connect4")),
    "selfplay": lambda engine: inarow.selfplay("connect4", engine, games=4, out="games"),
    "match": lambda engine: inarow.tournament("connect4", [engine, "table"], games=8, out="match"),
    "accuracy": lambda engine: inarow.accuracy("connect4", engine),
}


@pytest.mark.parametrize("use", USES)
def test_an_exception_reaches_the_caller_with_its_traceback(use):
    def fails(_):
        raise Surprise

    for engine in [Engine(fails, "connect4"), Engine("net", "connect4", net=fails)] * 2:
        with pytest.raises(Surprise) as caught:
            USES[use](engine)
        assert traceback.extract_tb(caught.tb)[-1].name == "fails"
        for folder in ["games", "match"]:
            shutil.rmtree(folder, ignore_errors=True)


@pytest.mark.parametrize(
    ("outputs", "words"),
    [
        ((np.zeros((1, 7)), np.zeros(1)), r"policy has shape \[1, 7\], and should be \[1, 42\]"),
        ((np.zeros((1, 42)), np.zeros((1, 2))), r"value has shape \[1, 2\]"),
        ((np.full((1, 42), np.nan), np.zeros(1)), "policy holds NaN"),
        ((np.zeros((1, 42)), np.full(1, np.inf)), "value holds NaN or infinity"),
        (np.zeros((1, 42)), "must return a tuple"),
    ],
)
def test_a_wrong_output_is_named(outputs, words):
    with pytest.raises((TypeError, ValueError), match=words):
        USES["analyze"](Engine("net", "connect4", net=lambda planes: outputs))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Engine("net:sim=4", "connect4"), "sims"),
        (lambda: Engine(Small, "connect4"), "an engine is text"),
        (lambda: Engine("table", "connect4", net=by_windows), "only the engines net"),
        (lambda: Engine("table", "gomoku").analyze(Position("connect4")), "plays gomoku"),
        (lambda: Engine("table", "connect4").analyze(Position("connect4", "1212121")), "over"),
        (lambda: inarow.tournament("connect4", ["table", "net"], games=3, out="m"), "even"),
        (lambda: inarow.tournament("connect4", ["table", "net"], gantlet=1, out="m"), "gauntlet"),
        (lambda: inarow.rate([("a", "b", "2-0")]), "row 0"),
    ],
)
def test_mistakes_are_explained(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mistake()


def test_the_server_answers_until_it_is_stopped():
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with inarow.serve(game="gomoku") as server:
        assert b"<html" in opener.open(server.url).read()
    with pytest.raises(OSError):
        opener.open(server.url)


class Uneven(torch.nn.Module):
    """As some matrix libraries do, it answers a little otherwise in every third row."""

    def forward(self, planes):
        error = 0.01 * (torch.arange(len(planes)) % 3 == 2)
        return planes[:, 4:12].sum(1), planes[:, 6].mean((1, 2)).tanh() * (0.9 + error)


def test_games_do_not_depend_on_their_rows_in_a_batch():
    engine = inarow.Engine(Uneven(), "connect4", sims=8, search="gumbel", noise=1)
    played = [
        inarow.selfplay("connect4", engine, games=100, out=f"on-{threads}", threads=threads).games()
        for threads in (1, 3)
    ]
    assert list(played[0]) == list(played[1])
