"""People on the GitHub stand-in. `server` has the log, faults and hooks; `repo` the settings."""

from tests.support.github.server import StandIn
from tests.support.github.state import now
from tests.support.people import ACTIONS, BOT, MAINTAINER, STRANGER, People, Seen
from tests.support.repos import commit

SKILLS = "acme/skills"


class GitHubPeople(People):
    """The repository is private, a stranger may only read it, and skillmend may write."""

    kind = "github"

    def __init__(self, git, folder, export):
        self.server, self._export = StandIn(folder), export
        self.repo = self.tracker = self._add_repository(SKILLS, default_branch=git.default_branch)
        super().__init__(git, self.repo.git)
        git.run("remote", "add", "origin", f"{self.server.origin}/{SKILLS}.git")
        self.configure("")
        self.act_as(BOT)

    def configure(self, toml):
        """Commit skillmend.toml, with the choice of forge before `toml`, and push it."""
        apart = "" if self.tracker is self.repo else f'issues_repo = "{self.tracker.name}"\n'
        if self.repo.default_tip:
            self.pull()
        commit(self.git, {"skillmend.toml": f'forge = "github"\n{apart}{toml}'}, "Set up skillmend")
        self.publish()

    def publish(self):
        """Push the checkout's default branch."""
        self.git.run("push", "-q", str(self.store.root), self.default)
        self.git.run("update-ref", f"refs/remotes/origin/{self.default}", self.default)
        self.repo.after_push(MAINTAINER)

    def pull(self):
        """Bring the checkout up to date. A merge on GitHub does not."""
        self.git.run("pull", "-q", "--ff-only", str(self.store.root), self.default)

    def keep_issues_in(self, name, **fields):
        self.tracker = self._add_repository(name, **fields)
        self.configure("")

    def act_as(self, login, **rights):
        """Give skillmend a new token. With ACTIONS, it is on a runner."""
        self.token = self.server.add_token(login, **rights)
        self.env = {
            "GITHUB_API_URL": self.server.api_url,
            "GITHUB_TOKEN": self.token,
            "GITHUB_ACTIONS": "true" if login == ACTIONS else "",
            "GITHUB_REPOSITORY": SKILLS if login == ACTIONS else "",
        }
        for name, value in self.env.items():
            self._export(name, value)

    def threads(self):
        repos = [self.repo] if self.tracker is self.repo else [self.tracker, self.repo]
        return [
            Seen(t.number, t.title, t.body, _state(t), t.branch, [c.body for c in t.comments])
            for repo in repos
            for t in repo.threads.values()
        ]

    def file_issue(self, title, body, labels=(), by=MAINTAINER):
        """A stranger's labels are dropped."""
        return self.tracker.add_issue(title, body, by, labels).number

    def open_pull_request(self, branch, files, title="A change", body="", by=MAINTAINER):
        """A stranger's comes from a fork."""
        fork = by == STRANGER
        head = self._commit(self.default, files, title) if fork else self.push(branch, files, title)
        return self.repo.add_pull(title, body, by, branch, head, fork=fork).number

    def edit_issue(self, number, body):
        self.tracker.threads[number].body = body

    def comment(self, number, body, by=MAINTAINER):
        home = self._home(number)
        return home.add_note(home.threads[number], "comments", by, body).id

    def review(self, number, body, path=None, by=MAINTAINER, state="COMMENTED"):
        """With a path, the comment is on a line of that file."""
        pull = self.repo.threads[number]
        review = self.repo.add_note(pull, "reviews", by, "" if path else body, state=state)
        if path:
            diff = self.store.run("diff", f"{self.default}...{pull.head}", "--", path)
            place = {"path": path, "diff_hunk": diff[diff.find("@@") :]}
            self.repo.add_note(pull, "lines", by, body, pull_request_review_id=review.id, **place)

    def edit_comment(self, number, comment, body):
        note = self._note(number, comment)
        note.body, note.edited = body, now()

    def delete_comment(self, number, comment):
        self._home(number).threads[number].comments.remove(self._note(number, comment))

    def close(self, number, reason="completed"):
        self.tracker.threads[number].set_state("closed", MAINTAINER, reason)

    def reopen(self, number, by=MAINTAINER):
        self._home(number).threads[number].set_state("open", by)

    def decline(self, number, delete_branch=False):
        self.repo.threads[number].set_state("closed", MAINTAINER)
        if delete_branch:
            self.delete_branch(self.repo.threads[number].branch)

    def delete_branch(self, branch):
        super().delete_branch(branch)
        self.repo.after_push(MAINTAINER)

    def _add_repository(self, name, **fields):
        roles = {MAINTAINER: "admin", BOT: "write", STRANGER: "read"}
        return self.server.add_repository(name, roles=roles, **fields)

    def _home(self, number):
        """Where issues are kept apart, a number that both have means the issue."""
        return self.tracker if number in self.tracker.threads else self.repo

    def _note(self, number, comment):
        return next(n for n in self._home(number).threads[number].comments if n.id == comment)

    def _head(self, pull):
        return self.repo.threads[pull.number].head

    def _land(self, number, merged):
        with self.server.lock:
            self.repo.mark_merged(self.repo.threads[number], MAINTAINER)
            super()._land(number, merged)

    def _move(self, branch, new):
        with self.server.lock:
            super()._move(branch, new)
            self.repo.after_push(MAINTAINER)


def _state(thread):
    if thread.state == "open":
        return "open"
    return "merged" if thread.merged_at else "closed" if thread.branch else thread.reason
