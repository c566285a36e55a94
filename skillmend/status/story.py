"""One finding's history: where it was seen, what was tried, and how each attempt went."""

import re

from gates.verify_diff.evals import Eval
from gates.verify_diff.task import Outcome
from gates.verify_diff.tried import read_tried, tried_file
from reflector.findings.places import places_of
from skillmend.status.overview import Row, StatusOverview, unreadable_row
from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.issues.backlog import Backlog
from skillmend_core.issues.markers import Attempt, Fix
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import WORDS
from skillmend_core.system.git import Git
from skillmend_core.templates import render, unprose


def story(overview: StatusOverview, ref: str) -> Row:
    if not re.fullmatch(r"#?\d+(\.\d+)?", ref := ref.strip()):
        raise UsageError(f"{ref!r} is not a finding. Give its number, such as 12 or 12.2.")
    row = _find(overview, overview.backlog, ref) or _find(
        overview, overview.with_closed_issues(), ref
    )
    if row is None:
        for pull in overview.pull_requests():
            if str(pull["number"]) == ref.lstrip("#"):
                raise UsageError(f"{ref} is a pull request, not a finding. {pull['next']}")
        listing = overview.steps.skillmend("status")
        raise UsageError(f"There is no finding {ref}. To list the open ones, run {listing}.")
    return row


def _find(overview: StatusOverview, backlog: Backlog, ref: str) -> Row | None:
    number = ref.lstrip("#").partition(".")[0]
    for error in (e for e in backlog.errors if e.startswith(f"Issue {number}:")):
        raise SkillmendError(error)
    for issue, why in (each for each in backlog.unreadable if str(each[0].number) == number):
        empty: Row = {"description": "", "logs": 0, "sightings": [], "attempts": []}
        return unreadable_row(issue, why) | empty
    for tracked in (each for each in backlog.findings if each.is_named(ref)):
        return overview.row(tracked) | {
            "description": tracked.finding.text,
            "logs": len(tracked.logs) + tracked.other_logs,
            "sightings": [
                place.model_dump(include={"file", "line", "time"})
                for place in places_of(overview.git, tracked)
            ],
            "attempts": [_attempt(overview.git, tracked, attempt) for attempt in tracked.attempts],
        }
    return None


def _attempt(git: Git, tracked: TrackedFinding, attempt: Attempt) -> Row:
    fix, tried = attempt.fix, read_tried(tried_file(git, tracked.uid, attempt.number))
    tasks = [
        {"request": t.request, "checks": t.checks, "old": _result(t.old), "new": _result(t.new)}
        for t in tried
    ]
    return {
        "number": attempt.number,
        "status": attempt.status,
        "status_text": WORDS[attempt.status],
        "reason": attempt.reason,
        "objections": attempt.objections,
        "fix": fix and _fix(fix),
        "tasks": tasks or (_kept_tasks(fix) if fix else []),
    }


def _result(outcome: Outcome | None) -> Row | None:
    return {"passed": outcome.passed, "summary": outcome.summary} if outcome else None


def _fix(fix: Fix) -> Row:
    """The evidence is summed up in the issue's own words."""
    markdown = render("triage", "evidence", fix=fix).partition("\n")[0]
    shown = fix.model_dump(
        mode="json", include={"title", "edits", "evidence", "verdicts", "model", "calls", "tokens"}
    )
    return shown | {"summary": unprose(markdown.replace("**", ""))}


def _kept_tasks(fix: Fix) -> list[Row]:
    """For a machine that did not run them. A fix keeps only the tests that it made pass."""
    tests = Eval.model_validate(fix.scenario).tests if fix.scenario else []
    old, new = ({"passed": passed, "summary": ""} for passed in (False, True))
    return [
        {"request": test.situation, "checks": test.criteria, "old": old, "new": new}
        for test in tests
    ]
