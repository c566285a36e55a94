"""Jobs that mostly wait, run side by side in threads."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

from skillmend_core.errors import AnswerPending, LimitReached, NoModel, SkillmendError

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_in_threads(*jobs: Callable[[], Result]) -> list[Result]:
    """Finish every job, then return the results in order or raise the most serious failure."""
    futures = [_start(job) for job in jobs]
    failures = [failure for future in futures if (failure := future.exception()) is not None]
    if failures:
        raise max(failures, key=_severity)
    return [future.result() for future in futures]


def run_both(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    """`run_in_threads`, for two jobs whose results differ in type."""
    one, other = _start(first), _start(second)
    run_in_threads(one.result, other.result)
    return one.result(), other.result()


def _start(job: Callable[[], Result]) -> Future[Result]:
    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as failure:  # noqa: BLE001 (raised again in the caller's thread)
            future.set_exception(failure)

    # An executor's threads would hold up Ctrl-C until the last call had ended.
    Thread(target=work, daemon=True).start()
    return future


def _severity(failure: BaseException) -> int:
    mildest_first = (NoModel, AnswerPending, LimitReached, SkillmendError, BaseException)
    return next(rank for rank, kind in enumerate(mildest_first) if isinstance(failure, kind))
