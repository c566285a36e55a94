"""What triage writes on issues: one comment for each attempt, notices, and their closing."""

from dataclasses import replace
from itertools import groupby
from typing import TypedDict, Unpack

from skillmend_core.forge import Issue, Thread
from skillmend_core.issues.backlog import approval_code
from skillmend_core.issues.markers import Attempt, Fix, Notice
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import NEEDS_PERSON, WORDS, Status
from skillmend_core.models.asker import Asker
from skillmend_core.project import Project
from skillmend_core.publisher import TemplateText, Vouched
from skillmend_core.summary import Note
from skillmend_core.templates import brief, render
from triage.fix.result import MAX_NOTES, NoFix


class Changes(TypedDict, total=False):
    """The fields of an attempt that change as it goes on."""

    skill: str
    reason: str
    objections: list[str]
    days: list[str]
    size: int
    trim_tried: bool
    fix: Fix
    branch: str


def record(
    project: Project,
    tracked: TrackedFinding,
    status: Status,
    pull_url: str = "",
    **changes: Unpack[Changes],
) -> None:
    """Move the attempt that is going on to the status, or begin the next one there."""
    attempt = tracked.moved_to(status).model_copy(update=changes)
    _post(project, tracked, attempt, tracked.going_on, pull_url)


def amend(project: Project, tracked: TrackedFinding, **changes: Unpack[Changes]) -> None:
    """Change the last attempt, but not its status. The changes hold no model's words."""
    attempt = tracked.attempts[-1].model_copy(update=changes)
    _post(project, tracked, project.publisher.screen(attempt, None), tracked.last)


def record_result(
    project: Project,
    tracked: TrackedFinding,
    path: str,
    result: Fix | NoFix,
    asker: Asker | None = None,
    branch: str = "",
) -> None:
    """`asker` is the model that worked on it, if one did. It reads the words before they go out."""
    if isinstance(result, Fix):
        status, changes = Status.READY, Changes(fix=result, branch=branch)
    else:
        # An objection may quote a test that is kept on a private issue.
        hidden = project.issues_more_private and tracked.is_request
        said = [result.reason, *([] if hidden else result.objections[:MAX_NOTES])]
        known = project.known(path)
        reason, *objections = (
            brief(project.publisher.masked(t.strip(), known), 1500) for t in said
        )
        status = result.status
        changes = Changes(reason=reason, objections=objections, size=result.size)
    attempt = tracked.moved_to(status).model_copy(update={"skill": path, "days": [], **changes})
    screened = project.publisher.screen(attempt, asker, project.known(path))
    _post(project, tracked, screened, tracked.going_on)


def _post(
    project: Project,
    tracked: TrackedFinding,
    attempt: Attempt,
    previous: Attempt | None,
    pull_url: str = "",
) -> None:
    if attempt == previous:
        return
    summary, status = project.summary, WORDS[attempt.status]
    after = replace(
        tracked, attempts=[*(a for a in tracked.attempts if a is not previous), attempt]
    )
    text = render(__package__, "attempt", tracked=after, status=status, pull_url=pull_url)
    project.publisher.post(tracked.thread, attempt, text, project.known(attempt.skill), previous)
    tracked.attempts = after.attempts
    summary.progress(f"Finding {tracked.ref}: {status}")
    if isinstance(tracked.thread, Issue):
        summary.note_issue(tracked.thread, attempt.status, attempt.reason)
    if attempt.status in NEEDS_PERSON or attempt.trim_tried:
        summary.needs_person.append(Note(f"Finding {tracked.ref}", attempt.reason))


def wait(project: Project, tracked: TrackedFinding, what_for: str) -> None:
    project.summary.waiting.append(Note(f"Finding {tracked.ref}", what_for))


def notice_once(project: Project, thread: Thread, key: str, page: TemplateText, why: str) -> None:
    """Ask for a person, unless that was done before."""
    notice, on_issue = Notice(key=key), isinstance(thread, Issue)
    what = f"{'Issue' if on_issue else 'Pull request'} {thread.number}"
    with project.summary.noting(what):
        known = on_issue and (thread.number, key) in project.backlog.notices
        if not (known or project.publisher.find(thread, notice)):
            project.publisher.post_notice(thread, notice, page)
            project.summary.needs_person.append(Note(what, why))


def reply_to_unusable(project: Project) -> None:
    """Answer the issues that are unreadable, unapproved, out of attempts or about no target."""
    backlog, summary = project.backlog, project.summary
    summary.errors += [Note("An issue", error) for error in backlog.errors]
    for issue, why in backlog.unreadable:
        page = TemplateText(__package__, "unreadable", why=Vouched(why))
        notice_once(project, issue, "unreadable", page, why)
    for issue, findings in by_issue(backlog.findings):
        if not findings[0].approved:
            _ask_for_approval(project, issue, findings)
    for tracked in backlog.findings:
        if tracked.is_out_of_attempts:
            key, page = (
                f"no tries {tracked.index}",
                TemplateText(__package__, "no_tries", tracked=tracked),
            )
            notice_once(project, tracked.thread, key, page, "it has no tries left")
        if tracked.is_due and len(targets := project.targets_of(tracked)) != 1:
            paths = ", ".join(target.path for target in targets)
            result = (
                NoFix(Status.PARKED, f"Several targets have that name. Give one's path: {paths}.")
                if targets
                else NoFix(
                    Status.REJECTED,
                    "The default branch has no skill or other target of that name.",
                )
            )
            with summary.noting(f"Finding {tracked.ref}"):
                record_result(project, tracked, "", result)


def _ask_for_approval(project: Project, issue: Issue, findings: list[TrackedFinding]) -> None:
    """The notice quotes the findings, so a maintainer approves what the bot has read."""
    code = approval_code(issue)
    read = (f"Skill: {each.finding.skill}\n{each.finding.text}" for each in findings)
    quoted = Vouched([project.publisher.masked(text) for text in read])
    page = TemplateText(__package__, "approval", code=Vouched(code), findings=quoted)
    project.summary.waiting.append(Note(f"Issue {issue.number}", "a maintainer's approval"))
    notice_once(project, issue, f"approval {code}", page, "it needs a maintainer's approval")


def close_finished(project: Project, findings: list[TrackedFinding]) -> None:
    for issue, own in by_issue(findings):
        if all(tracked.is_settled for tracked in own):
            merged = any(tracked.status is Status.MERGED for tracked in own)
            with project.summary.noting(f"Issue {issue.number}"):
                project.publisher.set_state(issue, "completed" if merged else "not_planned")


def by_issue(findings: list[TrackedFinding]) -> list[tuple[Issue, list[TrackedFinding]]]:
    groups = groupby(findings, key=lambda tracked: tracked.thread)
    return [(thread, list(own)) for thread, own in groups if isinstance(thread, Issue)]
