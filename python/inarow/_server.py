"""The page for playing, and for following a run."""

import html
from collections.abc import Iterable
from typing import Self

from inarow import _native
from inarow._settings import PathName


class Server:
    """A server that works in the background until `stop`, or the end of its `with` block."""

    def __init__(self, server: _native.Server) -> None:
        self._server = server
        self.url = server.url

    def stop(self) -> None:
        """Ends its searches, and frees its port."""
        self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Server at {self.url}>"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return f'Serving <a href="{url}" target="_blank">{url}</a>'


def serve(
    run: PathName | None = None,
    *,
    game: str | None = None,
    engines: Iterable[str] = (),
    port: int = 0,
) -> Server:
    """Serves the page of `inarow serve` to this machine, and returns at once.

    Args:
        run: The folder of a run that has begun, whose curves the page follows as it learns.
        game: The game that the page opens with.
        engines: Engines to offer besides the built-in ones, such as `"net:model=FILE,name=mine"`.
        port: The default is any free one.
    """
    return Server(_native.Server(run, game, list(engines), port))
