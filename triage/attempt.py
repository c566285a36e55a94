"""One finding, from its decision to its place in a pull request."""

from collections.abc import Iterator
from contextlib import contextmanager

from skillmend_core.errors import (
    AnswerPending,
    LimitReached,
    ModelUnavailable,
    NoModel,
    SkillmendError,
)
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.publisher import AnotherRun
from triage.context import Desk
from triage.fix.decision import Decision, decide
from triage.fix.mechanical_fix import mend_fault
from triage.fix.model_fix import mend_wording
from triage.fix.outcome import Outcome
from triage.fix.workspace import open_workspace
from triage.pull_requests.branch import Branch
from triage.pull_requests.commits import branch_name
from triage.pull_requests.feedback import drop, read_wish
from triage.pull_requests.publish import deliver
from triage.record import record, record_outcome
from triage.selection import NO_BUDGET, Item, wait

MAX_DAYS = 3


def screen(desk: Desk, item: Item) -> bool:
    """Whether the finding is to be worked on. A rejection ends here, at one call."""
    case, path = item.case, item.skill.path
    if _parks(desk, case, path):
        return False
    if first := _filed_before(desk, case):
        record_outcome(desk, case, path, Outcome("rejected", f"It repeats finding {first.ref}."))
        return False
    if item.fault:
        return True
    with _counting_the_day(desk, case, path):
        try:
            decision = decide(desk.crew_for(case).asker, case, item.skill)
        except LimitReached:
            wait(desk, case, NO_BUDGET)
            return False
    if decision.verdict != "accept":
        record_outcome(desk, case, path, Outcome("rejected", _reason(decision)))
    return decision.verdict == "accept"


def work_on(desk: Desk, item: Item, branch: Branch) -> None:
    case, path, crew = item.case, item.skill.path, desk.crew_for(item.case)
    with (
        _counting_the_day(desk, case, path),
        open_workspace(desk.project, path, branch.tip or desk.project.base) as space,
    ):
        if item.fault:
            outcome = mend_fault(crew, item.fault, space)
        else:
            decision = decide(crew.asker, case, item.skill)
            _begin(desk, case, path, decision.reason)
            outcome = mend_wording(crew, case, space, decision.problem, decision.intent)
    if branch.tip is None:
        retry = f"-try{case.attempt_number}" if case.attempt_number > 1 else ""
        branch.name = branch_name(item.skill.name, f"fix-{case.ref}{retry}")
    _finish(branch, case, outcome)


def answer_review(desk: Desk, case: TrackedFinding, branch: Branch) -> None:
    if _parks(desk, case, branch.path):
        return
    crew = desk.crew_for(case)
    with (
        _counting_the_day(desk, case, branch.path),
        open_workspace(desk.project, branch.path, branch.tip or desk.project.base) as space,
    ):
        wish = read_wish(crew.asker, case, branch, space.before)
        outcome = Outcome("rejected", wish.reason)
        if wish.action == "edit":
            outcome = mend_wording(crew, case, space, wish.request, wish.request)
    drop(branch, wish.drop)
    _finish(branch, case, outcome)


def _finish(branch: Branch, case: TrackedFinding, outcome: Outcome) -> None:
    """The record comes first: from it alone, any later run can make the commit and the rest."""
    record_outcome(
        branch.desk, case, branch.path, outcome, branch=branch.name if outcome.fix else ""
    )
    if case not in branch.cases:
        branch.cases.append(case)
    deliver(branch)


def _filed_before(desk: Desk, case: TrackedFinding) -> TrackedFinding | None:
    """Two machines that file one finding in the same moment do not see each other's issue."""
    if case.attempts or not case.report:
        return None
    same = (
        other
        for other in desk.backlog.cases
        if other.thread.number < case.thread.number
        and other.finding == case.finding
        and other.report
        and other.report.skill == case.report.skill
        and not (other.is_settled or other.merged)
    )
    return next(same, None)


def _parks(desk: Desk, case: TrackedFinding, path: str) -> bool:
    if len({*_days(case), desk.today.isoformat()}) <= MAX_DAYS:
        return False
    reason = f"It was begun on {MAX_DAYS} nights, and never finished. See those runs' errors."
    record_outcome(desk, case, path, Outcome("parked", reason))
    return True


def _begin(desk: Desk, case: TrackedFinding, path: str, reason: str = "") -> None:
    days = sorted({*_days(case), desk.today.isoformat()})
    record_outcome(desk, case, path, Outcome("working", reason), days=days)


@contextmanager
def _counting_the_day(desk: Desk, case: TrackedFinding, path: str) -> Iterator[None]:
    """An error counts towards parking the finding, unless the whole model is down."""
    try:
        yield
    except (AnswerPending, NoModel, AnotherRun):
        raise
    except ModelUnavailable:
        if case.status == "working":
            record(desk, case, "working", days=sorted({*_days(case)} - {desk.today.isoformat()}))
        raise
    except SkillmendError:
        _begin(desk, case, path)
        raise


def _days(case: TrackedFinding) -> list[str]:
    return case.attempts[-1].days if case.status == "working" else []


def _reason(decision: Decision) -> str:
    return f"{decision.verdict.capitalize()}: {decision.reason}"
