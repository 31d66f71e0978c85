"""Long work goes to another thread, so that the caller's can draw progress and take Ctrl-C."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from inarow._native import Task
from inarow._progress import progress_bar

SECONDS_BETWEEN_LOOKS = 0.2

Outcome = TypeVar("Outcome")


def perform(work: Callable[[Task], Outcome], threads: int | None, progress: bool) -> Outcome:
    task = Task(threads)
    bar = progress_bar(progress)
    outcome: Future[Outcome] = Future()

    def work_and_report() -> None:
        try:
            outcome.set_result(work(task))
        except BaseException as error:
            outcome.set_exception(error)

    def watch() -> None:
        while not outcome.done():
            wait([outcome], SECONDS_BETWEEN_LOOKS)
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
        if worker.is_alive():
            worker.join()
        bar.show(*task.progress(), task.take_news())
        bar.close(is_finished)
    return outcome.result()
