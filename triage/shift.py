"""Work on several skills side by side, and on each skill's findings in turn."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from threading import Condition

from skillmend_core.case import Case
from skillmend_core.errors import AnswerPending
from skillmend_core.models.asker import Budget, side_by_side
from skillmend_core.skill import Skill
from triage.agenda import FULL, Item, wait
from triage.branch import Branch
from triage.desk import Desk
from triage.follow import Standing
from triage.record import amend
from triage.shards import CALLS_FOR_A_FINDING, Shard
from triage.trim.run import NoTrim, trim
from triage.work import answer_review, work_on

AT_ONCE = 4


@dataclass
class Purse:
    """No finding is begun without the budget to finish it, beside those that are under way."""

    budget: Budget
    _running: int = 0
    _changed: Condition = field(default_factory=Condition)

    @contextmanager
    def reserve(self, calls: int) -> Iterator[bool]:
        def fits() -> bool:
            return self.budget.can_afford(calls * (self._running + 1))

        with self._changed:
            self._changed.wait_for(
                lambda: not self._running or (self._running < AT_ONCE and fits())
            )
            granted = fits()
            self._running += 1
        try:
            yield granted
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()


def work_side_by_side(desk: Desk, standing: Standing, items: list[Item], shard: Shard) -> None:
    cramped = (c.attempts[-1].skill for c in desk.docket.cases if _awaits_trim(c))
    paths = dict.fromkeys([*(item.skill.path for item in items), *standing.branches, *cramped])
    purse = Purse(desk.askers[0].budget)
    side_by_side(
        *(
            partial(_tend, standing.branches.get(path) or Branch(desk, path, ""), items, purse)
            for path in paths
            if shard.has(path) and path not in standing.blocked
        )
    )


def _tend(branch: Branch, items: list[Item], purse: Purse) -> None:
    desk = branch.desk
    for case, job, calls in _jobs(branch, items):
        with purse.reserve(calls) as granted, desk.summary.noting(f"Finding {case.ref}"):
            if not granted:
                wait(
                    desk, case, "another night: tonight's calls, spend or time would not finish it"
                )
                continue
            try:
                job()
            except AnswerPending:
                # The next findings' questions depend on how this one ends.
                desk.summary.answers_pending = True
                return
        if any(each.status == "ready" for each in branch.cases):
            # A fix could not be delivered, so the branch's tip is not the text to judge against.
            return


def _jobs(branch: Branch, items: list[Item]) -> Iterator[tuple[Case, Callable[[], None], int]]:
    """Review comments first, then findings, then a trim. Each with the calls that it may need."""
    desk = branch.desk
    for case in [case for case in branch.cases if case.comments and case.is_due]:
        if branch.pull:
            yield case, partial(answer_review, desk, case, branch), CALLS_FOR_A_FINDING
    for item in (item for item in items if item.skill.path == branch.path):
        if len(branch.pending) >= desk.project.settings.night.fixes_per_pull_request:
            wait(desk, item.case, FULL)
        else:
            calls = 0 if item.fault else CALLS_FOR_A_FINDING
            yield item.case, partial(work_on, desk, item, branch), calls
    cramped = [
        c for c in desk.docket.cases if _awaits_trim(c) and c.attempts[-1].skill == branch.path
    ]
    if cramped and branch.tip is None:
        yield cramped[0], partial(_make_room, desk, branch.path, cramped), CALLS_FOR_A_FINDING


def _awaits_trim(case: Case) -> bool:
    return case.status == "no-room" and not case.attempts[-1].trim_tried


def _make_room(desk: Desk, path: str, cases: list[Case]) -> None:
    try:
        trim(desk, Skill(desk.project.root, path))
    except NoTrim as refusal:
        for case in cases:
            amend(desk, case, trim_tried=True, reason=str(refusal))
