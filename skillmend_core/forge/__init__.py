"""Where issues and pull requests live. Only the publisher calls the methods that write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from skillmend_core.errors import SkillmendError

IssueState = Literal["open", "completed", "not_planned"]
MAX_BODY_CHARACTERS = 65_536
# It marks an issue as meant for skillmend.
LABEL = "skillmend"
# How our branches' names start. A Claude Code Routine may push only below `claude/`.
BRANCH_PREFIXES = OWN_PREFIX, ROUTINE_PREFIX = "skillmend/", "claude/skillmend/"


class NoSuchIssue(SkillmendError):
    """The forge answered, and it has no issue with that number."""


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    author: str
    state: IssueState
    labels: frozenset[str]
    comment_count: int
    reopened: bool
    url: str


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str
    body: str
    author: str
    state: Literal["open", "merged", "closed"]
    branch: str
    head: str
    base_branch: str
    from_fork: bool
    url: str
    # Only `pull_request_from` finds this out.
    closed_by_bot: bool = False


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    # For a review comment on a line: the file and the diff lines that it was left on.
    place: str = ""


Thread = Issue | PullRequest


@dataclass(frozen=True)
class Visibility:
    """The local forge counts as private."""

    issues_private: bool
    skills_private: bool


@dataclass(frozen=True)
class SetupCheck:
    """One part of the set-up. `ok` is None where only a write would tell."""

    name: str
    ok: bool | None
    # What was found and, unless it is ok, the remedy.
    detail: str


class Forge(Protocol):
    """Every failure is a SkillmendError. No write is ever sent twice."""

    def checks(self) -> list[SetupCheck]:
        """Whether a night could run. It writes nothing, and a failure is a Check, not an error."""

    def visibility(self) -> Visibility: ...

    def default_branch(self) -> str: ...

    def branch_prefix(self) -> str:
        """The one of BRANCH_PREFIXES that a new branch takes."""

    def login(self) -> str | None:
        """Whom we write as. An app's token, such as that of Actions, cannot tell."""

    def is_maintainer(self, login: str) -> bool:
        """Whether the login may push to the skills' repository."""

    def issues(self, *, closed_too: bool = False) -> list[Issue]:
        """Oldest first, and without pull requests."""

    def issue(self, number: int) -> Issue:
        """Raises NoSuchIssue for a number that is unused, deleted or a pull request's."""

    def comments(self, issues: Sequence[Issue]) -> dict[int, list[Comment]]:
        """Each issue's comments, oldest first, in few requests."""

    def thread_comments(self, thread: Thread) -> list[Comment]:
        """The conversation as it is now, oldest first."""

    def review_comments(self, pull: PullRequest) -> list[Comment]:
        """Submitted comments on lines, and the texts of reviews that do not approve."""

    def reopeners(self, issue: Issue) -> list[str]:
        """Who reopened it, once for each time."""

    def issue_reference(self, number: int) -> str:
        """How a pull request names the issue: `#12`, or `owner/name#12`."""

    def pull_requests(self) -> list[PullRequest]:
        """The open ones."""

    def pull_request(self, number: int) -> PullRequest: ...

    def pull_request_from(self, branch: str) -> PullRequest | None:
        """The newest one from this repository's branch, in any state.

        "merged" means that the default branch took it, and "closed" that a person or a bot
        closed it.
        Any other end, such as a renamed branch, is an error.
        """

    def fetch(self, branch: str) -> str | None:
        """The branch's tip, now present in the local repository. None if there is no branch."""

    def fetch_pull_request(self, pull: PullRequest) -> str:
        """Its head, now present in the local repository, even from a fork."""

    def create_labels(self, descriptions: Mapping[str, str]) -> None:
        """Those that exist are left as they are."""

    def create_issue(self, title: str, body: str, labels: Sequence[str]) -> Issue: ...

    def set_issue_state(self, issue: Issue, state: IssueState) -> None: ...

    def add_comment(self, thread: Thread, body: str) -> None: ...

    def edit_comment(self, thread: Thread, comment: Comment, body: str) -> None: ...

    def delete_comment(self, thread: Thread, comment: Comment) -> None:
        """One that is gone already is no error."""

    def push(self, branch: str, commit: str, expected: str | None) -> None:
        """Move the branch only if its tip is still `expected`. Never the default branch."""

    def open_pull_request(self, branch: str, title: str, body: str) -> PullRequest: ...

    def edit_pull_request(self, pull: PullRequest, title: str, body: str) -> None: ...

    def close_pull_request(self, pull: PullRequest) -> None: ...
