"""The way to the PettingZoo environment, which is imported only when it is asked for."""

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from inarow._pettingzoo import Environment


def env(game: str, render_mode: Literal["ansi", "human"] | None = None) -> "Environment":
    """The game as a PettingZoo environment, in which `player_0` and `player_1` take turns.

    An action is a column from 0 under gravity, and else a cell's index, `row * width + column`. An
    observation is a dict. Its `observation` is int8 `[height, width, 2]`, with the agent's stones
    and the opponent's, and its `action_mask` marks the legal actions. A win gives 1 and a loss -1.
    An illegal action loses the game.

    Args:
        game: Such as `"connect4"`.
        render_mode: With `"ansi"`, `render` returns the board. With `"human"`, each move prints it.
    """
    try:
        from inarow._pettingzoo import Environment
    except ModuleNotFoundError as missing:
        raise ImportError("inarow.env needs PettingZoo: pip install pettingzoo") from missing
    return Environment(game, render_mode)
