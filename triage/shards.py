"""Split a night into jobs that can run on separate machines. Each target belongs to one job."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, replace

from skillmend_core.issues.backlog import open_proposals
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import PENDING, Status
from skillmend_core.project import Project
from triage.budget_queue import CALLS_FOR_A_FINDING
from triage.due_work import due_fixes
from triage.issues import by_issue

# The job for issues that belong to no target. Nothing in a repository has this path.
UNASSIGNED = "/inbox"
# GitHub refuses a larger matrix.
MAX_JOBS = 256


@dataclass(frozen=True)
class Shard:
    # Skills' paths, or UNASSIGNED. Empty for the whole night.
    paths: tuple[str, ...] = ()
    # Its part of the night's limit of findings.
    findings: int | None = None
    present: Container[str] = ()

    def in_project(self, project: Project) -> "Shard":
        """With each target's name turned into its path."""
        paths = (p if p == UNASSIGNED else project.target_called(p).path for p in self.paths)
        return replace(
            self, paths=tuple(paths), present={target.path for target in project.targets}
        )

    def has(self, path: str) -> bool:
        return not self.paths or (path if path in self.present else UNASSIGNED) in self.paths

    def closes(self, project: Project) -> list[TrackedFinding]:
        """An issue about several targets is closed by the job of its first finding."""
        issues = (findings for _, findings in by_issue(project.backlog.findings))
        return [
            tracked for findings in issues if self.has(_owner(findings[0])) for tracked in findings
        ]


@dataclass(frozen=True)
class Job:
    skill: str
    findings: int
    # Its part of the night's calls and spend.
    share: float


def plan(project: Project) -> list[Job]:
    limits, backlog = project.settings.night, project.backlog
    proposals = [proposal for _, proposal in open_proposals(project.trust)]
    pending = Counter(_owner(tracked) for tracked in backlog.findings if tracked.status in PENDING)
    trimming = {proposal.skill for proposal in proposals if proposal.trim}
    findings: Counter[str] = Counter()
    for path in (w.target.path for w in due_fixes(project) if w.target.path not in trimming):
        if findings.total() < limits.findings:
            findings[path] += findings[path] + pending[path] < limits.fixes_per_pull_request
    busy = [c for c in backlog.findings if c.is_settled or c.status in (*PENDING, Status.NO_ROOM)]
    present = {target.path for target in project.targets}
    owners = [*+findings, *(p.skill for p in proposals), *map(_owner, busy)]
    paths = dict.fromkeys(path if path in present else UNASSIGNED for path in owners)
    unusable = (
        tracked
        for tracked in backlog.findings
        if not tracked.approved
        or tracked.is_out_of_attempts
        or len(project.targets_of(tracked)) != 1
    )
    if backlog.errors or backlog.unreadable or any(unusable):
        paths = {UNASSIGNED: None, **paths}
    # A share too small to finish a finding would be wasted, so the last targets may get none.
    wanted = Counter({path: max(findings[path], 1) for path in paths if path != UNASSIGNED})
    units = max(limits.model_calls // (CALLS_FOR_A_FINDING + limits.fixes_per_pull_request), 1)
    given = Counter([p for turn in range(units) for p in wanted if turn < wanted[p]][:units])
    jobs = (Job(path, findings[path], given[path] / max(given.total(), 1)) for path in paths)
    return list(jobs)[:MAX_JOBS]


def _owner(tracked: TrackedFinding) -> str:
    return tracked.last.skill if tracked.last and tracked.last.skill else UNASSIGNED
