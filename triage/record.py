"""Write down on the forge how a finding stands. Each attempt has one comment."""

from dataclasses import replace
from typing import Any

from skillmend_core.forge import Issue
from skillmend_core.issues.markers import Attempt, Status
from skillmend_core.issues.state import GOING_ON, PENDING, TrackedFinding
from skillmend_core.summary import Note
from skillmend_core.templates import brief, render
from triage.context import Desk
from triage.fix.outcome import MAX_NOTES, Outcome

_NEEDS_PERSON = ("failed", "parked")


def record(desk: Desk, case: TrackedFinding, status: Status, pull: str = "", **fields: Any) -> None:
    """Update the attempt that is going on, or begin the next. `pull` names its pull request."""
    previous = case.last if case.status in GOING_ON else None
    attempt = previous or Attempt(
        finding=case.index, number=case.attempt_number, status=status, comments=case.comments
    )
    if case.status not in PENDING:
        fields["grounds"] = case.grounds
    _post(desk, case, attempt.model_copy(update={"status": status, **fields}), previous, pull)


def amend(desk: Desk, case: TrackedFinding, **fields: Any) -> None:
    """Change the record of an attempt that has ended."""
    last = case.attempts[-1]
    _post(desk, case, last.model_copy(update=fields), last, "")


def record_outcome(
    desk: Desk, case: TrackedFinding, path: str, outcome: Outcome, **fields: Any
) -> None:
    def fit(text: str) -> str:
        return brief(desk.project.publisher.masked(text.strip(), desk.known(path)), 900)

    if outcome.status != "working":
        fields["days"] = []
    if outcome.reason:
        fields["reason"] = fit(outcome.reason)
    # An objection may quote a scenario that is kept on a private issue.
    public = desk.project.issues_more_private and not isinstance(case.thread, Issue)
    record(
        desk,
        case,
        outcome.status,
        skill=path,
        objections=[fit(text) for text in outcome.objections[:MAX_NOTES] if not public],
        fix=outcome.fix,
        size=outcome.size,
        **fields,
    )


def _post(
    desk: Desk, case: TrackedFinding, attempt: Attempt, previous: Attempt | None, pull: str
) -> None:
    if attempt == previous:
        return
    after = replace(case, attempts=[*(a for a in case.attempts if a is not previous), attempt])
    text = render(__package__, "attempt", attempt=attempt, case=after, pull=pull)
    desk.project.publisher.post(case.thread, attempt, text, desk.known(attempt.skill), previous)
    case.attempts = after.attempts
    desk.summary.progress(f"Finding {case.ref}: {attempt.status}")
    if isinstance(case.thread, Issue):
        desk.summary.note_issue(case.thread, attempt.status, attempt.reason)
    if attempt.status in _NEEDS_PERSON or attempt.trim_tried:
        desk.summary.needs_person.append(Note(f"Finding {case.ref}", attempt.reason))
