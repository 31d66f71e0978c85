"""Random games a second from Python, against OpenSpiel's. It needs `pip install open_spiel`."""

import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import pyspiel

import inarow

GAMES = {"tictactoe": "tic_tac_toe", "connect4": "connect_four", "gomoku": "mnk(m=15,n=15,k=5)"}


def ours(game: str) -> None:
    position = inarow.Position(game)
    while not position.result:
        position.play(random.choice(position.legal_moves()))


def theirs(game: Any) -> None:
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(random.choice(state.legal_actions()))


def rate(play: Callable[[], None]) -> float:
    started, games = time.perf_counter(), 0
    while time.perf_counter() - started < 0.5:
        play()
        games += 1
    return games / (time.perf_counter() - started)


if __name__ == "__main__":
    for our_name, their_name in GAMES.items():
        both = [partial(ours, our_name), partial(theirs, pyspiel.load_game(their_name))]
        rounds = [[rate(play) for play in both] for _ in range(5)]
        own, other = map(statistics.median, zip(*rounds, strict=True))
        print(f"{our_name}: {own:,.0f}/s against {other:,.0f}/s, {own / other:.2f} times")
