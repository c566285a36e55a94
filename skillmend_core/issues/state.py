"""A finding with its history on the forge, and what follows from that history."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from skillmend_core.forge import PullRequest, Thread
from skillmend_core.issues.finding import Finding, digest
from skillmend_core.issues.markers import Attempt, Grounds, Report, Sighting, Status
from skillmend_core.targets.target import Target

# The first, and two more on new grounds.
MAX_ATTEMPTS = 3
# Where issues are in another repository, an issue and a pull request can have one number.
REVIEW_PREFIX = "pr"
PENDING: tuple[Status, ...] = ("ready", "proposed")
GOING_ON: tuple[Status, ...] = ("working", *PENDING)
_SETTLED: tuple[Status, ...] = ("rejected", "merged", "declined")


@dataclass(eq=False)
class TrackedFinding:
    # Its issue, or the pull request on which a maintainer asked for a change.
    thread: Thread
    index: int
    finding: Finding
    approved: bool = True
    report: Report | None = None
    # Maintainers' logs are evidence. Other people's affect only the order of work.
    logs: dict[str, Sighting] = field(default_factory=dict)
    other_logs: int = 0
    requests: int = 0
    attempts: list[Attempt] = field(default_factory=list)
    # On a pull request: the review comments that it stands for.
    comments: list[int] = field(default_factory=list)

    @property
    def ref(self) -> str:
        """`12` for the first finding of issue 12, then `12.2`. `pr13` for a review of 13."""
        prefix = REVIEW_PREFIX if isinstance(self.thread, PullRequest) else ""
        return f"{prefix}{self.thread.number}.{self.index}".removesuffix(".1")

    def is_named(self, ref: str) -> bool:
        return ref.lstrip("#").removesuffix(".1") == self.ref

    @property
    def last(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def status(self) -> Status | None:
        return self.last.status if self.last else None

    @property
    def attempt_number(self) -> int:
        """Of the attempt that is going on, or else of the next."""
        return (self.last.number if self.last else 0) + (self.status not in GOING_ON)

    @property
    def fix_key(self) -> str:
        """How a commit names the attempt whose fix it is."""
        return f"{self.ref}/{self.attempt_number}"

    @property
    def signals(self) -> list[tuple[str, int]]:
        return sum((Counter(log.signals) for log in self.logs.values()), Counter()).most_common()

    @property
    def grounds(self) -> Grounds:
        text = digest(self.finding.skill, self.finding.text)
        return Grounds(text=text, logs=len(self.logs), requests=self.requests)

    @property
    def merged(self) -> Attempt | None:
        """The newest attempt whose fix was merged. GitHub closes the issue before we see that."""
        if self.status in PENDING and self.thread.state == "completed":
            return self.last
        return next((a for a in reversed(self.attempts) if a.status == "merged"), None)

    @property
    def has_tries_left(self) -> bool:
        counted = [a for a in self.attempts if a.status not in ("stale", "no-room")]
        return len(counted) < MAX_ATTEMPTS

    @property
    def has_new_grounds(self) -> bool:
        """Whether something has happened since the last attempt that would earn another."""
        if self.last is None or self.last.status in ("working", "stale"):
            return True
        if self.last.status in PENDING:
            return False
        then, now = self.last.grounds, self.grounds
        if now.requests > then.requests:
            return True
        if self.last.status == "declined":
            return False
        if self.last.status == "merged":
            return any(log.after_fix == self.last.number for log in self.logs.values())
        return now.text != then.text or (now.logs > then.logs and self.last.status != "parked")

    @property
    def is_due(self) -> bool:
        unfinished = self.status in ("working", "stale")
        return self.approved and (unfinished or (self.has_new_grounds and self.has_tries_left))

    @property
    def is_out_of_attempts(self) -> bool:
        """It would be due, if it had a try left."""
        return self.approved and self.has_new_grounds and not self.is_due

    @property
    def is_settled(self) -> bool:
        return self.status in _SETTLED and not self.has_new_grounds

    def targets(self, skills: Sequence[Target]) -> list[Target]:
        """The skills that it may mean: by path where that is known, else by name."""
        name = self.finding.skill.lower().strip("/").removesuffix("/skill.md")
        path = self.report.skill if self.report else None
        # As in `plugin:deploy`, a path through a symlink or a mirror, or `deploy (step 2)`.
        bare = re.split(r"[:/]", re.split(r"[\s`(（]", name)[0].removesuffix("/skill.md"))[-1]
        return (
            [s for s in skills if s.path == path and name in (s.name.lower(), s.path.lower())]
            or [s for s in skills if s.path.lower() == name]
            or [s for s in skills if s.name.lower() == name]
            or [s for s in skills if s.name.lower() == bare]
            # Clients show the frontmatter's name, which need not be the folder's.
            or [s for s in skills if str(s.frontmatter.get("name", "/")).lower() in (name, bare)]
        )
