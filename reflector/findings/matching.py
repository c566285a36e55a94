"""Is a finding one that the forge already has?"""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from pydantic import BaseModel, Field

from reflector.findings.ledger import private_folder
from reflector.findings.outbox import OutboxDraft
from skillmend_core.forge import Comment
from skillmend_core.issues.backlog import Backlog, Trust, load_backlog
from skillmend_core.issues.finding import Finding
from skillmend_core.issues.markers import IssueHeader, read_marker
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.models import Control, Question
from skillmend_core.models.asker import Asker
from skillmend_core.project import Project
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.targets.excerpt import closeness
from skillmend_core.targets.mechanical import Fault
from skillmend_core.templates import brief, render
from skillmend_core.text import digest

CANDIDATES = 20
# The writer of findings is told of so many of a target's latest.
_REMEMBERED = 10
CONTROL_KNOWN = (
    "The backup step overwrites yesterday's archive, since both have one name.",
    "Step 2 lists only the last 20 commits, so older changes since the release are left out.",
)
# Each with the number of the known finding that it is.
CONTROL_NEW = {
    "When a release has many commits, the changelog misses the earliest ones.": 2,
    "Step 2 lists merge commits too, so the changelog names some changes twice.": 0,
}


class Match(BaseModel):
    why: str = Field(description="A few words.")
    same_as: int = Field(description="The number of the known finding, or 0 if it is new.")


class _Unverified(Trust):
    """It only decides where a reader's finding goes. Triage takes no reader's word for anything."""

    def __call__(self, login: str) -> bool:
        return True

    def commands(self, comments: Sequence[Comment], verb: str) -> list[list[str]]:
        return []


def only_reads(project: Project) -> bool:
    """GitHub does not tell someone who may only read the repository who its maintainers are."""
    login = project.forge.login()
    return login is not None and not project.forge.is_maintainer(login)


def known_findings(project: Project) -> Backlog:
    trust = _Unverified(project.forge, project.settings) if only_reads(project) else project.trust
    return load_backlog(trust, project.targets, closed_too=True)


def remember_problems(project: Project, findings: Sequence[TrackedFinding]) -> None:
    """Once a text covers a problem, a model passes over it unless it is told to look for it."""
    problems: dict[str, list[str]] = {}
    for tracked in sorted(findings, key=lambda tracked: -tracked.thread.number):
        alive = tracked.thread.state == "open" or tracked.merged
        if alive and tracked.approved and not _claimed_fault(tracked):
            for target in project.targets_of(tracked):
                problems.setdefault(target.path, []).append(brief(tracked.finding.description, 300))
    latest = {path: texts[:_REMEMBERED] for path, texts in problems.items()}
    home.write_whole(private_folder(project.git) / "problems.json", json.dumps(latest))


def remembered_problems(git: Git) -> dict[str, list[str]]:
    """By target, as the forge had them at the last run. Drafting needs no forge."""
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads((private_folder(git) / "problems.json").read_bytes()))
    return {}


def claimed_report(tracked: TrackedFinding) -> IssueHeader | None:
    """Whoever filed it."""
    marker = read_marker(tracked.thread.body, trusted=False)
    return marker if isinstance(marker, IssueHeader) else None


def findings_about(
    project: Project, findings: Sequence[TrackedFinding], path: str
) -> list[TrackedFinding]:
    return [
        tracked
        for tracked in findings
        if any(t.path == path for t in project.targets_of(tracked)) and _counts(project, tracked)
    ]


def covered(findings: Sequence[TrackedFinding], fault: Fault) -> dict[str, TrackedFinding]:
    """The subjects of this kind of fault that are in hand, or that a person has turned down."""
    return {
        subject: tracked
        for tracked in reversed(findings)
        if (known := _claimed_fault(tracked)) and known.rule == fault.rule and _still_holds(tracked)
        for subject in known.subjects
    }


def find_match(
    asker: Asker, findings: Sequence[TrackedFinding], draft: OutboxDraft
) -> TrackedFinding | None:
    if draft.fault:
        return covered(findings, draft.fault).get(draft.fault.subject)
    known = [tracked for tracked in findings if not _claimed_fault(tracked)]
    if same := [tracked for tracked in known if tracked.finding.text == draft.finding.text]:
        return same[0]
    known = [each for each in known if digest(each.finding.text) not in draft.siblings]
    known.sort(key=lambda tracked: -closeness(draft.finding.text, tracked.finding.text))
    if not (nearest := known[:CANDIDATES]):
        return None
    question = _question(draft.finding, [tracked.finding for tracked in nearest])
    number = asker.ask(question, Match, controls()).same_as
    return nearest[number - 1] if 0 < number <= len(nearest) else None


def _question(new: Finding, known: Sequence[Finding]) -> Question:
    return Question("match", "", render(__package__, "match", new=new, known=known))


@cache
def controls() -> list[Control[Match]]:
    """A model must know one problem in other words, and tell two faults of one step apart."""

    def finding(text: str) -> Finding:
        return Finding(skill="", category="other", description=text, direction="")

    def control(new: str, number: int) -> Control[Match]:
        question = _question(finding(new), list(map(finding, CONTROL_KNOWN)))
        return Control(question, Match, lambda answer: answer.same_as == number)

    return [control(new, number) for new, number in CONTROL_NEW.items()]


def _claimed_fault(tracked: TrackedFinding) -> Fault | None:
    return report.fault if (report := claimed_report(tracked)) else None


def _still_holds(tracked: TrackedFinding) -> bool:
    """A fault that is back after a merge, or after the bot closed its issue, is a new one."""
    if tracked.status == "rejected":
        return tracked.thread.state == "open" or not tracked.is_settled
    return tracked.status == "declined" or not tracked.merged


def _counts(project: Project, tracked: TrackedFinding) -> bool:
    """A stranger must not be able to bury a problem by filing it and closing it."""
    waits = tracked.thread.state == "open" and claimed_report(tracked) is not None
    return tracked.approved or waits or tracked.thread.author == project.forge.login()
