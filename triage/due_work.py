"""The four kinds of work, and which of them are due."""

from dataclasses import dataclass

from gates.skill_review.size import Size
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.project import Project
from skillmend_core.targets.mechanical import Fault
from skillmend_core.targets.target import Target


@dataclass(frozen=True)
class Work:
    tracked: TrackedFinding
    target: Target


class ModelFix(Work):
    """A model decides on the finding and writes the edit."""


@dataclass(frozen=True)
class MechanicalFix(Work):
    """Code writes the edit, for a fault that code found."""

    fault: Fault


class RequestedChange(Work):
    """A maintainer commented on our pull request."""


class Trim(Work):
    """The target has to shrink before the finding's fix fits in it."""


def due_fixes(project: Project) -> list[Work]:
    """The most frequent first."""
    due: list[Work] = []
    for tracked in project.backlog.findings:
        waits_for_room = tracked.approved and tracked.status is Status.NO_ROOM
        targets = project.targets_of(tracked) if tracked.is_due or waits_for_room else []
        if len(targets) == 1 and (tracked.is_due or has_shrunk(tracked, targets[0])):
            fault = tracked.report and tracked.report.fault
            target = targets[0]
            due.append(
                MechanicalFix(tracked, target, fault) if fault else ModelFix(tracked, target)
            )
    return sorted(due, key=lambda work: -len(work.tracked.logs) - work.tracked.other_logs)


def due_trims(project: Project) -> list[Trim]:
    trims = (
        Trim(tracked, project.target(tracked.attempts[-1].skill))
        for tracked in project.backlog.findings
        if tracked.status is Status.NO_ROOM and not tracked.attempts[-1].trim_tried
    )
    return [trim for trim in trims if not has_shrunk(trim.tracked, trim.target)]


def has_shrunk(tracked: TrackedFinding, target: Target) -> bool:
    """Whether the target is smaller than when the finding's fix did not fit in it."""
    return Size.of(target).total < tracked.attempts[-1].size
