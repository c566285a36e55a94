"""Work that is no commit yet, as one. The user's index, refs and files are never written."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from skillmend_core.errors import SkillmendError
from skillmend_core.system.git import Git, identity, literal

# The same content always gives the same commit.
_STAMP = identity(NAME="skillmend", EMAIL="", DATE="2000-01-01T00:00:00Z")


def snapshot(git: Git, even_if_ignored: Sequence[str] = ()) -> str:
    """The working tree, new files included."""
    with _scratch_index(git) as (index, run):
        # The copy keeps the files' times, so that git reads only what changed.
        with suppress(FileNotFoundError):
            own = git.run("rev-parse", "--path-format=absolute", "--git-path", "index")
            shutil.copy2(own, index)
        run("add", "--update")
        # Unlike `add`, this passes over another repository inside this one.
        untracked = run("ls-files", "-oz", "--exclude-standard")
        run("update-index", "--add", "--replace", "-z", "--stdin", stdin=untracked)
        if even_if_ignored:
            run("add", "--force", "--", *literal(even_if_ignored))
        return _commit(git, run("write-tree"))


def with_paths_from(git: Git, commit: str, source: str, paths: Sequence[str]) -> str:
    """The commit's files, but the paths as they are in `source`."""
    with _scratch_index(git) as (_, run):
        run("read-tree", commit)
        run("reset", "-q", source, "--", *literal(paths))
        return _commit(git, run("write-tree"))


def empty_commit(git: Git) -> str:
    return _commit(git, git.run("mktree"))


def tree_of(git: Git, commit: str) -> str:
    return git.run("rev-parse", f"{commit}^{{tree}}")


def parent_of(git: Git, commit: str) -> str:
    return git.commit_of(f"{commit}^") or empty_commit(git)


def fork_point(git: Git, commit: str, other: str | None = None) -> str:
    """Where the commit left the other one, by default the default branch."""
    other = other or git.default_tip()
    if base := other and git.query("merge-base", commit, other):
        return base
    if other and git.run("rev-parse", "--is-shallow-repository") == "false":
        return empty_commit(git)
    raise SkillmendError(
        "This clone does not show where the work left the default branch. Fetch that branch "
        "with its history (`git fetch --unshallow`), or name a range: BASE..HEAD."
    )


@contextmanager
def _scratch_index(git: Git) -> Iterator[tuple[Path, Callable[..., str]]]:
    with TemporaryDirectory(prefix="skillmend-") as folder:
        index = Path(folder, "index")
        yield index, partial(git.run, env={"GIT_INDEX_FILE": str(index)})


def _commit(git: Git, tree: str) -> str:
    return git.run("commit-tree", "-m", "Work under review", tree, env=_STAMP)
