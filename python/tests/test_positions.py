import copy
import doctest
import pickle
import random
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import inarow
from inarow import Position


def count_games(position):
    if position.result:
        return 1
    games = 0
    for move in position.legal_moves():
        games += count_games(position.play(move))
        assert position.undo() == move
    return games


def test_tic_tac_toe_has_its_known_number_of_games():
    assert count_games(Position("tictactoe")) == 255_168


@pytest.mark.parametrize("game", ["connect4", "renju", "mnk:width=11,height=4,k=3,gravity=true"])
def test_every_view_of_a_position_agrees(game):
    choices = random.Random(1)
    position = Position(game)
    while not position.result:
        planes, own = position.planes(), 1 - 2 * position.to_move
        assert planes.shape == (len(inarow.PLANES), position.height, position.width)
        np.testing.assert_array_equal(planes[1] - planes[2], own * position.board())
        cells = np.flatnonzero(position.legal_mask())
        assert sorted(map(position.cell_of, position.legal_moves())) == list(cells)
        assert sorted(map(position.move_at, cells)) == sorted(position.legal_moves())
        for twin in [Position(game, position.moves), pickle.loads(pickle.dumps(position))]:
            assert twin == position and twin.key == position.key
        before = copy.copy(position)
        position.play(choices.choice(position.legal_moves()))
        assert before != position
    assert position.legal_moves() == []
    assert position.winner == {"1-0": 0, "0-1": 1, "1/2-1/2": None}[position.result]


def test_a_position_draws_itself():
    shapes = [ElementTree.fromstring(Position("gomoku", m)._repr_svg_()) for m in ["h8", "h8i9"]]
    assert len(list(shapes[1].iter())) > len(list(shapes[0].iter()))


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: Position("conect4"), ValueError, "connect4"),
        (lambda: Position("connect4", "4458"), ValueError, "move 4"),
        (lambda: Position("connect4", 4453), TypeError, "a move is text"),
        (lambda: Position("connect4").play(3), TypeError, "a move is text"),
        (lambda: Position("gomoku", "h8").play("h8"), ValueError, "taken"),
        (lambda: Position("gomoku").undo(), ValueError, "no move"),
        (lambda: Position("gomoku").move_at(225), ValueError, "224"),
    ],
)
def test_mistakes_are_explained(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


def test_the_front_page_runs_and_every_name_is_documented():
    assert doctest.testmod(inarow) == (0, 3)
    for name in set(inarow.__all__) - {"PLANES"}:
        thing = getattr(inarow, name)
        members = vars(thing).items() if isinstance(thing, type) else []
        public = [each for key, each in members if key[0] != "_" and hasattr(each, "__get__")]
        assert thing.__doc__ and all(each.__doc__ for each in public), name


def test_only_training_needs_pytorch():
    code = """
import sys
sys.modules["torch"] = None
import inarow
next(iter(inarow.selfplay("connect4", "table", games=2, out="games").batches()))
inarow.tournament("connect4", ["table", lambda p: p.legal_moves()[0]], games=2, out="match")
inarow.run("connect4")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.endswith("need PyTorch: pip install torch\n")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("game", ["tictactoe", "connect4", "renju"])
def test_the_environment_passes_pettingzoos_tests(game):
    from pettingzoo.test import api_test, seed_test

    api_test(inarow.env(game), num_cycles=300)
    seed_test(lambda: inarow.env(game))


def test_the_environment_rewards_a_win_and_punishes_an_illegal_action():
    env = inarow.env("connect4", render_mode="ansi")
    for actions, first_reward in [([3, 2, 3, 2, 3, 2, 3], 1), ([0] * 7, -1)]:
        env.reset()
        for action in actions:
            env.step(action)
        assert env.rewards == {"player_0": first_reward, "player_1": -first_reward}
        assert all(env.terminations.values()) and "X" in env.render()


def test_a_diagram_is_set_up_by_stones():
    diagram = inarow.Position("renju", black="a1", white=["h8", "i8", "j8"], to_move="white")
    assert (diagram.moves, diagram.to_move, diagram.board().sum()) == ([], 1, -2)
    assert inarow.Engine("net", "renju").analyze(diagram).proof == "win in 3"
    assert pickle.loads(pickle.dumps(diagram.play("k8"))) == diagram
    assert inarow.Position("gomoku", black="h8", to_move=0) != inarow.Position("gomoku", "h8")
    with pytest.raises(ValueError, match="h8 is given twice"):
        inarow.Position("gomoku", black="h8", white="h8")
