import pandas as pd
import pytest

import inarow
from own_nets import SMALL, Small

TINY = {"net": {"blocks": 1, "channels": 16}, "train.batch": 64}


@pytest.fixture
def played():
    return inarow.selfplay("tictactoe", "random", games=300, random_plies=(0, 1), out="played")


def test_a_small_net_learns_the_solvers_labels(played):
    exact = inarow.relabel("played", "perfect", out="exact")
    assert [game["moves"] for game in exact.games()] == [game["moves"] for game in played.games()]
    for batch in exact.batches(value_mix=None):
        assert set(batch.wdl.flatten()) == {0, 1}

    training = inarow.train("exact", out="small.safetensors", epochs=6, settings=TINY)
    assert training.metrics[-1]["validation_value_loss"] < 0.5
    analysis = training.engine(sims=0).analyze(inarow.Position("tictactoe", "b2"))
    assert analysis.draw > 0.7 and sum(analysis.policy.values()) == pytest.approx(1, abs=0.001)
    assert len(inarow.train(exact, out="small.safetensors", epochs=7).metrics) == 7
    assert inarow.accuracy("tictactoe", "net:model=small.safetensors,sims=0")[0]["errors"] < 500


def test_a_module_of_ones_own_is_trained_and_gives_labels(played):
    training = inarow.train(played, out="own.safetensors", net=lambda: Small(cells=9), epochs=1)
    game = next(inarow.relabel(played, training.engine(sims=0), out="labels").games())
    position = inarow.Position("tictactoe", game["moves"][: 2 * game["start"]])
    expected = training.engine(sims=0).analyze(position).value
    assert game["search_values"][0] == pytest.approx(expected, abs=0.001)


def test_written_games_read_back(dataset):
    rows = list(dataset.games())[:300]
    for name, games in [("rows", rows), ("frame", pd.DataFrame(rows))]:
        for written, row in zip(inarow.Dataset.write(games, name).games(), rows, strict=True):
            for key in ["moves", "result", "engine", "search_values", "search_draws"]:
                assert written[key] == row[key]
            assert written["search_policies"][0] == pytest.approx(
                row["search_policies"][0], abs=1e-3
            )

    won = inarow.Position("connect4", "1212121")
    counted = {"moves": "44", "result": "0-1", "start": 1, "search_policies": [{"4": 30, "3": 10}]}
    first, second = inarow.Dataset.write([won, counted], "bare", game="connect4").games()
    assert (first["result"], second["search_policies"]) == ("1-0", [{"3": 0.25, "4": 0.75}])

    rounded = {**counted, "search_policies": [{"4": 0.9996, "3": 0.0005}]}
    (kept,) = inarow.Dataset.write([rounded], "least", game="connect4").games()
    assert set(kept["search_policies"][0]) == {"3", "4"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"moves": "44"}, "has no result"),
        ({"moves": "1212121", "result": "0-1"}, "do not end 0-1"),
        ({"moves": "1212121", "search_values": [0]}, "one entry for each of the 7"),
        ({"moves": "1212121", "start": 6, "search_values": [7]}, "at move 7, a value"),
        ({"moves": "1212121", "start": 6, "search_policies": [{"1": -1}]}, "a share of -1"),
        ({"moves": "1212121", "values": []}, "unknown field"),
    ],
)
def test_a_bad_game_is_named_and_nothing_is_written(row, cause, tmp_path):
    with pytest.raises(ValueError, match=f"game 1: .*{cause}"):
        inarow.Dataset.write([{"moves": "1212121"}, row], "games", game="connect4")
    assert not (tmp_path / "games").exists()


def test_a_modules_multiply_adds_are_those_of_a_count_by_hand():
    settings = {**SMALL, "selfplay.balance": 1, "rating.games": 0}
    last = inarow.run("connect4", net=Small, generations=1, settings=settings).elo[-1]
    by_hand = 42 * (9 * 32 * 16 + 16) + 16 * 42
    assert last["flops"] == 2 * by_hand * (last["evaluations"] + 3 * last["samples"])


def test_accuracy_has_a_row_for_each_position(tmp_path):
    rows = inarow.accuracy("connect4", "table", by="position", report="page.html")
    assert sum(rows.column("is_error")) == inarow.accuracy("connect4", "table")[0]["errors"]
    assert "The worst positions" in (tmp_path / "page.html").read_text()
