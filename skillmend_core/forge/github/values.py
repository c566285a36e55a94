"""PyGithub's objects as our values. Only listed fields are read: another costs a request."""

from enum import IntEnum
from typing import NamedTuple

from github.Issue import Issue as GitHubIssue
from github.IssueComment import IssueComment
from github.NamedUser import NamedUser
from github.Organization import Organization
from github.PullRequest import PullRequest as GitHubPull
from github.PullRequestComment import PullRequestComment
from github.PullRequestReview import PullRequestReview

from skillmend_core.forge import Comment, Issue, IssueState, PullRequest

# What GitHub calls every deleted account.
GHOST = "ghost"


class _Sequence(IntEnum):
    """GitHub numbers each kind of comment apart, so our last digit tells them apart."""

    CONVERSATION = 0
    LINE = 1
    REVIEW = 2


def login(user: NamedUser | Organization | None) -> str:
    return user.login if user else GHOST


class Actor(NamedTuple):
    login: str
    is_app: bool


def actor(user: NamedUser | Organization | None) -> Actor:
    """An app's login need not end in `[bot]`."""
    return Actor(login(user), user is not None and user.type == "Bot")


def is_pull_request(item: GitHubIssue) -> bool:
    # On a plain issue, reading `pull_request` would fetch the issue again.
    return item.html_url.split("/")[-2] == "pull"


def issue(item: GitHubIssue) -> Issue:
    state: IssueState = "open"
    if item.state != "open":
        state = "completed" if item.state_reason in ("completed", None) else "not_planned"
    return Issue(
        number=item.number,
        title=item.title,
        body=item.body or "",
        author=login(item.user),
        state=state,
        labels=frozenset(label.name for label in item.labels),
        comment_count=item.comments,
        reopened=item.state_reason == "reopened",
        url=item.html_url,
    )


def pull_request(item: GitHubPull) -> PullRequest:
    return PullRequest(
        number=item.number,
        title=item.title,
        body=item.body or "",
        author=login(item.user),
        state="open" if item.state == "open" else "merged" if item.merged_at else "closed",
        branch=item.head.ref,
        head=item.head.sha,
        base_branch=item.base.ref,
        # A fork that was deleted has no repository.
        from_fork=item.head.repo is None or item.head.repo.id != item.base.repo.id,
        url=item.html_url,
    )


def comment(item: IssueComment) -> Comment:
    return Comment(item.id * 10 + _Sequence.CONVERSATION, login(item.user), item.body or "")


def github_id(comment: Comment) -> int:
    return comment.id // 10


def review_comments(
    reviews: list[PullRequestReview], lines: list[PullRequestComment]
) -> list[Comment]:
    """Oldest first. A review that is not yet submitted shows to its author's own token."""
    pending = {review.id for review in reviews if review.state == "PENDING"}
    dated = [
        (r.submitted_at, Comment(r.id * 10 + _Sequence.REVIEW, login(r.user), r.body))
        for r in reviews
        if r.body and r.state in ("COMMENTED", "CHANGES_REQUESTED")
    ]
    for line in lines:
        if line.pull_request_review_id not in pending:
            place = f"{line.path}\n{line.diff_hunk}"
            ours = Comment(line.id * 10 + _Sequence.LINE, login(line.user), line.body, place)
            dated.append((line.created_at, ours))
    return [comment for _, comment in sorted(dated, key=lambda pair: pair[0])]


def same_text(stored: str | None, sent: str) -> bool:
    """Line ends and outer white space are not relied on to come back as sent."""
    return (stored or "").strip().splitlines() == sent.strip().splitlines()
