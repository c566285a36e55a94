"""The scope of a review. Whatever the user names becomes two commits."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.forge import PullRequest
from skillmend_core.forge.connect import open_forge
from skillmend_core.issues.backlog import Trust
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git, literal
from triage.review.commits import (
    empty_commit,
    fork_point,
    parent_of,
    snapshot,
    with_paths_from,
)

_PULL = re.compile(r"#?([0-9]{1,6})|(https?://\S+/pull/([0-9]{1,9}))(?:[/#?]\S*)?")
_RANGE = re.compile(r"(.*[^./])\.{2,3}([^./].*)?")
_MESSAGES = 20


@dataclass(frozen=True)
class Scope:
    label: str
    base: str
    head: str
    # What its author says of it. Untrusted text.
    description: str = ""
    # Whether `head` is the user's working tree.
    in_checkout: bool = False
    # Whether its code may be run.
    trusted: bool = True
    pull: PullRequest | None = None
    # The last of the commits that it would publish, if there are any.
    last_commit: str | None = None


def names_a_pull_request(names: Sequence[str]) -> bool:
    return len(names) == 1 and bool(_PULL.fullmatch(names[0]))


def find_scope(git: Git, settings: Settings, names: Sequence[str]) -> Scope:
    if len(names) == 1 and (match := _PULL.fullmatch(names[0])):
        return _pull_request(git, settings, int(match[1] or match[3]), match[2])
    if not names:
        scope = work_since(git, _start(git))
    else:
        scope = (len(names) == 1 and _revisions(git, names[0])) or _paths(git, names)
    # There the checkout itself may be a stranger's, and only a number tells whose it is.
    if os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request"):
        return replace(scope, trusted=False)
    return scope


def work_since(git: Git, base: str, even_if_ignored: Sequence[str] = ()) -> Scope:
    head, said = snapshot(git, even_if_ignored), _messages(git, base, "HEAD")
    return Scope(
        f"your work since {base[:10]}",
        base,
        head,
        said,
        in_checkout=True,
        last_commit=git.commit_of("HEAD"),
    )


def _start(git: Git) -> str:
    return fork_point(git, "HEAD") if git.commit_of("HEAD") else empty_commit(git)


def _pull_request(git: Git, settings: Settings, number: int, url: str | None) -> Scope:
    forge = open_forge(git, settings)
    pull = forge.pull_request(number)
    if url and url.lower() != pull.url.lower():
        raise UsageError("That pull request is not this repository's. Pass its clone as --repo.")
    head = forge.fetch_pull_request(pull)
    base = fork_point(git, head, forge.fetch(pull.base_branch))
    if base == head:
        raise UsageError(
            f"{pull.base_branch} has all of pull request {number}. Name a range: BASE..HEAD."
        )
    trusted = not pull.from_fork and Trust(forge, settings)(pull.author)
    said = f"{pull.title}\n\n{pull.body}"
    return Scope(
        f"pull request {number}", base, head, said, trusted=trusted, pull=pull, last_commit=head
    )


def _revisions(git: Git, name: str) -> Scope | None:
    if match := _RANGE.fullmatch(name):
        first, last = git.commit_of(match[1]), git.commit_of(match[2] or "HEAD")
        if first and last:
            return _commits(git, name, fork_point(git, last, first), last)
    if not (commit := git.commit_of(name)):
        return None
    if os.path.lexists(name):
        raise UsageError(f"{name} is both a ref and a path. Write {name}^0 or ./{name}.")
    if commit != git.commit_of("HEAD") and git.is_ancestor(commit, "HEAD"):
        return work_since(git, commit)
    if name.removeprefix("origin/") == git.default_branch:
        return work_since(git, _start(git))
    base = fork_point(git, commit)
    return _commits(git, name, parent_of(git, commit) if base == commit else base, commit)


def _commits(git: Git, label: str, base: str, head: str) -> Scope:
    """A commit on no branch of the user's or of origin's was fetched from someone else."""
    holders = git.run("for-each-ref", "--contains", head, "refs/heads", "refs/remotes/origin")
    trusted = bool(holders) or git.is_ancestor(head, "HEAD")
    return Scope(label, base, head, _messages(git, base, head), trusted=trusted, last_commit=head)


def _paths(git: Git, names: Sequence[str]) -> Scope:
    """The working tree, against the same with those paths as they were."""
    start = _start(git)
    paths = [_inside(git, start, name) for name in names]
    ignored = [path for path in paths if git.query("check-ignore", "-q", "--", path) is not None]
    work = work_since(git, start, ignored)
    base = with_paths_from(git, work.head, start, paths)
    if unchanged := [path for path in paths if _is_same(git, start, work.head, path)]:
        base = with_paths_from(git, base, empty_commit(git), unchanged)
    if _is_same(git, base, work.head, "."):
        raise SkillmendError("Git sees no file there. For another repository, pass it as --repo.")
    if _is_same(git, base, start, "."):
        # The push hook needs a base that lasts, to see that the review left nothing out.
        base = start
    said = "" if unchanged else _messages(git, start, "HEAD", paths)
    return replace(work, label=", ".join(paths), base=base, description=said, last_commit=None)


def _inside(git: Git, start: str, name: str) -> str:
    """From the root. It is looked for in the working folder, then in the root; it may be gone."""
    for folder in (Path.cwd(), git.root):
        place = Path(os.path.realpath(folder / name))
        if name and place.is_relative_to(git.root):
            path = place.relative_to(git.root).as_posix()
            if os.path.lexists(place) or git.run("ls-tree", start, "--", *literal([path])):
                return path
    raise UsageError(
        f"{name!r} is no pull request number, ref or path of this repository. "
        "Name one pull request, one ref, or paths; for another repository, pass --repo."
    )


def _is_same(git: Git, one: str, other: str, path: str) -> bool:
    return not git.run("diff-tree", "-r", "--name-only", one, other, "--", *literal([path]))


def _messages(git: Git, base: str, head: str, paths: Sequence[str] = ()) -> str:
    options = ("--reverse", "--no-merges", f"-{_MESSAGES}", "--format=%B")
    return git.run(
        "log", "--ignore-missing", *options, head, f"^{base}", "--", *literal(paths)
    ).strip()
