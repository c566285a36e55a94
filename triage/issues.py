"""Issues that no skill can take up, and issues that are finished."""

from itertools import groupby

from skillmend_core.forge import Issue
from skillmend_core.issues.backlog import approval_code
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.summary import Note
from skillmend_core.templates import render
from triage.context import Desk
from triage.fix.outcome import Outcome
from triage.notices import notice_once
from triage.record import record_outcome


def answer_strays(desk: Desk) -> None:
    backlog, summary = desk.backlog, desk.summary
    summary.errors += [Note("An issue", error) for error in backlog.errors]
    for issue, why in backlog.unreadable:
        notice_once(desk, issue, "unreadable", render(__package__, "unreadable", why=why), why)
    for issue, cases in by_issue(backlog.cases):
        if not cases[0].approved:
            _ask_for_approval(desk, issue, cases)
    for case in backlog.cases:
        if case.is_out_of_attempts:
            text = render(__package__, "no_tries", case=case)
            notice_once(desk, case.thread, f"no tries {case.index}", text, "it has no tries left")
        if case.is_due and len(targets := desk.project.targets(case)) != 1:
            paths = ", ".join(skill.path for skill in targets)
            outcome = (
                Outcome("parked", f"Several skills have that name. Give one's path: {paths}.")
                if targets
                else Outcome("rejected", "The default branch has no skill of that name.")
            )
            with summary.noting(f"Finding {case.ref}"):
                record_outcome(desk, case, "", outcome)


def close_settled(desk: Desk, cases: list[TrackedFinding]) -> None:
    for issue, own in by_issue(cases):
        if all(case.is_settled for case in own):
            merged = any(case.status == "merged" for case in own)
            with desk.summary.noting(f"Issue {issue.number}"):
                desk.project.publisher.set_state(issue, "completed" if merged else "not_planned")


def by_issue(cases: list[TrackedFinding]) -> list[tuple[Issue, list[TrackedFinding]]]:
    groups = groupby(cases, key=lambda case: case.thread)
    return [(thread, list(own)) for thread, own in groups if isinstance(thread, Issue)]


def _ask_for_approval(desk: Desk, issue: Issue, cases: list[TrackedFinding]) -> None:
    """The notice quotes the findings, so a maintainer approves what the bot has read."""
    code = approval_code(issue)
    read = (f"Skill: {case.finding.skill}\n{case.finding.text}" for case in cases)
    findings = list(map(desk.project.publisher.masked, read))
    text = render(__package__, "approval", code=code, findings=findings)
    desk.summary.waiting.append(Note(f"Issue {issue.number}", "a maintainer's approval"))
    notice_once(desk, issue, f"approval {code}", text, "it needs a maintainer's approval")
