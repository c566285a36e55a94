"""The forge on github.com or an Enterprise host."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from http import HTTPStatus

from github.Issue import Issue as GitHubIssue
from github.Repository import Repository

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import (
    OWN_PREFIX,
    ROUTINE_PREFIX,
    Comment,
    Issue,
    IssueState,
    NoSuchIssue,
    PullRequest,
    SetupCheck,
    Thread,
    Visibility,
    rules,
)
from skillmend_core.forge.github import comments, values
from skillmend_core.forge.github.address import find_token, locate, repository_name
from skillmend_core.forge.github.api import GitHubApi, RequestRefused
from skillmend_core.forge.github.lookups import Lookups
from skillmend_core.forge.github.remote import Remote
from skillmend_core.forge.github.rights import Rights
from skillmend_core.forge.github.values import same_text
from skillmend_core.forge.merges import has_landed
from skillmend_core.system.git import LOCAL, Git

LABEL_COLOUR = "5319e7"
LABEL_DESCRIPTION_CHARACTERS = 100


class GitHubForge:
    def __init__(self, git: Git, issues_repo: str | None, machine_logins: Sequence[str]) -> None:
        address = locate(git)
        self._git, self._git_proxy = git, address.git_proxy
        self._skills_name = address.repository
        self._issues_name = repository_name(issues_repo or address.repository, "issues_repo")
        self._token = find_token(address)
        self._api = GitHubApi(address, self._token)
        self._lookups = Lookups(self._api)
        self._machines = {login.lower() for login in machine_logins}
        self._filed: dict[int, datetime] = {}

    def checks(self) -> list[SetupCheck]:
        names = self._skills_name, self._issues_name
        return Rights(self._api, self._lookups, lambda: self._remote, *names).checks()

    def visibility(self) -> Visibility:
        return Visibility(issues_private=self._issues.private, skills_private=self._skills.private)

    def default_branch(self) -> str:
        return self._skills.default_branch

    def branch_prefix(self) -> str:
        return ROUTINE_PREFIX if self._git_proxy else OWN_PREFIX

    def login(self) -> str | None:
        return self._lookups.login()

    def is_maintainer(self, login: str) -> bool:
        return self._lookups.is_maintainer(self._skills_name, login)

    def issues(self, *, closed_too: bool = False) -> list[Issue]:
        self._lookups.require_issues(self._issues_name)

        def read() -> list[Issue]:
            state = "all" if closed_too else "open"
            items = self._issues.get_issues(state=state, sort="created", direction="asc")
            return [self._issue(item) for item in items if not values.is_pull_request(item)]

        return self._api.call("list the issues", read)

    def issue(self, number: int) -> Issue:
        def read() -> Issue:
            item = issues.get_issue(number).complete()
            # GitHub also answers for a pull request, and for an issue that moved elsewhere.
            if item.html_url != f"{issues.html_url}/issues/{number}":
                raise missing
            return self._issue(item)

        issues = self._issues
        missing = NoSuchIssue(f"{self._issues_name} has no issue {number}. Check the number.")
        try:
            return self._api.call(f"read issue {number}", read)
        except RequestRefused as error:
            if error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                raise missing from error
            raise

    def comments(self, issues: Sequence[Issue]) -> dict[int, list[Comment]]:
        filed = [self._filed.get(issue.number) for issue in issues if issue.comment_count]
        since = min(filter(None, filed)) - timedelta(seconds=1) if filed and all(filed) else None
        return self._api.call(
            "list the comments", lambda: comments.of_issues(self._issues, issues, since)
        )

    def thread_comments(self, thread: Thread) -> list[Comment]:
        return self._api.call(
            f"list the comments on {thread.url}",
            lambda: comments.of_thread(self._home(thread), thread.number),
        )

    def review_comments(self, pull: PullRequest) -> list[Comment]:
        def read() -> list[Comment]:
            item = self._skills.get_pull(pull.number)
            reviews = list(item.get_reviews())
            # Every comment on a line belongs to a review.
            return values.review_comments(reviews, [*item.get_review_comments()] if reviews else [])

        return self._api.call(f"list the reviews of {pull.url}", read)

    def reopeners(self, issue: Issue) -> list[str]:
        return [actor.login for actor in self._actors(issue, "reopened")]

    def issue_reference(self, number: int) -> str:
        apart = self._issues_name.lower() != self._skills_name.lower()
        return f"{self._issues_name if apart else ''}#{number}"

    def pull_requests(self) -> list[PullRequest]:
        def read() -> list[PullRequest]:
            items = self._skills.get_pulls(state="open", sort="created", direction="asc")
            return [values.pull_request(item) for item in items]

        return self._api.call("list the pull requests", read)

    def pull_request(self, number: int) -> PullRequest:
        return self._api.call(
            f"read pull request {number}",
            lambda: values.pull_request(self._skills.get_pull(number).complete()),
        )

    def pull_request_from(self, branch: str) -> PullRequest | None:
        def read() -> PullRequest | None:
            head = f"{self._skills.owner.login}:{branch}"
            items = self._skills.get_pulls("all", sort="created", direction="desc", head=head)
            pulls = map(values.pull_request, items)
            return next((p for p in pulls if p.branch == branch and not p.from_fork), None)

        pull = self._api.call(f"find the pull request from {branch}", read)
        return pull if pull is None or pull.state == "open" else self._with_true_end(pull)

    def _with_true_end(self, pull: PullRequest) -> PullRequest:
        """GitHub says "merged" of any base branch, and "closed" where nobody declined anything."""
        default = self.default_branch()
        if pull.state == "merged" and pull.base_branch == default:
            return pull
        head, main = self.fetch_pull_request(pull), self.fetch(default)
        if main and has_landed(self._git, head, main):
            # GitHub closes one whose branch is reset to the default branch.
            emptied = pull.state == "closed" and self._git.is_ancestor(head, main)
            return self._with_closer(pull) if emptied else replace(pull, state="merged")
        tips = {ref.removeprefix(LOCAL): tip for ref, tip in self._remote.tips(f"{LOCAL}*").items()}
        if pull.state == "merged":
            cause = f"was merged into {pull.base_branch}. Merge that into {default}"
        elif pull.base_branch not in tips:
            cause = f"was closed when {pull.base_branch} was deleted. Merge its branch by hand"
        elif pull.branch not in tips and head in tips.values():
            cause = "was closed when its branch was renamed. Rename it back and reopen it"
        else:
            return self._with_closer(pull)
        raise SkillmendError(f"{pull.url} {cause}, or close its issues to drop the change.")

    def _with_closer(self, pull: PullRequest) -> PullRequest:
        if not (closers := self._actors(pull, "closed")):
            raise SkillmendError(f"GitHub does not yet say who closed {pull.url}. Run again.")
        login, is_app = closers[-1]
        # To GitHub a machine account is a user, so only the settings can tell it from a person.
        return replace(pull, closed_by_bot=is_app or login.lower() in self._machines)

    def fetch(self, branch: str) -> str | None:
        return self._remote.fetch(rules.branch_ref(branch))

    def fetch_pull_request(self, pull: PullRequest) -> str:
        if head := self._remote.fetch(f"refs/pull/{pull.number}/head"):
            return head
        raise SkillmendError(f"GitHub has no commits for {pull.url} yet. Run again in a minute.")

    def create_labels(self, descriptions: Mapping[str, str]) -> None:
        def existing() -> set[str]:
            return {label.name.lower() for label in self._issues.get_labels()}

        def create(name: str, description: str) -> None:
            self._api.write(
                f"create the label {name}",
                lambda: self._issues.create_label(name, LABEL_COLOUR, description),
                lambda: name.lower() in existing(),
            )

        present = self._api.call("list the labels", existing)
        for name, description in descriptions.items():
            # Someone who only reads may still file issues, whose labels GitHub drops.
            if name.lower() not in present and not self._lookups.only_reads(self._issues_name):
                try:
                    create(name, description[:LABEL_DESCRIPTION_CHARACTERS])
                except RequestRefused as error:
                    if "already_exists" not in error.reason:
                        raise

    def create_issue(self, title: str, body: str, labels: Sequence[str]) -> Issue:
        def send() -> Issue:
            return self._issue(self._issues.create_issue(title, body, labels=list(labels)))

        def look() -> Issue | None:
            newest = self._issues.get_issues(sort="created", direction="desc").get_page(0)
            issues = (self._issue(item) for item in newest if not values.is_pull_request(item))
            ours = (i for i in issues if same_text(i.title, title) and self._is_ours(i, body))
            return next(ours, None)

        rules.check_body(body)
        return self._api.write("file an issue", send, look)

    def set_issue_state(self, issue: Issue, state: IssueState) -> None:
        new, reason = ("open", "reopened") if state == "open" else ("closed", state)
        self._api.write(
            f"change the state of {issue.url}",
            lambda: self._issues.get_issue(issue.number).edit(state=new, state_reason=reason),
            lambda: self.issue(issue.number).state == state,
        )

    def add_comment(self, thread: Thread, body: str) -> None:
        def look() -> bool:
            ours = [c for c in self.thread_comments(thread) if self._lookups.is_us(c.author)]
            return any(same_text(last.body, body) for last in ours[-1:])

        rules.check_body(body)
        item = self._home(thread).get_issue(thread.number)
        self._api.write(f"comment on {thread.url}", lambda: item.create_comment(body), look)

    def edit_comment(self, thread: Thread, comment: Comment, body: str) -> None:
        def send() -> None:
            item = self._home(thread).get_issue(thread.number)
            item.get_comment(values.github_id(comment)).edit(body)

        def look() -> bool:
            now = self.thread_comments(thread)
            return any(c.id == comment.id and same_text(c.body, body) for c in now)

        rules.check_body(body)
        self._api.write(f"edit a comment on {thread.url}", send, look)

    def delete_comment(self, thread: Thread, comment: Comment) -> None:
        def gone() -> bool:
            return all(c.id != comment.id for c in self.thread_comments(thread))

        item = self._home(thread).get_issue(thread.number).get_comment(values.github_id(comment))
        try:
            self._api.write(f"delete a comment on {thread.url}", item.delete, gone)
        except RequestRefused:
            if not gone():
                raise

    def push(self, branch: str, commit: str, expected: str | None) -> None:
        rules.check_push(self._git, branch, commit, self.default_branch())
        self._remote.push(branch, commit, expected)

    def open_pull_request(self, branch: str, title: str, body: str) -> PullRequest:
        def send() -> PullRequest:
            item = self._skills.create_pull(self.default_branch(), branch, title=title, body=body)
            return values.pull_request(item)

        def look() -> PullRequest | None:
            pull = self.pull_request_from(branch)
            return pull if pull and pull.state == "open" and self._is_ours(pull, body) else None

        rules.check_body(body)
        return self._api.write(f"open a pull request from {branch}", send, look)

    def edit_pull_request(self, pull: PullRequest, title: str, body: str) -> None:
        def look() -> bool:
            now = self.pull_request(pull.number)
            return same_text(now.title, title) and same_text(now.body, body)

        rules.check_body(body)
        self._api.write(
            f"edit {pull.url}", lambda: self._skills.get_pull(pull.number).edit(title, body), look
        )

    def close_pull_request(self, pull: PullRequest) -> None:
        def over() -> bool:
            return self.pull_request(pull.number).state != "open"

        if not over():
            item = self._skills.get_pull(pull.number)
            self._api.write(f"close {pull.url}", lambda: item.edit(state="closed"), over)

    @property
    def _skills(self) -> Repository:
        return self._lookups.repository(self._skills_name)

    @property
    def _issues(self) -> Repository:
        return self._lookups.repository(self._issues_name)

    @cached_property
    def _remote(self) -> Remote:
        if self._git_proxy:
            return Remote(self._git, self._git_proxy, None, self._api.pause)
        return Remote(self._git, self._skills.clone_url, self._token, self._api.pause)

    def _actors(self, thread: Thread, action: str) -> list[values.Actor]:
        def read() -> list[values.Actor]:
            events = self._home(thread).get_issue(thread.number).get_events()
            return [values.actor(event.actor) for event in events if event.event == action]

        return self._api.call(f"list the events of {thread.url}", read)

    def _home(self, thread: Thread) -> Repository:
        return self._issues if isinstance(thread, Issue) else self._skills

    def _issue(self, item: GitHubIssue) -> Issue:
        self._filed[item.number] = item.created_at
        return values.issue(item)

    def _is_ours(self, text: Thread, body: str) -> bool:
        return same_text(text.body, body) and self._lookups.is_us(text.author)
