"""The commits on a branch of ours: who made them, and which fixes they carry."""

import re
from dataclasses import dataclass, field

from skillmend_core.system.git import Git, identity, literal

_TRAILERS = re.compile(r"^Skillmend-Fix: (\S+)$(?:\nSkillmend-Finding: (\w+)$)?", re.M)
_EMAIL = "bot@skillmend.invalid"
BOT = identity(NAME="skillmend", EMAIL=_EMAIL)


@dataclass(frozen=True)
class History:
    # Each fix's commit by its key, oldest first, less those that were reverted.
    fixes: dict[str, str] = field(default_factory=dict)
    reverted: set[str] = field(default_factory=set)
    # A commit that a person amended or rebased is theirs too.
    has_personal: bool = False


def read_history(git: Git, *revisions: str) -> History:
    log = git.run("log", "-z", "--reverse", "--format=%H %ae %ce%n%B", *revisions, "--")
    fixes: dict[str, str] = {}
    reverts, personal = {}, False
    for entry in filter(None, log.split("\0")):
        head, _, message = entry.partition("\n")
        commit, *emails = head.split(" ")
        personal |= set(emails) != {_EMAIL}
        reverts[commit] = re.findall(r"^This reverts commit (\w+)", message, re.M)
        fixes |= {"/".join(filter(None, key)): commit for key in _TRAILERS.findall(message)}
    undone: set[str] = set()
    for commit in reversed(reverts):
        # A revert can be reverted.
        undone.update(() if commit in undone else reverts[commit])
    kept = {key: commit for key, commit in fixes.items() if commit not in undone}
    return History(kept, fixes.keys() - kept.keys(), personal)


def branch_name(target_name: str, last_part: str, prefix: str) -> str:
    slug = re.sub(r"[^\w-]+", "-", target_name).strip("-")[:60] or "skill"
    return f"{prefix}{slug}/{last_part}"


def commit_all(tree: Git, message: str, ours: list[str]) -> str:
    """`ours` are paths to add even if an ignore rule covers them."""
    tree.stage_changes(even_if_ignored=[*ours, ".skillmend"])
    # A fix may be dropped after a person has already taken its words out.
    commit = ("commit", "-q", "--allow-empty", "--cleanup=verbatim")
    tree.run(*commit, "-F", "-", stdin=message, env=BOT)
    return tree.run("rev-parse", "HEAD")


def touch_the_same_files(git: Git, one: str, other: str) -> bool:
    """Whether each has changed a file that the other has, since they parted."""
    files = set(git.changed_files(f"{other}...{one}"))
    return bool(files and files.intersection(git.changed_files(f"{one}...{other}")))


def changed_since(git: Git, head: str, base: str) -> bool:
    """Whether `base` has changed a file of the branch since they parted, even if briefly."""
    files = literal(git.changed_files(f"{base}...{head}"))
    return bool(
        files and git.run("rev-list", "-1", "--first-parent", base, f"^{head}", "--", *files)
    )
