"""Is a finding one that the forge already has?"""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from reflector.findings.outbox import Draft
from skillmend_core.issues.markers import Report, read_marker
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.project import Project
from skillmend_core.targets.excerpt import closeness
from skillmend_core.targets.mechanical import Fault
from skillmend_core.templates import render

CANDIDATES = 20


class Match(BaseModel):
    why: str = Field(description="A few words.")
    same_as: int = Field(description="The number of the known finding, or 0 if it is new.")


def claimed_report(case: TrackedFinding) -> Report | None:
    """Whoever filed it."""
    marker = read_marker(case.thread.body, trusted=False)
    return marker if isinstance(marker, Report) else None


def cases_about(
    project: Project, cases: Sequence[TrackedFinding], draft: Draft
) -> list[TrackedFinding]:
    skills = [skill for skill in project.skills if skill.name == draft.finding.skill]
    return [
        case
        for case in cases
        if any(s.path == draft.skill for s in case.targets(skills)) and _counts(project, case)
    ]


def covered(cases: Sequence[TrackedFinding], fault: Fault) -> dict[str, TrackedFinding]:
    """The subjects of this kind of fault that are in hand, or that a person has turned down."""
    return {
        subject: case
        for case in reversed(cases)
        if (known := _claimed_fault(case)) and known.rule == fault.rule and _still_holds(case)
        for subject in known.subjects
    }


def find_match(
    asker: Asker, cases: Sequence[TrackedFinding], draft: Draft
) -> TrackedFinding | None:
    if draft.fault:
        return covered(cases, draft.fault).get(draft.fault.subject)
    known = [case for case in cases if not _claimed_fault(case)]
    if same := [case for case in known if case.finding.text == draft.finding.text]:
        return same[0]
    known.sort(key=lambda case: -closeness(draft.finding.text, case.finding.text))
    if not (nearest := known[:CANDIDATES]):
        return None
    text = render(__package__, "match", new=draft.finding, known=[c.finding for c in nearest])
    number = asker.ask(Question("match", "", text), Match).same_as
    return nearest[number - 1] if 0 < number <= len(nearest) else None


def _claimed_fault(case: TrackedFinding) -> Fault | None:
    return report.fault if (report := claimed_report(case)) else None


def _still_holds(case: TrackedFinding) -> bool:
    """A fault that is back after a merge, or after the bot closed its issue, is a new one."""
    if case.status == "rejected":
        return case.thread.state == "open" or not case.is_settled
    return case.status == "declined" or not case.merged


def _counts(project: Project, case: TrackedFinding) -> bool:
    """A stranger must not be able to bury a problem by filing it and closing it."""
    waits = case.thread.state == "open" and claimed_report(case) is not None
    return case.approved or waits or case.thread.author == project.forge.login()
