"""Measuring engines: against each other, and against solved positions."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from inarow import _native
from inarow._engines import Engine, Player, engine_for, perform_with
from inarow._settings import PathName, assignments, call_text
from inarow._tables import Table, parse_table, read_table
from inarow._tasks import perform

logger = logging.getLogger("inarow")


@dataclass(frozen=True)
class Tournament:
    """A tournament that has been played. Printing it gives the standings."""

    folder: Path
    ratings: Table = field(repr=False)
    """A row for each engine, best first: `name`, `elo`, and its 95% interval `low` to `high`."""
    sprt: dict[str, Any] | None = field(repr=False)
    """The state of the test, if there was one."""
    warnings: list[str] = field(repr=False)
    """What a reader must know before quoting the figures."""
    _standings: str = field(repr=False)

    @property
    def games(self) -> Table:
        """A row for each game."""
        return read_table(self.folder / "games.csv")

    @property
    def report(self) -> Path:
        """The page with the standings and the games."""
        return self.folder / "report.html"

    def __str__(self) -> str:
        return self._standings.rstrip()

    def _repr_html_(self) -> str | None:
        return self.ratings._repr_html_()


def tournament(
    game: str,
    engines: "Sequence[Engine | Player]",
    *,
    out: PathName,
    games: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool = True,
    **settings: object,
) -> Tournament:
    """Plays every engine against every other, and rates them.

    The same call goes on after an interruption, and more engines or games add to the folder.

    Args:
        game: Such as `"connect4"`.
        engines: Each is an `Engine`, or what one is made from.
        out: The tournament's folder.
        games: For each pairing: an even number, as each opening is played with both colours. The
            default is 100.
        seed: Without clocks, the same seed gives the same games.
        threads: The default is one for each core.
        progress: Whether to show a bar.
        settings: Any other key of a tournament's file, such as `gauntlet=True`, `move_ms=100`,
            `openings="mine.txt"`, `opening_rule="swap2"`, `anchor="table"` or `sprt=(0, 10)`.
    """
    if isinstance(engines, str):
        raise TypeError(f"engines is a list, such as [{engines!r}, 'table']")
    if games == 0:
        raise ValueError("games must be at least 2")
    field = [engine_for(game, engine) for engine in engines]
    players = [engine._player for engine in field]
    settings = {"games": games, "seed": seed, **settings}
    names = [engine.name for engine in field]
    call = call_text("tournament", game, names, out=os.fspath(out), **settings)
    lines = assignments({"game": game, **settings})
    played = perform_with(
        field, lambda task: _native.tournament(task, players, lines, out, call), threads, progress
    )
    for warning in played["warnings"]:
        logger.warning(warning)
    ratings = parse_table(played["ratings"])
    return Tournament(Path(out), ratings, played["sprt"], played["warnings"], played["text"])


def rate(
    games: PathName | Iterable[PathName] | Iterable[Sequence[str]],
    *,
    game: str | None = None,
    anchor: str | Mapping[str, float] | None = None,
    advantage: bool = True,
) -> Table:
    """Fits Elo ratings with 95% intervals, in the columns of `Tournament.ratings`.

    Args:
        games: A file or folder as `inarow rate` reads them, or a list of such. Or else a list of
            independent games, each as `(first, second, result)` with a result such as `"1-0"`.
        game: The game, for records that do not name their rule.
        anchor: The player at 0, or the known Elo of any number of players. The default is `table`,
            or else the first player.
        advantage: Whether to fit an advantage for moving first.
    """
    given: list[Any] = [games] if isinstance(games, str | os.PathLike) else list(games)
    are_paths = all(isinstance(item, str | os.PathLike) for item in given)
    files, rows = (given, []) if are_paths else ([], games_in(given))
    if game is not None and not files:
        raise ValueError("game is for records, and does nothing for a list of results")
    anchors = {anchor: 0.0} if isinstance(anchor, str) else anchor or {}
    table, warnings = perform(
        lambda task: _native.rate(task, files, game, rows, list(anchors.items()), advantage),
        None,
        False,
    )
    for warning in warnings:
        logger.warning(warning)
    return parse_table(table)


def games_in(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    games = []
    for number, row in enumerate(rows):
        if isinstance(row, str | Mapping) or len(row) != 3:
            raise ValueError(
                f"row {number} is {row!r}, and should be (first, second, result). To rate a "
                "tournament, give its folder, so that its games count in their pairs"
            )
        games.append([str(cell) for cell in row])
    return games


def accuracy(
    game: str,
    engine: "Engine | Player" = "net",
    files: PathName | Iterable[PathName] = (),
    *,
    by: Literal["file", "ply", "position"] = "file",
    report: PathName | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = True,
) -> Table:
    """How often an engine throws away a win or a draw.

    There is a row for each file, with `positions`, `errors` and `error_percent`, and a last one
    with the mean of the files' rates.

    Args:
        game: Such as `"connect4"`.
        engine: An `Engine`, or what one is made from.
        files: Solved positions, or any positions. At five in a row, those with a forced win count.
            The default is the shipped set of Connect Four or Gomoku, or every position of a
            game of up to 12 cells.
        by: `"ply"` gives a row for each number of stones instead, and `"position"` one for each
            position, with `moves`, `move`, `is_error`, `value` and the true `result`.
        report: Where to write a page with the value's calibration and the worst positions.
        seed: Decides the engine's random choices.
        threads: The default is one for each core.
        progress: Whether to show a bar.
    """
    if by not in ("file", "ply", "position"):
        raise ValueError(f"by is 'file', 'ply' or 'position', and not {by!r}")
    if report is not None and Path(report).exists():
        raise FileExistsError(f"{os.fspath(report)} exists already; choose a new name")
    player = engine_for(game, engine)
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    by_file, by_ply, rows, page = perform_with(
        [player],
        lambda task: _native.accuracy(task, player._player, paths, seed),
        threads,
        progress,
    )
    if report is not None:
        _native.publish(report, page.encode())
    return parse_table({"file": by_file, "ply": by_ply, "position": rows}[by])
