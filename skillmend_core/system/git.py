"""The git program."""

import atexit
import os
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from skillmend_core.errors import SkillmendError, UsageError

TIMEOUT_SECONDS = 600

# The user's hooks, signing prompts and line-ending habits have no place in an unattended run.
_CONFIG = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.quotePath=false"),
    *("-c", "commit.gpgSign=false"),
    *("-c", "log.showSignature=false"),
    *("-c", "submodule.recurse=false"),
    *("-c", "gc.auto=0"),
)
# Git sets these for its hooks, and they would point every call at the user's own index.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_TREE, _IN_USE = "skillmend-tree", "in-use.lock"


@dataclass(frozen=True)
class Git:
    """One working tree."""

    root: Path

    @classmethod
    def find(cls, path: Path) -> "Git | None":
        """The working tree that holds the folder, if any."""
        top = cls(path).query("rev-parse", "--show-toplevel") if path.is_dir() else None
        return cls(Path(top)) if top else None

    @classmethod
    def open(cls, path: Path) -> "Git":
        if git := cls.find(path):
            return git
        raise UsageError(
            f"{path} is not in a git repository. Run this where your skills are, or pass --repo."
        )

    def call(
        self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        inherited = {k: v for k, v in os.environ.items() if k not in _HOOK_VARIABLES}
        try:
            return subprocess.run(
                ["git", *_CONFIG, *args],
                cwd=self.root,
                input=stdin.encode(errors="surrogateescape"),
                capture_output=True,
                env={**inherited, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **(env or {})},
                timeout=TIMEOUT_SECONDS,
            )
        except FileNotFoundError as error:
            raise SkillmendError("Could not start git. Install it and put it on PATH.") from error
        except subprocess.TimeoutExpired as error:
            raise SkillmendError(f"git {_verb(args)} timed out. Check the network.") from error

    def run(self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        """The output, less its last line end. A failure raises."""
        done = self.call(*args, stdin=stdin, env=env)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise SkillmendError(f"git {_verb(args)} failed: {cause}")
        return _output(done)

    def query(self, *args: str) -> str | None:
        """The output, or None where git answers "no" with its exit code."""
        done = self.call(*args)
        return None if done.returncode else _output(done)

    def commit_of(self, ref: str) -> str | None:
        return self.query("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.query("merge-base", "--is-ancestor", commit, of) is not None

    @cached_property
    def state_folder(self) -> Path:
        """Where skillmend keeps this repository's files, out of sight of `git status`."""
        common = self.run("rev-parse", "--path-format=absolute", "--git-common-dir")
        return Path(common) / "skillmend"

    @cached_property
    def default_branch(self) -> str:
        """The remote's choice, else the customary name, else the branch that is checked out."""
        head = self.query("symbolic-ref", "refs/remotes/origin/HEAD")
        # It is left dangling when the remote renames its default branch.
        if head and self.commit_of(head):
            return head.removeprefix("refs/remotes/origin/")
        for name in ("main", "master", "trunk"):
            if self.commit_of(f"refs/heads/{name}") or self.commit_of(f"origin/{name}"):
                return name
        return self.query("symbolic-ref", "--short", "HEAD") or "main"

    def default_tip(self) -> str | None:
        """The remote's first, since what was committed here but not pushed is still new."""
        refs = (f"refs/{place}/{self.default_branch}" for place in ("remotes/origin", "heads"))
        return next(filter(None, map(self.commit_of, refs)), None)

    @contextmanager
    def worktree(self, commit: str, only: Collection[str] | None = None) -> Iterator["Git"]:
        """A temporary checkout of the commit, or of `only` some of its folders."""
        self.state_folder.mkdir(exist_ok=True)
        lock = FileLock(self.state_folder / "worktrees.lock")
        with TemporaryDirectory(prefix="skillmend-") as folder, FileLock(f"{folder}/{_IN_USE}"):
            tree = Git(Path(folder).resolve() / _TREE)

            def remove() -> None:
                with lock:
                    self.call("worktree", "remove", "--force", str(tree.root))

            with lock:
                self._remove_abandoned_worktrees()
                # It would inherit a sparse checkout's patterns, and so lack skills.
                add = ("-c", "core.sparseCheckout=false", "worktree", "add")
                self.run(*add, "--detach", "--no-checkout", str(tree.root), commit)
            # A signal unwinds only the main thread.
            atexit.register(remove)
            try:
                if only is None or "." in only:
                    tree._check_out(commit)
                else:
                    tree._check_out_folders(commit, only)
                yield tree
            finally:
                remove()
                atexit.unregister(remove)

    def _remove_abandoned_worktrees(self) -> None:
        """A run that was killed could not remove its own."""
        for line in self.run("worktree", "list", "--porcelain").split("\n"):
            tree = Path(line.removeprefix("worktree "))
            if tree.name == _TREE and tree.parent.name.startswith("skillmend-"):
                with suppress(OSError), FileLock(tree.with_name(_IN_USE), blocking=False):
                    shutil.rmtree(tree.parent)
                    self.call("worktree", "remove", "--force", "--force", str(tree))

    def reset(self, commit: str) -> None:
        """Make a temporary worktree equal to the commit."""
        self._check_out(commit)
        self.run("clean", "-qffd")

    def _check_out(self, commit: str) -> None:
        self.run("-c", "core.autocrlf=false", "reset", "-q", "--hard", commit)

    def _check_out_folders(self, commit: str, folders: Collection[str]) -> None:
        self.run("read-tree", commit)
        prefixes, files = tuple(f"{folder}/" for folder in folders), self.run("ls-files", "-z")
        names = "\0".join(name for name in files.split("\0") if name.startswith(prefixes))
        self.run("-c", "core.autocrlf=false", "checkout-index", "-z", "--stdin", stdin=names)


def _verb(args: tuple[str, ...]) -> str:
    return next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")


def _output(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")
