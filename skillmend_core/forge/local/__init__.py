"""The forge that needs no set-up: files and branches in the repository's own git folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import (
    LABEL,
    OWN_PREFIX,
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
from skillmend_core.forge.local.page import PERSON, Page, PageHeader, read
from skillmend_core.forge.local.store import Kind, Store
from skillmend_core.forge.merges import branch_state, may_be_reworded
from skillmend_core.system.git import Git
from skillmend_core.templates import count

LOGIN = "skillmend"
STALE_LOCK_MS = 2_000


class LocalForge:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._store = Store(git.state_folder)

    def checks(self) -> list[SetupCheck]:
        def branch() -> str:
            if not self._git.default_tips():
                raise SkillmendError(f"{self.default_branch()} has no commit. Commit the skills.")
            return f"Changes start from {self.default_branch()}."

        def files() -> str:
            self._store.require_writable()
            pulls = [read(path) for path in self._store.paths("pulls").values()]
            issues = self.issues(closed_too=True)
            counts = f"{count(len(issues), 'issue')} and {count(len(pulls), 'pull request')}"
            return f"{counts} are in {self._git.state_folder}."

        return [rules.attempt("default branch", branch), rules.attempt("local forge", files)]

    def visibility(self) -> Visibility:
        return Visibility(issues_private=True, skills_private=True)

    def default_branch(self) -> str:
        return self._git.default_branch

    def branch_prefix(self) -> str:
        return OWN_PREFIX

    def login(self) -> str | None:
        return LOGIN

    def is_maintainer(self, login: str) -> bool:
        return True

    def issues(self, *, closed_too: bool = False) -> list[Issue]:
        issues = (_issue(number, path) for number, path in self._store.paths("issues").items())
        return [issue for issue in issues if closed_too or issue.state == "open"]

    def issue(self, number: int) -> Issue:
        if path := self._store.paths("issues").get(number):
            return _issue(number, path)
        raise NoSuchIssue(f"{self._git.state_folder} has no issue {number}. Check the number.")

    def comments(self, issues: Sequence[Issue]) -> dict[int, list[Comment]]:
        return {issue.number: self.thread_comments(issue) for issue in issues}

    def thread_comments(self, thread: Thread) -> list[Comment]:
        return read(Path(thread.url)).comments

    def review_comments(self, pull: PullRequest) -> list[Comment]:
        return []

    def reopeners(self, issue: Issue) -> list[str]:
        return _reopeners(read(Path(issue.url)).header)

    def issue_reference(self, number: int) -> str:
        return f"#{number}"

    def pull_requests(self) -> list[PullRequest]:
        pages = ((n, path, read(path).header) for n, path in self._store.paths("pulls").items())
        paths = {number: path for number, path, header in pages if header.state == "open"}
        mains = self._git.default_tips() if paths else []
        pulls = (self._pull(number, path, mains) for number, path in paths.items())
        return [pull for pull in pulls if pull.state == "open"]

    def pull_request(self, number: int) -> PullRequest:
        return self._pull(number, self._store.path("pulls", number))

    def pull_request_from(self, branch: str) -> PullRequest | None:
        for number, path in reversed(self._store.paths("pulls").items()):
            if read(path).header.branch == branch:
                return self._pull(number, path)
        return None

    def fetch(self, branch: str) -> str | None:
        if branch == self.default_branch():
            return next(iter(self._git.default_tips()), None)
        if tip := self._tip(rules.branch_ref(branch)):
            return tip
        if (pull := self.pull_request_from(branch)) and pull.state == "open":
            if any(may_be_reworded(self._git, pull.head, m) for m in self._git.default_tips()):
                raise SkillmendError(
                    f"The branch {branch} is gone, and {self.default_branch()} has other words in "
                    "the place that it changed, so it may have been merged or declined. "
                    f"Set `state: merged` or `state: closed` in {pull.url}."
                )
            raise SkillmendError(
                f"The branch {branch} of an open pull request is missing, but it seems renamed "
                f"or lost, not deleted. Bring it back with `git branch {branch} {pull.head[:12]}`. "
                f"To decline the change, set `state: closed` in {pull.url}."
            )
        return None

    def fetch_pull_request(self, pull: PullRequest) -> str:
        return self.pull_request(pull.number).head

    def create_labels(self, descriptions: Mapping[str, str]) -> None:
        """A label here is only a word in an issue's header."""

    def create_issue(self, title: str, body: str, labels: Sequence[str]) -> Issue:
        rules.check_body(body)
        header = PageHeader(title=title, author=LOGIN, labels=list(labels))
        return self.issue(self._store.add("issues", Page(header, body, [])))

    def set_issue_state(self, issue: Issue, state: IssueState) -> None:
        with self._edit(issue) as page:
            if state == "open" and page.header.was_closed:
                page.header.reopened_by.append(LOGIN)
            page.header.state, page.header.was_closed = state, state != "open"

    def add_comment(self, thread: Thread, body: str) -> None:
        rules.check_body(body)
        with self._edit(thread) as page:
            page.comment(LOGIN, body)

    def edit_comment(self, thread: Thread, comment: Comment, body: str) -> None:
        rules.check_body(body)
        with self._edit(thread) as page:
            if all(old.id != comment.id for old in page.comments):
                raise SkillmendError(f"Comment {comment.id} is gone from {thread.url}. Run again.")
            page.comments = [
                replace(old, body=body) if old.id == comment.id else old for old in page.comments
            ]

    def delete_comment(self, thread: Thread, comment: Comment) -> None:
        with self._edit(thread) as page:
            page.comments = [old for old in page.comments if old.id != comment.id]

    def push(self, branch: str, commit: str, expected: str | None) -> None:
        rules.check_push(self._git, branch, commit, self.default_branch())
        ref = rules.branch_ref(branch)
        if f"branch {ref}" in self._git.run("worktree", "list", "--porcelain").split("\n"):
            raise SkillmendError(
                f"The branch {branch} is checked out, so it was left as it is. "
                "Switch to another branch, then run again."
            )
        with self._store.locked():
            if (tip := self._tip(ref)) not in (expected, commit):
                raise rules.branch_moved(branch)
            # This settles an earlier pull request, before its branch means something else.
            pull = self.pull_request_from(branch)
            if tip != commit:
                self._set_ref(ref, commit, expected or "")
            if pull and pull.state == "open":
                self._set_ref(_head_ref(pull.number), commit)

    def open_pull_request(self, branch: str, title: str, body: str) -> PullRequest:
        rules.check_body(body)
        with self._store.locked():
            if (pull := self.pull_request_from(branch)) and pull.state == "open":
                raise SkillmendError(f"A pull request already exists for {branch}: see {pull.url}.")
            if not (tip := self.fetch(branch)):
                raise SkillmendError(f"There is no branch {branch}. Push it first.")
            if any(self._git.is_ancestor(tip, main) for main in self._git.default_tips()):
                raise SkillmendError(f"No commits on {branch} are new. Push a change first.")
            self._set_ref(_head_ref(self._store.next_number()), tip)
            header = PageHeader(title=title, author=LOGIN, branch=branch)
            return self.pull_request(self._store.add("pulls", Page(header, body, [])))

    def edit_pull_request(self, pull: PullRequest, title: str, body: str) -> None:
        rules.check_body(body)
        with self._edit(pull) as page:
            page.header.title, page.body = title, body

    def close_pull_request(self, pull: PullRequest) -> None:
        if self.pull_request(pull.number).state == "open":
            with self._edit(pull) as page:
                page.header.state = "closed"

    @contextmanager
    def _edit(self, thread: Thread) -> Iterator[Page]:
        kind: Kind = "issues" if isinstance(thread, Issue) else "pulls"
        with self._store.edit(kind, thread.number) as page:
            if kind == "issues":
                page.header.reopened_by = _reopeners(page.header)
                page.header.was_closed = page.header.state != "open"
            yield page

    def _set_ref(self, ref: str, *values: str) -> None:
        """With the store locked. Git holds a ref's lock for a moment, unless it was killed."""
        update = ("update-ref", "--no-deref", ref, *values)
        lock = self._git.state_folder.parent / f"{ref}.lock"
        done = self._git.call("-c", f"core.filesRefLockTimeout={STALE_LOCK_MS}", *update)
        if done.returncode:
            if b"File exists" in done.stderr and lock.is_file():
                lock.unlink()
            self._git.run(*update)

    def _tip(self, ref: str) -> str | None:
        return self._git.tips(ref).get(ref)

    def _pull(self, number: int, path: Path, mains: Sequence[str] = ()) -> PullRequest:
        page = read(path)
        header, state = page.header, page.header.state
        branch = [rules.branch_ref(header.branch)] if header.branch else []
        tips = self._git.tips(_head_ref(number), *branch)
        head = recorded = tips.pop(_head_ref(number), None)
        tip = next(iter(tips.values()), None)
        if not (head := head or tip):
            raise SkillmendError(f"{path} names no branch that exists. Set `branch`, or delete it.")
        if state == "open":
            state = branch_state(
                self._git, header.branch, head, tip, mains or self._git.default_tips()
            )
            head = tip or head
            if state != "open":
                with self._store.edit("pulls", number) as settled:
                    self._set_ref(_head_ref(number), head)
                    settled.header.state = state
            elif head != recorded:
                with self._store.locked():
                    self._set_ref(_head_ref(number), head)
        return PullRequest(
            number=number,
            title=header.title,
            body=page.body,
            author=header.author,
            state=state if state == "open" or state == "merged" else "closed",
            branch=header.branch,
            head=head,
            base_branch=self.default_branch(),
            from_fork=False,
            url=str(path),
        )


def _head_ref(number: int) -> str:
    """Keeps a pull request's commits when its branch is deleted."""
    return f"refs/skillmend/pulls/{number}"


def _reopeners(header: PageHeader) -> list[str]:
    by_hand = header.was_closed and header.state == "open"
    return [*header.reopened_by, PERSON] if by_hand else header.reopened_by


def _issue(number: int, path: Path) -> Issue:
    page = read(path)
    header, state = page.header, page.header.state
    return Issue(
        number=number,
        title=header.title,
        body=page.body,
        author=header.author,
        state=state if state == "open" or state == "not_planned" else "completed",
        # Nothing else reads this folder, so every issue in it is meant for us.
        labels=frozenset({*header.labels, LABEL}),
        comment_count=len(page.comments),
        reopened=state == "open" and bool(_reopeners(header)),
        url=str(path),
    )
