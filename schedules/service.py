"""Call a job at crontab's times, for as long as this process lives."""

from collections.abc import Callable
from datetime import UTC, datetime
from threading import Event
from typing import NoReturn

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from schedules.cron import Times

WAKE_SECONDS = 30.0


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, times: Times) -> None:
        self._times = times

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        return next(self._times.after(previous or now), None)


def serve(times: Times, job: Callable[[], object], last: datetime | None = None) -> NoReturn:
    """If times were missed since `last`, in sleep or during a long job, it runs once for all."""
    due = Event()
    scheduler = BackgroundScheduler(timezone=UTC)
    scheduler.add_job(
        due.set,
        _Trigger(times),
        next_run_time=next(times.after(last or datetime.now(UTC))),
        misfire_grace_time=None,
        coalesce=True,
    )
    scheduler.start()
    try:
        while True:
            # The job runs in this thread, where a signal can end it.
            if due.wait(WAKE_SECONDS):
                due.clear()
                job()
            # The scheduler's timer stands still while the machine sleeps.
            scheduler.wakeup()
    finally:
        scheduler.shutdown(wait=False)
