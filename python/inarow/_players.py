"""Players written in Python, and the net that they may search with."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from inarow._native import Net, Position


@dataclass(frozen=True)
class Move:
    """A player's move with what its search found, for a net to learn from."""

    move: str
    policy: Mapping[str, float] | None = None
    """A share, or a count of visits, for each move. Without it, the move is its own policy."""
    value: float | None = None
    """From -1 for a loss to 1 for a win, for the side that makes the move."""
    draw: float | None = None
    """The chance of a draw."""


class HasMove(Protocol):
    def move(self, position: Position, /) -> str | Move: ...


OwnPlayer: TypeAlias = HasMove | Callable[[Position], str | Move]


class Evaluate:
    """A net, as a function for a search of your own.

    Attributes:
        rng: For the search's random choices. In a run, each game has its own, which repeats.
    """

    def __init__(self, net: Net, seed: int, engine: object = None) -> None:
        self._net = net
        # It tells one net from another in the fingerprint of a player.
        self._engine = engine
        self.rng = np.random.default_rng(seed)

    def __call__(self, positions: Iterable[Position]) -> tuple[list[dict[str, float]], list[float]]:
        """For each unfinished position, every legal move's probability, and the mover's value."""
        if isinstance(positions, Position):
            raise TypeError("evaluate takes a list of positions, as in evaluate([position])")
        return self._net.evaluate(list(positions))


Search: TypeAlias = Callable[[Evaluate], OwnPlayer]


class Mover:
    """An object with a `move` method, or a bare function, with both methods of a player."""

    def __init__(self, player: Any) -> None:
        self.player = player
        if isinstance(player, type) or not callable(getattr(player, "move", player)):
            raise TypeError(
                "an engine is text such as 'net:sims=400', a torch.nn.Module, a function from a "
                f"position to a move, or an object with such a method `move`; not {player!r}"
            )

    def new_game(self) -> None:
        if hasattr(self.player, "new_game"):
            self.player.new_game()

    def move(self, position: Position) -> Move:
        answer = getattr(self.player, "move", self.player)(position)
        if not isinstance(answer, Move):
            return Move(answer)
        if answer.policy is None:
            return answer
        policy = answer.policy
        if not (isinstance(policy, Mapping) and all(isinstance(move, str) for move in policy)):
            raise TypeError(f"a policy is a dict such as {{'4': 0.8, '3': 0.2}}, not {policy!r}")
        return Move(answer.move, dict(policy), answer.value, answer.draw)


def mover_of_a_game(search: Search, net: Net, seed: int) -> Mover:
    mover = Mover(search(Evaluate(net, seed)))
    mover.new_game()
    return mover
