"""No finding is begun without the budget to finish it, and the most frequent have first call."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Condition

from skillmend_core.issues.state import TrackedFinding
from skillmend_core.models.asker import Budget

AT_ONCE = 4
# With room for revisions.
CALLS_FOR_A_FINDING = 60
# The first calls of a night are its slowest and dearest. Judged by them with that much room, even
# its first finding might never fit.
CALLS_FOR_THE_FIRST = 30


@dataclass
class BudgetQueue:
    budget: Budget
    # The findings that need a model and are not yet begun, in order of work.
    queue: list[TrackedFinding]
    _running: int = 0
    _begun: bool = False
    _changed: Condition = field(default_factory=Condition)

    @contextmanager
    def reserve(self, case: TrackedFinding, calls: int) -> Iterator[bool]:
        """Wait until it fits beside those under way and those ahead, or until there are none."""

        def others() -> int:
            return self._running + (self.queue.index(case) if case in self.queue else 0)

        def fits() -> bool:
            if not (self._begun or others()):
                return self.budget.can_afford(min(calls, CALLS_FOR_THE_FIRST))
            return self.budget.can_afford(calls * (others() + 1))

        with self._changed:
            while not (granted := self._running < AT_ONCE and fits()) and others():
                self._changed.wait()
            self._running += 1
            self._begun |= granted and calls > 0
            self.release([case])
        try:
            yield granted
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def release(self, cases: list[TrackedFinding]) -> None:
        """These no longer wait for their turn."""
        with self._changed:
            self.queue = [case for case in self.queue if case not in cases]
            self._changed.notify_all()
