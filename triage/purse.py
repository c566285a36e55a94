"""No finding is begun without the budget to finish it, and the most frequent have first call."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Condition

from skillmend_core.case import Case
from skillmend_core.models.asker import Budget

AT_ONCE = 4
CALLS_FOR_A_FINDING = 60


@dataclass
class Purse:
    budget: Budget
    # The findings that need a model and are not yet begun, in order of work.
    queue: list[Case]
    _running: int = 0
    _changed: Condition = field(default_factory=Condition)

    @contextmanager
    def reserve(self, case: Case, calls: int) -> Iterator[bool]:
        """Wait until it fits beside those under way and those ahead, or until there are none."""

        def others() -> int:
            return self._running + (self.queue.index(case) if case in self.queue else 0)

        def fits() -> bool:
            return self.budget.can_afford(calls * (others() + 1))

        with self._changed:
            while not (granted := self._running < AT_ONCE and fits()) and others():
                self._changed.wait()
            self._running += 1
            self.release([case])
        try:
            yield granted
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def release(self, cases: list[Case]) -> None:
        """These no longer wait for their turn."""
        with self._changed:
            self.queue = [case for case in self.queue if case not in cases]
            self._changed.notify_all()
