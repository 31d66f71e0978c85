"""Progress bars, for a notebook and for a terminal."""

import html
import shutil
import sys


class Silent:
    def show(self, share: float, doing: str, news: list[str]) -> None:
        """`share` of the work is done, and `news` are lines that have not been shown."""

    def close(self, is_finished: bool) -> None:
        pass


class TerminalBar(Silent):
    """The news go to standard error, and so does a bar if that is a terminal."""

    WIDTH = 30

    def __init__(self) -> None:
        self.is_drawn = False

    def show(self, share: float, doing: str, news: list[str]) -> None:
        self.close(False)
        for line in news:
            print(line, file=sys.stderr, flush=True)
        if doing and sys.stderr.isatty():
            bar = ("#" * round(share * self.WIDTH)).ljust(self.WIDTH, "-")
            line = f"[{bar}] {share:4.0%} {doing}"[: shutil.get_terminal_size().columns - 1]
            print(line, end="", file=sys.stderr, flush=True)
            self.is_drawn = True

    def close(self, is_finished: bool) -> None:
        if self.is_drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self.is_drawn = False


class NotebookBar(Silent):
    """A bar with the latest news beneath it. It is plain HTML, and so needs no widgets."""

    def __init__(self) -> None:
        from IPython.display import DisplayHandle

        self.handle = DisplayHandle()
        self.share = 0.0
        self.latest = ""
        self.drawn = ""

    def show(self, share: float, doing: str, news: list[str]) -> None:
        self.share = share
        self.latest = news[-1] if news else self.latest
        page = (
            f'<progress value="{share:.2f}"></progress> {share:.0%} {html.escape(doing)}'
            f'<pre style="white-space: pre-wrap">{html.escape(self.latest)}</pre>'
        )
        if page != self.drawn:
            draw = self.handle.update if self.drawn else self.handle.display
            draw({"text/html": page, "text/plain": self.latest}, raw=True)
            self.drawn = page

    def close(self, is_finished: bool) -> None:
        if is_finished:
            self.show(1.0, "done", [])
        else:
            self.show(self.share, "stopped", [])


def progress_bar(is_wanted: bool) -> Silent:
    if not is_wanted:
        return Silent()
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return NotebookBar() if hasattr(shell, "kernel") else TerminalBar()
