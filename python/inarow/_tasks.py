"""Long work goes to another thread, so that the caller's can draw progress and take Ctrl-C."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from inarow._native import Task
from inarow._progress import progress_bar

SECONDS_BETWEEN_LOOKS = 0.2

Outcome = TypeVar("Outcome")


class Errands:
    """Calls that the work leaves to the caller's thread. A tracker's open run belongs to that."""

    def __init__(self) -> None:
        self.waiting: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self.is_closed = False

    def leave(self, errand: Callable[[], Outcome]) -> Future[Outcome]:
        done: Future[Outcome] = Future()
        self.waiting.put((errand, done))
        return done

    def ask(self, errand: Callable[[], Outcome]) -> Outcome:
        done = self.leave(errand)
        while wait([done], SECONDS_BETWEEN_LOOKS).not_done:
            if self.is_closed:
                raise KeyboardInterrupt
        return done.result()

    def do_one(self) -> None:
        """If one comes soon."""
        try:
            errand, done = self.waiting.get(timeout=SECONDS_BETWEEN_LOOKS)
        except queue.Empty:
            return
        try:
            done.set_result(errand())
        except Exception as error:
            done.set_exception(error)


def perform(
    work: Callable[[Task], Outcome],
    threads: int | None,
    progress: bool,
    errands: Errands | None = None,
) -> Outcome:
    errands = errands or Errands()
    task = Task(threads)
    bar = progress_bar(progress)
    outcome: Future[Outcome] = Future()
    # An empty errand ends the wait for one.
    outcome.add_done_callback(lambda _: errands.leave(lambda: None))

    def work_and_report() -> None:
        try:
            outcome.set_result(work(task))
        except BaseException as error:
            outcome.set_exception(error)

    def watch() -> None:
        while not outcome.done():
            errands.do_one()
            bar.show(*task.progress(), task.take_news())

    worker = threading.Thread(target=work_and_report, name="inarow", daemon=True)
    is_finished = False
    try:
        worker.start()
        watch()
        is_finished = outcome.exception() is None
    finally:
        # The work saves what it has, and lets go of its folder. A second Ctrl-C ends this wait.
        task.stop()
        errands.is_closed = True
        if worker.is_alive():
            worker.join()
        bar.show(*task.progress(), task.take_news())
        bar.close(is_finished)
    return outcome.result()
