"""What maintainers say on a pull request of ours."""

from typing import Literal

from pydantic import Field

from skillmend_core.forge import Comment
from skillmend_core.issues.backlog import attempts_in
from skillmend_core.issues.finding import Finding, visible
from skillmend_core.issues.markers import Attempt, Notice, has_marker
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.publisher import TemplateText
from skillmend_core.targets.excerpt import choose_excerpt
from skillmend_core.targets.lookup import MayAskForMore, ask_with_lookups
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from skillmend_core.text import digest
from triage.fix.decision import Accepted, controls
from triage.fix.result import NoFix
from triage.issues import record
from triage.pull_requests.branch import Branch


class ChangeRequest(MayAskForMore):
    reason: str = Field(description="One or two sentences, in reply to the maintainer.")
    drop: list[str] = Field(description="The ids of the fixes to take out whole. Usually empty.")
    action: Literal["edit", "no edit"]
    request: str = Field(description="For an edit: all that must change, and where. Else empty.")


def read_feedback(branch: Branch) -> Comment | None:
    """Obey `/skillmend drop`, and track each batch of other comments as a finding.

    Gives the newest command, if it has had no answer.
    """
    project, pull = branch.project, branch.pull
    if pull is None:
        return None
    talk = project.forge.thread_comments(pull)
    markers = [marker for _, marker in project.trust.markers(talk)]
    comments = [*talk, *project.forge.review_comments(pull)]
    heard = [
        c
        for c in comments
        if not has_marker(c.body) and visible(c.body) and project.forge.is_maintainer(c.author)
    ]
    commands = [c for c in heard if c.body.lstrip().lower().startswith("/skillmend")]
    said = [c for c in heard if c not in commands]
    batches = {m.finding: m.comments for m in markers if isinstance(m, Attempt)}
    if new := [c.id for c in said if not any(c.id in ids for ids in batches.values())]:
        batches[max(batches, default=0) + 1] = new
    for index, ids in batches.items():
        text = "\n\n".join(f"{c.place}\n{visible(c.body)}".strip() for c in said if c.id in ids)
        finding = Finding(skill=branch.path, category="other", description=text, direction="")
        attempts = attempts_in(markers, index)
        branch.findings.append(
            TrackedFinding(pull, index, finding, bool(text), attempts=attempts, comments=ids)
        )
    _obey_drops(branch, project.trust.commands(commands, "drop"))
    given = {marker.key for marker in markers if isinstance(marker, Notice)}
    return commands[-1] if commands and _reply_to(commands[-1]).key not in given else None


def answer_command(branch: Branch, command: Comment) -> None:
    """Say what the branch holds, or a mistyped command would pass for a dropped fix."""
    project, fixes = branch.project, branch.pending
    if branch.pull and fixes:
        text = TemplateText(
            __package__, "holds", fixes=fixes, issues_more_private=project.issues_more_private
        )
        known = project.known(branch.path)
        project.publisher.post_notice(branch.pull, _reply_to(command), text, known)


def _reply_to(command: Comment) -> Notice:
    return Notice(key=f"command {command.id} {digest(command.body)}")


def _obey_drops(branch: Branch, commands: list[list[str]]) -> None:
    """Count the commands, since an old one must not drop a fix that was made again on request."""
    for tracked, _ in branch.pending:
        obeyed = sum(
            a.status is Status.DECLINED and a.branch == branch.name for a in tracked.attempts
        )
        if sum(any(map(tracked.is_named, refs)) for refs in commands) > obeyed:
            record(branch.project, tracked, Status.DECLINED)


def obey_request(asker: Asker, request: TrackedFinding, branch: Branch, target: Target) -> Accepted:
    """Drop the fixes that are not wanted, and give the edit that is. Raises NoFix if none is."""
    excerpt = choose_excerpt(target, request.finding.text)
    text = render(__package__, "request", comments=request.finding.text, fixes=branch.pending)
    answer, excerpt = ask_with_lookups(
        asker, Question("decide", "", text), ChangeRequest, excerpt, controls=controls()
    )
    for tracked, _ in branch.pending:
        if any(map(tracked.is_named, answer.drop)):
            record(branch.project, tracked, Status.DECLINED)
    if answer.action != "edit":
        raise NoFix(Status.REJECTED, answer.reason)
    return Accepted(answer.request, answer.request, excerpt)
