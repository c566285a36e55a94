"""The people around a forge. They never go through skillmend's own forge code or its requests."""

from dataclasses import dataclass

from skillmend_core.forge.connect import open_forge
from skillmend_core.settings import load_settings
from tests.support.repos import PERSON, commit

BOT, MAINTAINER, STRANGER = "skillmend", "maintainer", "stranger"
ACTIONS = "github-actions[bot]"
MERGE_METHODS = ("merge", "squash", "rebase")


@dataclass
class Seen:
    """An issue or, with a branch, a pull request, as a person sees it."""

    number: int
    title: str
    body: str
    state: str
    branch: str
    comments: list


class People:
    """`git` is the user's checkout, and `store` the repository that holds the forge's branches.

    Each forge adds file_issue, edit_issue, comment, edit_comment, delete_comment, close, reopen,
    review, open_pull_request, decline and threads. They take and give numbers.
    """

    def __init__(self, git, store):
        self.git, self.store, self.default = git, store, git.default_branch
        # What a subprocess needs beside skillmend.toml. The fixtures set it for the whole test.
        self.env = {}

    def forge(self):
        """skillmend's own way in, as a new run would open it."""
        return open_forge(self.git, load_settings(self.git))

    def issues(self):
        return [seen for seen in self.threads() if not seen.branch]

    def pulls(self):
        return [seen for seen in self.threads() if seen.branch]

    def see(self, number):
        return next(seen for seen in self.threads() if seen.number == number)

    def branches(self):
        """The forge's branches and their tips."""
        rows = self.store.run(
            "for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads"
        )
        return dict(row.split() for row in rows.splitlines())

    def read(self, path, branch=None):
        return self.store.call("show", f"{branch or self.default}:{path}").stdout.decode()

    def push(self, branch, files, message="Change the skills"):
        """A maintainer's commit. A new branch starts from the default one."""
        new = self._commit(branch, files, message)
        self._move(branch, new)
        return new

    def delete_branch(self, branch):
        self.store.run("update-ref", "-d", f"refs/heads/{branch}")

    def merge(self, number, method="merge", delete_branch=False):
        """A squash keeps only the title, so trailers are lost."""
        pull = self._pull(number)
        assert pull.state == "open", pull
        head, message = self._head(pull), f"{pull.title} (#{number})"
        steps = {
            "merge": [("merge", "--no-ff", "-m", message, head)],
            "squash": [("merge", "--squash", head), ("commit", "-m", message)],
            "rebase": [("cherry-pick", f"HEAD..{head}")],
        }
        with self.store.worktree(self.default) as tree:
            for step in steps[method]:
                tree.run(*step, env=PERSON)
            merged = tree.commit_of("HEAD")
        self._land(number, merged)
        if delete_branch:
            self.delete_branch(pull.branch)
        return merged

    def _pull(self, number):
        return next(pull for pull in self.pulls() if pull.number == number)

    def _commit(self, branch, files, message):
        with self.store.worktree(self.branches().get(branch, self.default)) as tree:
            return commit(tree, files, message)

    def _head(self, pull):
        return self.branches()[pull.branch]

    def _land(self, number, merged):
        self._move(self.default, merged)

    def _move(self, branch, new):
        self.store.run("update-ref", f"refs/heads/{branch}", new)
