"""A finding is begun only if the budget can finish it. The most frequent go first."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Condition

from skillmend_core.issues.state import TrackedFinding
from skillmend_core.models.budget import Budget

AT_ONCE = 4
# With room for revisions.
CALLS_FOR_A_FINDING = 60
# Early calls overstate the average cost, so fewer are reserved for the first finding.
CALLS_FOR_THE_FIRST = 30
NO_BUDGET = "another night or higher [night] limits: too few calls, dollars or minutes are left"


@dataclass
class BudgetQueue:
    budget: Budget
    # The findings that need a model and are not yet begun, in order of work.
    queue: list[TrackedFinding]
    _running: int = 0
    _begun: bool = False
    _changed: Condition = field(default_factory=Condition)

    @contextmanager
    def reserve(self, tracked: TrackedFinding, calls: int) -> Iterator[bool]:
        """Wait until it fits beside those under way and those ahead, or until there are none."""

        def others() -> int:
            return self._running + (self.queue.index(tracked) if tracked in self.queue else 0)

        def fits() -> bool:
            if not (self._begun or others()):
                return self.budget.can_afford(min(calls, CALLS_FOR_THE_FIRST))
            return self.budget.can_afford(calls * (others() + 1))

        with self._changed:
            while not (granted := self._running < AT_ONCE and fits()) and others():
                self._changed.wait()
            self._running += 1
            self._begun |= granted and calls > 0
            self.release([tracked])
        try:
            yield granted
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def release(self, findings: list[TrackedFinding]) -> None:
        """These no longer wait for their turn."""
        with self._changed:
            self.queue = [tracked for tracked in self.queue if tracked not in findings]
            self._changed.notify_all()
