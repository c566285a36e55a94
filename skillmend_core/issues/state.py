"""A finding with its history on the forge, and what follows from that history."""

from collections import Counter
from dataclasses import dataclass, field

from skillmend_core.forge import PullRequest, Thread
from skillmend_core.issues.finding import Finding
from skillmend_core.issues.markers import Attempt, IssueHeader, RetryBasis, Sighting
from skillmend_core.issues.status import (
    PENDING,
    SETTLED,
    TRANSITIONS,
    UNCOUNTED,
    UNFINISHED,
    Status,
)
from skillmend_core.targets.discovery import TargetsByName, matching
from skillmend_core.targets.target import Target
from skillmend_core.text import digest

# The first, and two more on new grounds.
MAX_ATTEMPTS = 3
# Where issues are in another repository, an issue and a pull request can have one number.
REVIEW_PREFIX = "pr"


@dataclass(eq=False)
class TrackedFinding:
    # Its issue, or the pull request on which a maintainer asked for a change.
    thread: Thread
    index: int
    finding: Finding
    approved: bool = True
    report: IssueHeader | None = None
    # Maintainers' logs are evidence. Other people's affect only the order of work.
    logs: dict[str, Sighting] = field(default_factory=dict)
    other_logs: int = 0
    requests: int = 0
    attempts: list[Attempt] = field(default_factory=list)
    # On a pull request: the review comments that it stands for.
    comments: list[int] = field(default_factory=list)
    # A merge closed the issue before a night could record it, and the fix was in that merge.
    has_unrecorded_merge: bool = False

    @property
    def ref(self) -> str:
        """`12` for the first finding of issue 12, then `12.2`. `pr13` for a review of 13."""
        prefix = REVIEW_PREFIX if self.is_request else ""
        return f"{prefix}{self.thread.number}.{self.index}".removesuffix(".1")

    @property
    def uid(self) -> str:
        """Made from its words, since other clones and forges reuse `ref`. An edit keeps it."""
        stored = next((attempt.uid for attempt in self.attempts if attempt.uid), "")
        return stored or digest(self.ref, self.thread.title, self.finding.skill, self.finding.text)

    @property
    def is_request(self) -> bool:
        """Whether it stands for review comments on a pull request, and not for an issue."""
        return isinstance(self.thread, PullRequest)

    def is_named(self, ref: str) -> bool:
        return ref.lstrip("#").removesuffix(".1") == self.ref

    @property
    def last(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def status(self) -> Status | None:
        return self.last.status if self.last else None

    @property
    def going_on(self) -> Attempt | None:
        return self.last if self.status in TRANSITIONS else None

    @property
    def days_begun(self) -> list[str]:
        return self.attempts[-1].days if self.status is Status.WORKING else []

    def moved_to(self, status: Status) -> Attempt:
        """The attempt that is going on, or else the next one, at its new status."""
        attempt = self.going_on or Attempt(
            finding=self.index,
            number=self.attempt_number,
            status=Status.WORKING,
            uid=self.uid,
            comments=self.comments,
        )
        assert status in TRANSITIONS[attempt.status], (attempt.status, status)
        grounds = attempt.grounds if attempt.status in PENDING else self.grounds
        return attempt.model_copy(update={"status": status, "grounds": grounds})

    @property
    def attempt_number(self) -> int:
        """Of the attempt that is going on, or else of the next."""
        return (self.last.number if self.last else 0) + (self.going_on is None)

    @property
    def fix_key(self) -> str:
        """How a commit names the attempt whose fix it is. Version 1 records have no `uid`."""
        uid = self.going_on.uid if self.going_on else self.uid
        return f"{self.ref}/{self.attempt_number}/{uid}".removesuffix("/")

    @property
    def signals(self) -> list[tuple[str, int]]:
        return sum((Counter(log.signals) for log in self.logs.values()), Counter()).most_common()

    @property
    def grounds(self) -> RetryBasis:
        text = digest(self.finding.skill, self.finding.text)
        return RetryBasis(text=text, logs=len(self.logs), requests=self.requests)

    @property
    def merged(self) -> Attempt | None:
        """The newest attempt whose fix was merged."""
        if self.status in PENDING and self.has_unrecorded_merge:
            return self.last
        return next((a for a in reversed(self.attempts) if a.status is Status.MERGED), None)

    @property
    def has_tries_left(self) -> bool:
        counted = [a for a in self.attempts if a.status not in UNCOUNTED]
        return len(counted) < MAX_ATTEMPTS

    @property
    def has_new_grounds(self) -> bool:
        """Whether something has happened since the last attempt that would earn another."""
        if self.last is None or self.last.status in UNFINISHED:
            return True
        if self.last.status in PENDING:
            return False
        then, now = self.last.grounds, self.grounds
        if now.requests > then.requests:
            return True
        if self.last.status is Status.DECLINED:
            return False
        if self.last.status is Status.MERGED:
            return any(log.after_fix == self.last.number for log in self.logs.values())
        return now.text != then.text or (
            now.logs > then.logs and self.last.status is not Status.PARKED
        )

    @property
    def is_due(self) -> bool:
        unfinished = self.status in UNFINISHED
        return self.approved and (unfinished or (self.has_new_grounds and self.has_tries_left))

    @property
    def is_out_of_attempts(self) -> bool:
        """It would be due, if it had a try left."""
        return self.approved and self.has_new_grounds and not self.is_due

    @property
    def is_settled(self) -> bool:
        return self.status in SETTLED and not self.has_new_grounds

    def candidates(self, by_name: TargetsByName) -> list[Target]:
        """The targets that it may mean: by path where that is known, else by name."""
        name, path = self.finding.skill, self.report.skill if self.report else None
        targets = by_name.to_search(name)
        return matching([s for s in targets if s.path == path], name) or matching(targets, name)
