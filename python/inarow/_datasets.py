"""Games on disk, and self-play that makes them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from inarow import _native
from inarow._batches import Batches
from inarow._engines import Engine, Player, engine_for, perform_with
from inarow._native import Position
from inarow._settings import PathName, assignments


class Dataset:
    """The games under some paths. Each is a shard, or a folder with shards, such as a run's."""

    def __init__(self, path: PathName, *more: PathName) -> None:
        self.paths = [Path(each) for each in (path, *more)]
        self._shards = _native.Shards(self.paths)
        self.game = self._shards.game

    @classmethod
    def write(
        cls,
        games: Iterable[Mapping[str, Any] | Position],
        out: PathName,
        *,
        game: str | None = None,
    ) -> "Dataset":
        """Makes a dataset in the new folder `out`, whole or not at all.

        Args:
            games: Finished `Position`s, or rows as `games()` gives them, in a DataFrame too. A row
                needs only `moves`, and a `result` if the board has not ended the game. A move
                without a policy is its own. Name a `labeller` if training should take the values
                as they are, and not mostly the result.
            out: The dataset's folder.
            game: For rows that do not name theirs.
        """
        if hasattr(games, "to_dict"):
            games = games.to_dict("records")
        _native.write_games((as_row(each, game) for each in games), out)
        return cls(out)

    def info(self) -> dict[str, Any]:
        """Counts of games, positions, lengths, results and openings. It reads every game."""
        return self._shards.info()

    def games(self) -> Iterator[dict[str, Any]]:
        """A row for each game. `pandas.DataFrame(dataset.games())` takes them.

        The first `start` moves were not searched. For each later one, `search_values` has the
        value for the side to move, `search_draws` the chance of a draw, and `search_policies` the
        probability of each move.
        """
        for shard in self._shards.files:
            yield from self._shards.games_in(shard)

    def batches(
        self,
        size: int = 256,
        *,
        seed: int = 0,
        augment: bool = True,
        value_mix: float | None = None,
        memory_mb: int | None = None,
    ) -> Batches:
        """Every position once, shuffled, in batches of which the last may be smaller.

        Args:
            size: Positions in a batch.
            seed: Decides the order and the symmetries. Give each epoch its own.
            augment: Whether each position is mirrored or turned at random.
            value_mix: The share of the search's value in the value target at each move, as in a
                run. With 0 the target is the game's result. The default is 0.07, and 1 in games
                that have been labelled again.
            memory_mb: Shards are read in a random order, and this many megabytes of positions are
                shuffled together. The default is 16.
        """
        settings = assignments(
            {
                "size": size,
                "seed": seed,
                "augment": augment,
                "value_mix": value_mix,
                "relabelled_mix": value_mix,
                "memory_mb": memory_mb,
            }
        )
        # Wrong settings are refused here, and not at the first batch.
        self._shards.batches(settings, [0, 1], [0, 1])
        return Batches([path.absolute() for path in self.paths], settings, None)

    def __reduce__(self) -> tuple[type, tuple[Path, ...]]:
        return Dataset, tuple(self.paths)

    def __repr__(self) -> str:
        return f"Dataset({', '.join(repr(str(path)) for path in self.paths)})"


Data: TypeAlias = Dataset | PathName | Iterable[PathName]


def dataset_of(data: Data) -> Dataset:
    if isinstance(data, Dataset):
        return data
    return Dataset(data) if isinstance(data, str | os.PathLike) else Dataset(*data)


def as_row(given: Mapping[str, Any] | Position, game: str | None) -> dict[str, Any]:
    row: dict[str, Any]
    if isinstance(given, Position):
        row = {"game": given.game, "moves": given.moves}
        if Position(given.game, given.moves) != given:
            raise ValueError("a dataset needs games from the empty board")
    elif isinstance(given, Mapping):
        row = {"game": game, **given}
    else:
        raise TypeError(f"a game is a Position or a dict with its moves, and not {given!r}")
    if game is not None and Position(row["game"]).game != Position(game).game:
        raise ValueError(f"a game of {row['game']} is among those of {game}")
    if isinstance(row.get("moves"), list | tuple):
        row["moves"] = " ".join(row["moves"])
    return row


def relabel(
    data: Data,
    engine: "Engine | Player",
    *,
    out: PathName,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Dataset:
    """Copies games, with an engine's policies and values. The same call goes on, or adds games.

    Args:
        data: A `Dataset`, or its paths.
        engine: An `Engine`, or what one is made from, such as `"net:sims=800"` or `"perfect"`.
        out: The new dataset's folder.
        seed: Decides the engine's random choices. The default is 0.
        threads: The default is one for each core.
        progress: Whether to show a bar.
    """
    dataset = dataset_of(data)
    player = engine_for(dataset.game, engine)
    perform_with(
        [player],
        lambda task: _native.relabel(task, dataset.paths, player._player, seed, out),
        threads,
        progress,
    )
    return Dataset(out)


def selfplay(
    game: str,
    engine: "Engine | Player",
    *,
    games: int,
    out: PathName,
    seed: int | None = None,
    random_plies: int | tuple[int, int] | None = None,
    balance: int | None = None,
    openings: PathName | None = None,
    temperature: float | None = None,
    temperature_plies: int | None = None,
    batch: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Dataset:
    """Has an engine play itself. The same call finishes a dataset that was interrupted.

    What is left out is as the folder records it. Games that would mostly repeat are refused.

    Args:
        game: Such as `"connect4"`.
        engine: An `Engine`, or what one is made from, such as `"net:search=gumbel,noise=1"`.
        games: How many the dataset should hold. A larger number later adds to it.
        out: The dataset's folder.
        seed: The same seed gives the same games. The default is 0.
        random_plies: The number of random stones to start from, or the least and the most. By
            default there are enough that the games differ.
        balance: Tries this many random starts, and keeps the one that the engine finds most even.
        openings: A list of openings, to start from in turn in place of random stones.
        temperature: Draws each move from the search policy to the power 1 / this. 0 plays the best.
        temperature_plies: For how many moves after the start the temperature holds.
        batch: For a net from Python, the games in flight on each thread.
        threads: The default is one for each core.
        progress: Whether to show a bar.
    """
    player = engine_for(game, engine)
    options = {
        "games": games,
        "out": out,
        "seed": seed,
        "random_plies": (random_plies,) * 2 if isinstance(random_plies, int) else random_plies,
        "balance": balance,
        "openings": openings,
        "temperature": temperature,
        "temperature_plies": temperature_plies,
        "batch": batch,
        "usual_batch": player._selfplay_batch,
    }
    perform_with(
        [player], lambda task: _native.selfplay(task, player._player, options), threads, progress
    )
    return Dataset(out)
