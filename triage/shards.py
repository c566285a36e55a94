"""Split a night into jobs that can run on separate machines. Each skill belongs to one job."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, replace

from skillmend_core.issues.backlog import load_backlog
from skillmend_core.issues.state import PENDING, TrackedFinding
from skillmend_core.project import Project
from triage.budget_queue import CALLS_FOR_A_FINDING
from triage.context import Desk
from triage.issues import by_issue
from triage.pull_requests.sync import open_proposals
from triage.selection import due_items

# The job for issues that belong to no skill. No folder in a repository has this path.
INBOX = "/inbox"
# GitHub refuses a larger matrix.
MAX_JOBS = 256


@dataclass(frozen=True)
class Shard:
    # Skills' paths, or INBOX. Empty for the whole night.
    paths: tuple[str, ...] = ()
    # Its part of the night's limit of findings.
    findings: int | None = None
    present: Container[str] = ()

    def in_project(self, project: Project) -> "Shard":
        """With each skill's name turned into its path."""
        paths = (p if p == INBOX else project.skill_called(p).path for p in self.paths)
        return replace(self, paths=tuple(paths), present={skill.path for skill in project.skills})

    def has(self, path: str) -> bool:
        return not self.paths or (path if path in self.present else INBOX) in self.paths

    def closes(self, desk: Desk) -> list[TrackedFinding]:
        """An issue about several skills is closed by the job of its first finding."""
        issues = (cases for _, cases in by_issue(desk.backlog.cases))
        return [case for cases in issues if self.has(_owner(cases[0])) for case in cases]


@dataclass(frozen=True)
class Job:
    skill: str
    findings: int
    # Its part of the night's calls and spend.
    share: float


def plan(desk: Desk) -> list[Job]:
    project, limits = desk.project, desk.project.settings.night
    backlog = load_backlog(project.trust, project.skills)
    due = due_items(replace(desk, backlog=backlog))
    proposals = [proposal for _, proposal in open_proposals(project)]
    pending = Counter(_owner(case) for case in backlog.cases if case.status in PENDING)
    trimming = {proposal.skill for proposal in proposals if proposal.trim}
    findings: Counter[str] = Counter()
    for path in (item.skill.path for item in due if item.skill.path not in trimming):
        if findings.total() < limits.findings:
            findings[path] += findings[path] + pending[path] < limits.fixes_per_pull_request
    busy = [c for c in backlog.cases if c.is_settled or c.status in (*PENDING, "no-room")]
    present = {skill.path for skill in project.skills}
    owners = [*+findings, *(p.skill for p in proposals), *map(_owner, busy)]
    paths = dict.fromkeys(path if path in present else INBOX for path in owners)
    strays = (
        case
        for case in backlog.cases
        if not case.approved or case.is_out_of_attempts or len(project.targets(case)) != 1
    )
    if backlog.errors or backlog.unreadable or any(strays):
        paths = {INBOX: None, **paths}
    # A share too small to finish a finding would be wasted, so the last skills may get none.
    wanted = Counter({path: max(findings[path], 1) for path in paths if path != INBOX})
    units = max(limits.model_calls // (CALLS_FOR_A_FINDING + limits.fixes_per_pull_request), 1)
    given = Counter([p for turn in range(units) for p in wanted if turn < wanted[p]][:units])
    jobs = (Job(path, findings[path], given[path] / max(given.total(), 1)) for path in paths)
    return list(jobs)[:MAX_JOBS]


def _owner(case: TrackedFinding) -> str:
    return case.last.skill if case.last and case.last.skill else INBOX
