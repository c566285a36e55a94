"""What GitHub stores, and what it does by itself when a branch moves."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

from skillmend_core.system.git import Git

_ticks = count(1)
CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"
    r"(?:(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)(?:#|/issues/)|#|GH-)(\d+)\b",
    re.I,
)


def now():
    """A clock that moves a second each time it is read."""
    return f"{datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(_ticks)):%FT%TZ}"


@dataclass
class Token:
    """A login that ends in [bot] makes it an app's, and `scopes` make it a classic one."""

    login: str
    reads: tuple = ("contents", "issues", "pull_requests")
    writes: tuple = ("contents", "issues", "pull_requests")
    scopes: str | None = None

    @property
    def is_app(self):
        return self.login.endswith("[bot]")


@dataclass
class Note:
    """A comment, a review or a comment on a line. An author of None is a deleted account."""

    id: int
    author: str | None
    body: str
    extra: dict = field(default_factory=dict)
    created: str = field(default_factory=now)
    edited: str = ""


@dataclass
class Thread:
    """An issue or, with a branch, a pull request."""

    number: int
    title: str
    body: str
    author: str | None
    labels: list = field(default_factory=list)
    state: str = "open"
    reason: str | None = None
    locked: bool = False
    created: str = field(default_factory=now)
    comments: list = field(default_factory=list)
    events: list = field(default_factory=list)
    branch: str = ""
    base: str = ""
    head: str = ""
    fork: bool = False
    merged_at: str | None = None
    reviews: list = field(default_factory=list)
    lines: list = field(default_factory=list)

    def set_state(self, state, by, reason=None):
        if state != self.state:
            self.events.append(("reopened" if state == "open" else "closed", by))
            self.reason = "reopened" if state == "open" else "completed"
        if state == "closed" and reason:
            self.reason = reason
        self.state = state


@dataclass
class Repository:
    id: int
    name: str
    git: Git
    # Every repository on the server, for references from one to another.
    all: dict = field(repr=False)
    default_branch: str = "main"
    private: bool = True
    has_issues: bool = True
    archived: bool = False
    actions_may_open_pulls: bool = True
    # Branches that need signed commits: patterns in a ruleset, and names under branch protection.
    signed_by_rule: tuple = ()
    signed_by_protection: tuple = ()
    roles: dict = field(default_factory=dict)
    # Those whose role comes from the organisation.
    members: set = field(default_factory=set)
    labels: dict = field(default_factory=dict)
    threads: dict = field(default_factory=dict)
    # GitHub numbers each kind of note apart.
    ids: dict = field(default_factory=dict)
    default_tip: str | None = None

    def role(self, login):
        return self.roles.get(login.lower(), "none" if self.private else "read")

    def may_push(self, login):
        return login.endswith("[bot]") or self.role(login) in ("admin", "maintain", "write")

    def tip(self, branch):
        return self.git.commit_of(f"refs/heads/{branch}")

    def add_issue(self, title, body, author, labels=()):
        kept = labels if author and self.may_push(author) else ()
        names = [self.labels.setdefault(name.lower(), name) for name in kept]
        number = max(self.threads, default=0) + 1
        self.threads[number] = Thread(number, title.strip(), body, author, names)
        return self.threads[number]

    def add_pull(self, title, body, author, branch, head, base=None, fork=False):
        pull = self.add_issue(title, body, author)
        pull.branch, pull.base, pull.fork = branch, base or self.default_branch, fork
        self._set_head(pull, head)
        return pull

    def add_note(self, thread, kind, author, body, **extra):
        self.ids[kind] = self.ids.get(kind, 0) + 1
        getattr(thread, kind).append(note := Note(self.ids[kind], author, body, extra))
        return note

    def mark_merged(self, pull, by):
        pull.merged_at = now()
        pull.set_state("closed", by)
        if pull.base == self.default_branch:
            self._obey_keywords(pull.body, by)

    def after_push(self, by):
        for pull in self.threads.values():
            if pull.branch and pull.state == "open" and not pull.fork:
                self._follow_branch(pull, by)
        old, self.default_tip = self.default_tip, self.tip(self.default_branch)
        if old and old != self.default_tip:
            self._obey_keywords(
                self.git.run("log", "--format=%B", f"{old}..{self.default_tip}"), by
            )

    def _follow_branch(self, pull, by):
        tip = self.tip(pull.branch)
        landed = tip and self.git.is_ancestor(tip, pull.base)
        if landed and tip == pull.head:
            self.mark_merged(pull, by)
        elif landed or not tip:
            pull.set_state("closed", by)
        if tip and tip != pull.head:
            self._set_head(pull, tip)

    def _set_head(self, pull, commit):
        pull.head = commit
        self.git.run("update-ref", f"refs/pull/{pull.number}/head", commit)

    def _obey_keywords(self, text, by):
        for name, number in CLOSING.findall(text):
            home = self.all.get(name.lower()) if name else self
            issue = home and home.threads.get(int(number))
            if issue and issue.state == "open":
                issue.set_state("closed", by)
