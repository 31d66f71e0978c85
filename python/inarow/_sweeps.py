"""Comparing nets, losses and settings over seeds, at equal cost."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from inarow import _native
from inarow._engines import Device
from inarow._fingerprints import Fingerprints
from inarow._players import Search
from inarow._settings import PathName, assignments, toml_value
from inarow._tables import Table, read_table
from inarow._targets import OwnTargets
from inarow._tasks import perform

if TYPE_CHECKING:
    from inarow._torch.backend import Loss, NetSource, OptimizerSource


@dataclass(frozen=True)
class Variant:
    """One of the things that a sweep compares. Each field is as in `inarow.run`.

    Give `net` as a class or a function, so that each seed has first weights of its own. A module
    is copied for each run. `optimizer` must be a function from the parameters to an optimiser.
    """

    net: "NetSource | None" = None
    loss: "Loss | None" = None
    optimizer: "OptimizerSource | None" = None
    settings: Mapping[str, Any] | None = None
    player: Search | None = None
    targets: OwnTargets | None = None


@dataclass(frozen=True)
class Sweep:
    """A sweep that has been run and rated. Printing it gives the verdict and the standings."""

    folder: Path
    verdict: str = field(repr=False)
    """One sentence: which variant is ahead, or that none is yet."""
    _standings: str = field(repr=False)

    @property
    def summary(self) -> Table:
        """A row for each variant at each point: the mean over the seeds, with its 95% interval."""
        return read_table(self.folder / "summary.csv")

    @property
    def checkpoints(self) -> Table:
        """A row for each rated checkpoint."""
        return read_table(self.folder / "sweep.csv")

    @property
    def comparisons(self) -> Table:
        """A row for every two variants: the gap in `elo`, from `low` to `high`, and its `los`."""
        return read_table(self.folder / "comparisons.csv")

    def figure(
        self, name: Literal["elo", "trade", "search", "policy_error", "search_error"] = "elo"
    ) -> "Figure":
        """One of the report's charts, which draws itself in a notebook."""
        return Figure((self.folder / f"{name}.svg").read_text(encoding="utf-8"))

    @property
    def report(self) -> Path:
        """The page with the curves and the standings."""
        return self.folder / "report.html"

    def __str__(self) -> str:
        return self._standings.rstrip()

    def _repr_svg_(self) -> str:
        return self.figure()


class Figure(str):
    """The text of an SVG file."""

    def _repr_svg_(self) -> str:
        return str(self)


def sweep(
    game: PathName,
    variants: "Mapping[str, Variant | Mapping[str, Any] | NetSource]",
    *,
    out: PathName,
    budget: float | None = None,
    unit: Literal["seconds", "games", "evaluations", "flops"] | None = None,
    seeds: Iterable[int] | None = None,
    points: int | None = None,
    spacing: Literal["even", "log"] | None = None,
    rating_sims: int | Sequence[int] | None = None,
    rating_ms: int | Sequence[int] | None = None,
    rating_opponents: Sequence[str] | None = None,
    rating_games: int | None = None,
    settings: Mapping[str, Any] | None = None,
    device: Device = None,
    threads: int | None = None,
    progress: bool = True,
) -> Sweep:
    """Runs each variant with each seed at one cost, and rates all their checkpoints together.

    The same call goes on after an interruption, and more variants, seeds or budget add to it.

    Args:
        game: A preset, a game or a TOML file, as in `inarow.run`.
        variants: By name: a `Variant`, a dict of its fields, or just a net.
        out: The sweep's folder.
        budget: For each run. The default is 60.
        unit: What the budget counts. The default is `"seconds"`. It and `"flops"` count training.
        seeds: The default is 1, 2 and 3.
        points: The checkpoints rated in each run, at shares of the budget. The default is 4.
        spacing: Those shares are `"even"` by default. With `"log"` each is twice the one before.
        rating_sims: The simulations a move with which all checkpoints play. The default is 32. Of a
            list, the first gives the verdict.
        rating_ms: The same in milliseconds a move, so that a larger net pays for its size.
        rating_opponents: Further engines to play, each as its text.
        rating_games: The games that each checkpoint starts. The default is 100.
        settings: Settings of a run, for every variant.
        device: As in `inarow.run`.
        threads: The default is one for each core.
        progress: Whether to show a bar.
    """
    from inarow._torch.backend import Backend

    if not isinstance(variants, Mapping) or not variants:
        raise TypeError("variants is a dict from names to variants, such as {'mine': MyNet}")
    own_keys = {
        "base": os.fspath(game),
        "budget": budget,
        "unit": unit,
        "seeds": None if seeds is None else list(seeds),
        "points": points,
        "spacing": spacing,
        "rating": {
            "sims": rating_sims,
            "ms": rating_ms,
            "opponents": rating_opponents,
            "games": rating_games,
        },
    }
    common = assignments(settings)
    plan = [*assignments(own_keys), "", "[common]", *common]
    backends = {}
    with Fingerprints() as scope:
        for name, given in variants.items():
            variant = as_variant(given)
            changes = assignments(variant.settings)
            plan += ["", f"[settings.{toml_value(str(name))}]", *changes]
            played = _native.game_of_run(os.fspath(game), common + changes)
            parts = variant.net, variant.loss, variant.optimizer
            backends[str(name)] = Backend(
                played, *parts, device, scope, False, variant.player, variant.targets
            )
        text = "\n".join(plan) + "\n"
        verdict, standings = perform(
            lambda task: _native.sweep(task, text, backends, out), threads, progress
        )
    return Sweep(Path(out), verdict, standings)


def as_variant(given: "Variant | Mapping[str, Any] | NetSource") -> Variant:
    if isinstance(given, Variant):
        return given
    return Variant(**given) if isinstance(given, Mapping) else Variant(net=given)
