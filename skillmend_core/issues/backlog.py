"""Read the forge's issues, believing only those whom the repository trusts."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import BRANCH_PREFIXES, LABEL, Comment, Forge, Issue, PullRequest
from skillmend_core.issues.finding import Finding, UnreadableIssue, read_findings, visible
from skillmend_core.issues.markers import (
    Attempt,
    IssueHeader,
    Marker,
    Notice,
    PullRequestHeader,
    Sightings,
    has_marker,
    read_marker,
)
from skillmend_core.issues.state import REVIEW_PREFIX, TrackedFinding
from skillmend_core.issues.status import PENDING
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from skillmend_core.targets.target import Target
from skillmend_core.text import digest

# An approval's code, or a finding. The first other word starts the remarks, which may hold numbers.
_ARGUMENT = rf"[0-9a-f]{{16}}\b|(?:{REVIEW_PREFIX})?\d+(?:\.\d+)?\b"
# Four spaces would make it a code block, which only quotes a command.
_COMMAND = re.compile(
    rf"(?:\s*\n)? {{0,3}}/skillmend[ \t]+(\w+)((?:(?>(?:[ \t,#`]|and)+)(?:{_ARGUMENT}))*)", re.I
)


@dataclass(frozen=True)
class Trust:
    forge: Forge
    settings: Settings

    def __call__(self, login: str) -> bool:
        named = (name.lower() for name in self.settings.trusted_logins)
        return login.lower() in named or self.forge.is_maintainer(login)

    def markers(self, comments: Sequence[Comment]) -> list[tuple[Comment, Marker]]:
        """The markers that count."""
        marked = (c for c in comments if has_marker(c.body) and self(c.author))
        return [(c, marker) for c in marked if (marker := read_marker(c.body, trusted=True))]

    def commands(self, comments: Sequence[Comment], verb: str) -> list[list[str]]:
        """The arguments of each maintainer's comment that starts `/skillmend VERB`."""
        return [
            re.findall(_ARGUMENT, match[2].lower())
            for comment in comments
            if (match := _COMMAND.match(comment.body))
            and match[1].lower() == verb
            and self.forge.is_maintainer(comment.author)
        ]


@dataclass
class Backlog:
    findings: list[TrackedFinding] = field(default_factory=list)
    # Issues meant for us that cannot be understood, and why.
    unreadable: list[tuple[Issue, str]] = field(default_factory=list)
    # The notices already given, by issue number and key.
    notices: set[tuple[int, str]] = field(default_factory=set)
    # One issue that cannot be checked does not hold up the others.
    errors: list[str] = field(default_factory=list)


def approval_code(issue: Issue) -> str:
    """An approval names this, so it lapses when the text changes."""
    return digest(issue.title, issue.body)


def attempts_in(markers: Sequence[Marker], finding: int) -> list[Attempt]:
    """In order. Where two runs raced to record one, the first comment holds."""
    own = [m for m in markers if isinstance(m, Attempt) and m.finding == finding]
    return sorted({a.number: a for a in reversed(own)}.values(), key=lambda a: a.number)


def open_proposals(trust: Trust) -> list[tuple[PullRequest, PullRequestHeader]]:
    """The open pull requests that are ours."""
    return [
        (pull, header)
        for pull in trust.forge.pull_requests()
        if pull.branch.startswith(BRANCH_PREFIXES)
        and not pull.from_fork
        and isinstance(header := read_marker(pull.body, trusted=False), PullRequestHeader)
        and trust(pull.author)
    ]


def load_backlog(trust: Trust, targets: Sequence[Target], *, closed_too: bool = False) -> Backlog:
    backlog = Backlog()
    ours: dict[Issue, list[Finding]] = {}
    for issue in trust.forge.issues(closed_too=closed_too):
        try:
            if findings := read_findings(issue.body) or _free_form(issue, targets):
                ours[issue] = findings
        except UnreadableIssue as fault:
            ours[issue] = []
            backlog.unreadable.append((issue, str(fault)))
    comments = trust.forge.comments(list(ours))
    for issue, findings in ours.items():
        try:
            _read_issue(backlog, trust, issue, findings, comments.get(issue.number, []))
        except SkillmendError as error:
            backlog.errors.append(f"Issue {issue.number}: {error}")
    by_path = {target.path: target for target in targets}
    for tracked in backlog.findings:
        last = tracked.last
        if last and last.status in PENDING and tracked.thread.state == "completed":
            target, number = by_path.get(last.skill), tracked.thread.number
            tracked.has_unrecorded_merge = _was_merged(trust.forge, number, last, target)
    return backlog


def _was_merged(forge: Forge, issue: int, attempt: Attempt, target: Target | None) -> bool:
    """A closed issue is no evidence, since a person can close one and merge nothing."""
    if not ((fix := attempt.fix) and target):
        return False
    if fix.is_in(target.texts):
        return True
    with suppress(SkillmendError):
        pull = forge.pull_request_from(attempt.branch)
        # A fix that was dropped before the merge is no longer named in the description.
        named = rf"{re.escape(forge.issue_reference(issue))}\b"
        if not (pull and pull.state == "merged" and re.search(named, pull.body)):
            return False
        if not fix.is_left_out(target.texts):
            return True
        # The old wording is back. A person may have restored it before the merge, or after.
        paths = {edit.file: target.repo_path(edit.file) for edit in fix.edits}
        had = Git(target.root).files_at(forge.fetch_pull_request(pull), paths.values())
        return fix.is_in({f: had.get(p, b"").decode(errors="replace") for f, p in paths.items()})
    return False


def _free_form(issue: Issue, targets: Sequence[Target]) -> list[Finding]:
    """An issue with our label is one finding, about the one target that it names."""
    if LABEL not in map(str.lower, issue.labels):
        return []
    text = f"{visible(issue.title)}\n\n{visible(issue.body)}".strip()
    for place in (issue.title.lower(), text.lower()):
        by_path = {s.path for s in targets if "/" in s.path and _has_name(place, s.path.lower())}
        named = by_path or {s.name for s in targets if _has_name(place, s.name.lower())}
        if len(named) == 1:
            return [Finding(skill=named.pop(), category="other", description=text, direction="")]
    raise UnreadableIssue("it does not name exactly one skill, command, agent or instruction file")


def _has_name(text: str, name: str) -> bool:
    """Japanese and Chinese put no space around a name."""
    return name in text and bool(
        re.search(rf"(?<![a-z0-9_-]){re.escape(name)}(?![a-z0-9_-])", text)
    )


def _names_ref(tracked: TrackedFinding, named: list[str], findings: list[Finding]) -> bool:
    """On issue 2, `2` is the second finding if there is one."""
    indexes = {str(index) for index in range(1, len(findings) + 1)}
    return any(tracked.is_named(ref) for ref in named if ref not in indexes)


def _read_issue(
    backlog: Backlog, trust: Trust, issue: Issue, findings: list[Finding], comments: list[Comment]
) -> None:
    markers = [marker for _, marker in trust.markers(comments)]
    backlog.notices |= {(issue.number, m.key) for m in markers if isinstance(m, Notice)}
    own = trust(issue.author)
    approved = own or [approval_code(issue)] in (a[:1] for a in trust.commands(comments, "approve"))
    head = read_marker(issue.body, trusted=own)
    report = head if isinstance(head, IssueHeader) else None
    retries = trust.commands(comments, "retry")
    reopenings = sum(map(trust, trust.forge.reopeners(issue))) if issue.reopened else 0
    reopenings = max(reopenings - sum(m.reopenings for m in markers if isinstance(m, Sightings)), 0)
    claimed = [read_marker(comment.body, trusted=False) for comment in comments]
    for index, finding in enumerate(findings, 1):
        tracked = TrackedFinding(issue, index, finding, approved, report if own else None)
        tracked.attempts = attempts_in(markers, index)
        tracked.requests = reopenings + sum(
            not named or str(index) in named or _names_ref(tracked, named, findings)
            for named in retries
        )
        tracked.logs = dict(tracked.report.logs if tracked.report else {})
        for marker in markers:
            if isinstance(marker, Sightings) and marker.finding == index:
                tracked.logs |= marker.logs
        heard = (m for m in claimed if isinstance(m, Sightings) and m.finding == index)
        tracked.other_logs = len({log for m in heard for log in m.logs} - tracked.logs.keys())
        backlog.findings.append(tracked)
