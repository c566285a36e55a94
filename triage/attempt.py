"""One attempt at a finding, from its decision to its place in a pull request."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from gates.suite import Gates
from skillmend_core.errors import (
    AnswerPending,
    LimitReached,
    ModelUnavailable,
    NoModel,
    SkillmendError,
)
from skillmend_core.issues.markers import Fix
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.models.asker import Asker
from skillmend_core.project import Project
from skillmend_core.publisher import AnotherRun
from skillmend_core.system.parallel import run_in_threads
from triage.budget_queue import NO_BUDGET
from triage.due_work import MechanicalFix, ModelFix, RequestedChange, Trim, Work, due_trims
from triage.fix.decision import decide
from triage.fix.mechanical_fix import fix_fault
from triage.fix.model_fix import fix_wording
from triage.fix.result import NoFix
from triage.issues import amend, record, record_result, wait
from triage.pull_requests.branch import Branch
from triage.pull_requests.commits import branch_name
from triage.pull_requests.feedback import obey_request
from triage.pull_requests.publish import publish
from triage.trim.run import NoTrim, trim
from triage.workspace import Workspace, open_workspace

MAX_DAYS = 3
_STUCK = f"was begun on {MAX_DAYS} nights, and never finished. See those runs' errors."
# No model has a part in the reasons for these, so none needs to read them.
_EXPLAINED_BY_CODE = (Status.UNREPRODUCED, Status.NO_ROOM, Status.PARKED)
# These say nothing about the finding, so they do not count towards parking it.
_INTERRUPTIONS = (AnswerPending, NoModel, AnotherRun, ModelUnavailable)


def decide_all(project: Project, selected: list[Work]) -> list[Work]:
    """Record the rejections, and give the work that is accepted."""

    def accepts(work: Work) -> bool:
        gates = _gates(project, work)
        with (
            project.summary.noting(f"Finding {work.tracked.ref}"),
            _recording(project, work, gates),
        ):
            _accept_or_reject(project, work, gates)
            return True
        return False

    verdicts = run_in_threads(*(partial(accepts, work) for work in selected))
    return [work for work, accepted in zip(selected, verdicts, strict=True) if accepted]


def carry_out(work: Work, branch: Branch) -> None:
    """The record comes first: from it alone, any later run can make the commit and the rest."""
    project, tracked = branch.project, work.tracked
    if isinstance(work, Trim):
        _make_room(project, work)
        return
    gates = _gates(project, work)
    with _recording(project, work, gates):
        with open_workspace(project, branch.path, branch.tip) as workspace:
            fix = _make_fix(work, gates, branch, workspace)
        if branch.tip is None:
            branch.name = _unused_name(project, work)
        record_result(project, tracked, branch.path, fix, _author(gates), branch.name)
    if tracked not in branch.findings:
        branch.findings.append(tracked)
    publish(branch)


def _accept_or_reject(project: Project, work: Work, gates: Gates) -> None:
    """A rejection is raised as NoFix."""
    _give_up_if_stuck(project, work.tracked)
    if first := _filed_before(project, work.tracked):
        raise NoFix(Status.REJECTED, f"It repeats finding {first.ref}.")
    if isinstance(work, ModelFix):
        decide(gates.asker, work.tracked, work.target)


def _make_fix(work: Work, gates: Gates, branch: Branch, workspace: Workspace) -> Fix:
    project, tracked = branch.project, work.tracked
    if isinstance(work, MechanicalFix):
        return fix_fault(gates, work.fault, workspace)
    if isinstance(work, RequestedChange):
        _give_up_if_stuck(project, tracked)
        accepted = obey_request(gates.asker, tracked, branch, workspace.before)
    else:
        # It was asked already, so the answer comes from the cache.
        accepted = decide(gates.asker, tracked, work.target)
        _count_today(project, work)
    return fix_wording(project, gates, tracked, workspace, accepted)


def _make_room(project: Project, work: Trim) -> None:
    waiting = [each.tracked for each in due_trims(project) if each.target == work.target]
    try:
        trim(project, work.target)
    except NoTrim as refusal:
        for tracked in waiting:
            amend(project, tracked, trim_tried=True, reason=str(refusal))
    except _INTERRUPTIONS:
        raise
    except SkillmendError:
        for tracked in waiting:
            if len(days := _with_today(project, tracked.attempts[-1].days)) < MAX_DAYS:
                amend(project, tracked, days=days)
            else:
                amend(project, tracked, trim_tried=True, reason=f"A trim {_STUCK}")
        raise


@contextmanager
def _recording(project: Project, work: Work, gates: Gates) -> Iterator[None]:
    """Record an attempt that ends with no fix. An error counts towards parking the finding."""
    tracked = work.tracked
    try:
        try:
            yield
        except NoFix as result:
            author = None if result.status in _EXPLAINED_BY_CODE else _author(gates)
            record_result(project, tracked, work.target.path, result, author)
    except _INTERRUPTIONS as error:
        if isinstance(error, ModelUnavailable) and tracked.status is Status.WORKING:
            days = [day for day in tracked.days_begun if day != project.run.today.isoformat()]
            amend(project, tracked, days=days)
        raise
    except SkillmendError as error:
        if isinstance(error, LimitReached) and tracked.going_on is None:
            wait(project, tracked, NO_BUDGET)
            return
        _count_today(project, work)
        raise


def _count_today(project: Project, work: Work) -> None:
    days = _with_today(project, work.tracked.days_begun)
    record(project, work.tracked, Status.WORKING, skill=work.target.path, days=days)


def _give_up_if_stuck(project: Project, tracked: TrackedFinding) -> None:
    if len(_with_today(project, tracked.days_begun)) > MAX_DAYS:
        raise NoFix(Status.PARKED, f"It {_STUCK}")


def _with_today(project: Project, days: list[str]) -> list[str]:
    return sorted({*days, project.run.today.isoformat()})


def _gates(project: Project, work: Work) -> Gates:
    topic = f"finding {work.tracked.ref}"
    return Gates.of(project.run, project.targets, topic, work.tracked.attempt_number)


def _unused_name(project: Project, work: Work) -> str:
    """Another clone or issue tracker may have had an issue of the same number."""
    forge, tracked = project.forge, work.tracked
    retry = f"-try{tracked.attempt_number}" if tracked.attempt_number > 1 else ""
    name = branch_name(work.target.name, f"fix-{tracked.ref}{retry}", forge.branch_prefix())
    taken = forge.fetch(name) or forge.pull_request_from(name)
    return f"{name}-{tracked.uid[:8]}" if taken else name


def _author(gates: Gates) -> Asker | None:
    """The model, if any has answered a question about this finding."""
    return gates.asker if gates.asker.tally.calls else None


def _filed_before(project: Project, tracked: TrackedFinding) -> TrackedFinding | None:
    """Two machines that file one finding in the same moment do not see each other's issue."""
    if tracked.attempts or not tracked.report:
        return None
    same = (
        other
        for other in project.backlog.findings
        if other.thread.number < tracked.thread.number
        and other.finding == tracked.finding
        and other.report
        and other.report.skill == tracked.report.skill
        and not (other.is_settled or other.merged)
    )
    return next(same, None)
