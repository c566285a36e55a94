"""The open pull requests and findings, read from the forge in a few requests and no checkout."""

from collections import Counter
from dataclasses import asdict
from functools import cached_property
from typing import Any

from skillmend.status.steps import NextStep, Steps
from skillmend_core.forge import Issue, PullRequest
from skillmend_core.forge.connect import connect
from skillmend_core.issues.backlog import Backlog, Trust, load_backlog, open_proposals
from skillmend_core.issues.markers import PullRequestHeader
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import PENDING, WORDS
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import TargetsByName, find_targets
from skillmend_core.targets.target import Target

Row = dict[str, Any]


class StatusOverview:
    def __init__(self, git: Git) -> None:
        self.git = git
        self._connection = connection = connect(git)
        self._trust = Trust(connection.forge, connection.settings)
        self._targets = find_targets(git.root, connection.settings)
        self._by_name = TargetsByName(self._targets)
        self.steps = Steps(git, connection)
        self.backlog = load_backlog(self._trust, self._targets)

    def with_closed_issues(self) -> Backlog:
        return load_backlog(self._trust, self._targets, closed_too=True)

    def pull_requests(self) -> list[Row]:
        return [
            {
                **{key: getattr(pull, key) for key in ("number", "title", "url", "branch")},
                "findings": [t.ref for t in self.backlog.findings if self._pull_of(t) is pull],
                **asdict(self.steps.for_pull_request(pull)),
            }
            for pull, _ in self._proposals
        ]

    def findings(self) -> list[Row]:
        unreadable = [unreadable_row(issue, why) for issue, why in self.backlog.unreadable]
        return [*map(self.row, self.backlog.findings), *unreadable]

    def row(self, tracked: TrackedFinding) -> Row:
        target = self._target_of(tracked)
        blocker = self._blockers.get(target.path) if target else None
        status = tracked.status or "filed"
        return {
            "finding": tracked.ref,
            "skill": target.name if target else tracked.finding.skill,
            "title": tracked.thread.title,
            "url": tracked.thread.url,
            "status": status,
            "status_text": WORDS.get(status, status),
            "reason": tracked.last.reason if tracked.last else "",
            **asdict(self.steps.for_finding(tracked, target, self._pull_of(tracked), blocker)),
        }

    def _target_of(self, tracked: TrackedFinding) -> Target | None:
        found = tracked.candidates(self._by_name)
        return found[0] if len(found) == 1 else None

    def _pull_of(self, tracked: TrackedFinding) -> PullRequest | None:
        branch = tracked.attempts[-1].branch if tracked.status in PENDING else None
        return next((pull for pull, _ in self._proposals if pull.branch == branch), None)

    @cached_property
    def _proposals(self) -> list[tuple[PullRequest, PullRequestHeader]]:
        return open_proposals(self._trust)

    @cached_property
    def _blockers(self) -> dict[str, PullRequest]:
        """By target: an open trim, or a pull request that is full."""
        fixes = Counter(map(self._pull_of, self.backlog.findings))
        most = self._connection.settings.night.fixes_per_pull_request
        return {h.skill: pull for pull, h in self._proposals if h.trim or fixes[pull] >= most}


def unreadable_row(issue: Issue, why: str) -> Row:
    step = NextStep("a maintainer", f"Edit {issue.url}, which cannot be read because {why}.")
    return {
        "finding": str(issue.number),
        "skill": None,
        "title": issue.title,
        "url": issue.url,
        "status": "unreadable",
        "status_text": "unreadable",
        "reason": "",
        **asdict(step),
    }
