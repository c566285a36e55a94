"""What became of a branch, as far as git can tell."""

import re
from collections.abc import Collection
from operator import and_
from typing import Literal

from skillmend_core.errors import SkillmendError
from skillmend_core.system.git import LOCAL, Git, literal
from skillmend_core.targets.kinds import client_folders, is_for_people

_PATCH = (
    *("-p", "-U0", "--text", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv"),
    *("--output-indicator-new=>", "--output-indicator-old=<", "--inter-hunk-context=0"),
)
_KEPT_TEST = re.compile(r'/\.skillmend/evals/.*\n>\s*"uid": ')
_AROUND_SUBJECT = re.compile(r"^[\s*-]+| \(#\d+\)$")
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? ")


def branch_state(
    git: Git, branch: str, head: str, tip: str | None, mains: Collection[str]
) -> Literal["open", "merged", "closed"]:
    """`head` is where we last saw it, `tip` where it is now, and `mains` the default branch."""
    if not mains:
        raise SkillmendError(f"The default branch, {git.default_branch}, is missing. Restore it.")
    if any(has_landed(git, head, main) for main in set(mains)):
        return "merged"
    if tip is None:
        if not _was_deleted(git, branch, head):
            return "open"
        if not (reworded := [main for main in set(mains) if may_be_reworded(git, head, main)]):
            return "closed"
        named = (main for main in reworded if _has_its_subjects(git, head, main))
        return "merged" if any(and_(*_touched(git, head, main)) for main in named) else "open"
    if tip != head and any(has_landed(git, tip, main) for main in set(mains)):
        # A branch that was reset to the default branch has "landed" too, without its commits.
        base = git.query("merge-base", head, tip)
        kept = base == head or (base and _work(git, base, head) & _work(git, base, tip))
        return "merged" if kept else "closed"
    return "open"


def _was_deleted(git: Git, branch: str, head: str) -> bool:
    """Whether a person threw the work away. A branch may also be renamed, or lost in a crash."""
    # Deleting a branch deletes its reflog, and renaming it leaves a note in the new name's.
    if (git.state_folder.parent / "logs" / LOCAL / branch).is_file():
        return False
    if git.run("for-each-ref", "--count=1", "--contains", head, LOCAL, "refs/remotes/"):
        return False
    notes = git.run("log", "--walk-reflogs", "--branches", "--format=%gs")
    return f"renamed {LOCAL}{branch} to " not in notes


def _work(git: Git, old: str, new: str) -> set[tuple[str, str]]:
    """Who changed which file when: what an amend or a rebase keeps of a commit."""
    log = git.run("log", "--name-only", "--no-renames", "--format=%x00%ae %at", f"{old}..{new}")
    commits = (entry.split("\n") for entry in log.split("\0"))
    return {(author, file) for author, *files in commits for file in files if file}


def has_landed(git: Git, head: str, main: str) -> bool:
    """Whether `main` has the branch's work, by a merge, a squash or a rebase."""
    base = git.query("merge-base", head, main)
    if base == head:
        return True
    if base is None or base == main:
        return False
    # `git merge --squash` proposes a message that lists the commits.
    if git.run("rev-list", "-1", f"--grep=^commit {head}$", f"{base}..{main}"):
        return True
    # A rebase or squash makes new commits, often with other lines around the same changes.
    ours = _changed_lines(git.run("diff", *_PATCH, base, head))
    paths = literal(git.changed_files(base, head))
    theirs = git.run("log", *_PATCH, "--format=", f"{base}..{main}", "--", *paths)
    landed = _changed_lines(theirs)
    if ours <= landed:
        return bool(ours)
    # A person may reword a fix as they squash it. Its kept test still names its finding.
    fixes = int(git.run("rev-list", "--count", f"{base}..{head}"))
    return len(_kept_tests(ours) & landed) >= fixes


def may_be_reworded(git: Git, head: str, main: str) -> bool:
    """Whether `main` has changed the same place as the branch, or the same file under its subjects.

    That may be a squash with other words, or a person's own change.
    """
    ours, theirs = _touched(git, head, main)
    return bool(ours & theirs or (theirs and _has_its_subjects(git, head, main)))


def _touched(git: Git, head: str, main: str) -> list[set[tuple[str, int]]]:
    """The places that each has changed in the branch's texts. None, if `main` lacks its tests."""
    base = git.query("merge-base", head, main)
    if base is None or base in (head, main):
        return [set(), set()]
    files = git.changed_files(base, head)

    def patches(paths: Collection[str]) -> list[str]:
        return [git.run("diff", *_PATCH, base, end, "--", *literal(paths)) for end in (head, main)]

    ours, theirs = map(_changed_lines, patches(files))
    pages = [file for file in files if file.lower().endswith(".md")]
    if not pages or not _kept_tests(ours) <= theirs:
        return [set(), set()]
    # Every fix may touch the same changelog, through `after_edit`. A command may have that name.
    texts = [file for file in pages if not is_for_people(file) or client_folders(git.root, file)]
    return list(map(_places, patches(texts or pages)))


def _has_its_subjects(git: Git, head: str, main: str) -> bool:
    """Whether the newer messages on `main` name each commit of the branch."""
    subjects = git.run("log", "--no-merges", "--format=%s", f"{main}..{head}").split("\n")
    lines = git.run("log", "--format=%B", f"{head}..{main}").split("\n")
    named = {_AROUND_SUBJECT.sub("", line) for line in lines}
    return all(subject and subject in named for subject in subjects)


def _kept_tests(changed: set[tuple[str, str]]) -> set[tuple[str, str]]:
    return {(file, line) for file, line in changed if _KEPT_TEST.search(f"{file}\n{line}")}


def _places(patch: str) -> set[tuple[str, int]]:
    """The old lines that a change replaces, and those on either side of what it only adds."""
    places, file = set[tuple[str, int]](), ""
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            file = line
        elif hunk := _HUNK.match(line):
            start, length = int(hunk[1]), int(hunk[2] or 1)
            # A hunk that only adds lines names the line before them.
            places.update((file, number) for number in range(start, start + (length or 2)))
    return places


def _changed_lines(patch: str) -> set[tuple[str, str]]:
    lines, file = set(), ""
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            file = line
        elif line.startswith(("<", ">")):
            lines.add((file, line))
    # Where a diff puts an empty line is a matter of chance.
    return {(file, line) for file, line in lines if line[1:].strip()} or lines
