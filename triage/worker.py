"""Work on several skills side by side, and on each skill's findings in turn."""

from collections.abc import Callable, Iterator
from functools import partial

from skillmend_core.errors import AnswerPending, ModelUnavailable, NoModel, SkillmendError
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.models.asker import run_in_threads
from skillmend_core.publisher import AnotherRun
from skillmend_core.targets.target import Target
from triage.attempt import MAX_DAYS, answer_review, work_on
from triage.budget_queue import CALLS_FOR_A_FINDING, BudgetQueue
from triage.context import Desk
from triage.pull_requests.branch import Branch
from triage.pull_requests.sync import Standing
from triage.record import amend
from triage.selection import FULL, NO_BUDGET, Item, has_shrunk, wait
from triage.shards import Shard
from triage.trim.run import NoTrim, trim

_NEVER_TRIMMED = (
    f"A trim was begun on {MAX_DAYS} nights, and never finished. See those runs' errors."
)


def work_side_by_side(desk: Desk, standing: Standing, items: list[Item], shard: Shard) -> None:
    cramped = (case.attempts[-1].skill for case in _awaiting_trim(desk))
    paths = dict.fromkeys([*(item.skill.path for item in items), *standing.branches, *cramped])
    queue = BudgetQueue(desk.askers[0].budget, [item.case for item in items if not item.fault])
    run_in_threads(
        *(
            partial(_tend, standing.branches.get(path) or Branch(desk, path, ""), items, queue)
            for path in paths
            if shard.has(path) and path not in standing.blocked
        )
    )


def _tend(branch: Branch, items: list[Item], queue: BudgetQueue) -> None:
    desk, own = branch.desk, [item for item in items if item.skill.path == branch.path]
    try:
        # The next findings' questions depend on how this one ends, so these two stop the skill.
        with desk.summary.noting(f"The skill {branch.path}"):
            for case, job, calls in _jobs(branch, own):
                with (
                    queue.reserve(case, calls) as granted,
                    desk.summary.noting(f"Finding {case.ref}", unless=(AnswerPending, AnotherRun)),
                ):
                    if granted:
                        job()
                    else:
                        wait(desk, case, NO_BUDGET)
                if any(each.status == "ready" for each in branch.cases):
                    # It was not delivered, so the branch's tip is not the text to judge against.
                    return
    finally:
        queue.release([item.case for item in own])


def _jobs(
    branch: Branch, items: list[Item]
) -> Iterator[tuple[TrackedFinding, Callable[[], None], int]]:
    """Review comments first, then findings, then a trim. Each with the calls that it may need."""
    desk = branch.desk
    for case in [case for case in branch.cases if case.comments and case.is_due]:
        if branch.pull:
            yield case, partial(answer_review, desk, case, branch), CALLS_FOR_A_FINDING
    for item in items:
        if len(branch.pending) >= desk.project.settings.night.fixes_per_pull_request:
            wait(desk, item.case, FULL)
        else:
            calls = 0 if item.fault else CALLS_FOR_A_FINDING
            yield item.case, partial(work_on, desk, item, branch), calls
    cramped = [case for case in _awaiting_trim(desk) if case.attempts[-1].skill == branch.path]
    if cramped and branch.tip is None:
        yield cramped[0], partial(_make_room, desk, branch.path, cramped), CALLS_FOR_A_FINDING


def _awaiting_trim(desk: Desk) -> list[TrackedFinding]:
    return [
        case
        for case in desk.backlog.cases
        if case.status == "no-room"
        and not case.attempts[-1].trim_tried
        and not has_shrunk(case, Target(desk.project.root, case.attempts[-1].skill))
    ]


def _make_room(desk: Desk, path: str, cases: list[TrackedFinding]) -> None:
    try:
        trim(desk, Target(desk.project.root, path))
    except NoTrim as refusal:
        for case in cases:
            amend(desk, case, trim_tried=True, reason=str(refusal))
    except (AnswerPending, NoModel, AnotherRun, ModelUnavailable):
        raise
    except SkillmendError:
        for case in cases:
            days = sorted({*case.attempts[-1].days, desk.today.isoformat()})
            if len(days) < MAX_DAYS:
                amend(desk, case, days=days)
            else:
                amend(desk, case, trim_tried=True, reason=_NEVER_TRIMMED)
        raise
