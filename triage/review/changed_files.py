"""A target's files, sorted into skills and the rest."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gates.verdict import Change, TargetChange
from skillmend_core.leaks.rules import is_forbidden_file
from skillmend_core.project import own_skills
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from skillmend_core.targets.target import Target, mirror_paths
from triage.review.packages import copy_packages
from triage.review.scope import Scope

MAX_DIFF_CHARACTERS = 200_000
_MAX_FILE_CHARACTERS = 2_000_000
_GENERATED = re.compile(r"(\.lock|-lock\.(json|yaml)|\bgo\.sum|\.min\.(js|css)|\.(js|css)\.map)$")
_NO_FILE, _SUBMODULE = "000000", "160000"


@dataclass(frozen=True)
class Entry:
    """One changed file, as git lists it."""

    name: str
    old_name: str
    old_mode: str
    mode: str
    old_blob: str
    blob: str


@dataclass
class Others:
    """The files that are no skill's text, in parts that each fit in one question."""

    parts: list[Change] = field(default_factory=list)
    # Binary, generated or secret by name: there is nothing in them for a reviewer.
    opaque: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)


@dataclass
class ChangedFiles:
    git: Git
    settings: Settings
    target: Scope
    # Holds the checkouts, which are made only when they are needed.
    stack: ExitStack
    # The checkouts hold only the skills that changed. That is enough for the free checks'
    # objections, but not for their notes or for a model, which look at other files too.
    narrow: bool = False

    @cached_property
    def before(self) -> Path:
        return self._checkout(self.target.base)

    @cached_property
    def after(self) -> Path:
        return self._checkout(self.target.head)

    def _checkout(self, commit: str) -> Path:
        left = _homes_among(entry.old_name for entry in self.entries)
        # A mirror is known for one only beside its source.
        sources = (posixpath.normpath(folder.strip("/")) for folder in self.settings.mirrors)
        only = {*self._homes, *left, *sources} if self.narrow else None
        return self.stack.enter_context(self.git.worktree(commit, only)).root

    def runnable(self, commit: str) -> Path:
        """A checkout of its own for the repository's checks."""
        root = self.stack.enter_context(self.git.worktree(commit)).root
        copy_packages(self.git, root, self.settings.checks)
        return root

    @cached_property
    def entries(self) -> list[Entry]:
        listing = self.git.run("diff-tree", "-r", "-z", "-M", self.target.base, self.target.head)
        fields, entries = iter(listing.split("\0")), []
        while header := next(fields):
            old_mode, mode, old_blob, blob, status = header[1:].split()
            old_name = next(fields)
            name = next(fields) if status[0] == "R" else old_name
            entries.append(Entry(name, old_name, old_mode, mode, old_blob, blob))
        return entries

    @cached_property
    def skills(self) -> list[Target]:
        """All of them, as the change leaves them. None if it comes near no skill."""
        return own_skills(self.after, self.settings) if self._homes else []

    @cached_property
    def skill_changes(self) -> list[TargetChange]:
        """A skill whose scripts alone changed is here too, with no text in its `files`."""
        touched = (skill for skill in self.skills if skill.path in self._folders)
        return [TargetChange.between(self._as_it_was(skill), skill, "") for skill in touched]

    def _as_it_was(self, skill: Target) -> Target:
        """A skill that moved is no new skill."""
        main = posixpath.normpath(f"{skill.path}/SKILL.md")
        was = next((entry.old_name for entry in self.entries if entry.name == main), main)
        moved = Path(was).name == "SKILL.md"
        return Target(self.before, Path(was).parent.as_posix() if moved else skill.path)

    @cached_property
    def others(self) -> Others:
        others, files, size = Others(), dict[str, tuple[str, str]](), 0
        judged = set(self._skill_texts())
        for entry in (entry for entry in self.entries if entry.name not in judged):
            if (texts := self.texts_of(entry)) is None:
                others.opaque.append(entry.name)
            elif (length := _diff_length(texts)) > MAX_DIFF_CHARACTERS:
                others.too_large.append(entry.name)
            elif length:
                if size + length > MAX_DIFF_CHARACTERS:
                    others.parts.append(Change(files, ""))
                    files, size = {}, 0
                files, size = files | texts, size + length
        others.parts += [Change(files, "")] if files else []
        return others

    def texts_of(self, entry: Entry) -> dict[str, tuple[str, str]] | None:
        """None for a file that no model is to read."""
        if _GENERATED.search(entry.name) or any(
            map(is_forbidden_file, (entry.name, entry.old_name))
        ):
            return None
        old, new = self._text(entry.old_mode, entry.old_blob), self._text(entry.mode, entry.blob)
        if "\0" in old or "\0" in new:
            return None
        if entry.mode == _NO_FILE and len(old) > MAX_DIFF_CHARACTERS // 2:
            old = "(a long file)"
        moved = {entry.old_name: (f"(moved to {entry.name})", "")}
        return moved | {entry.name: (old, new)}

    def _text(self, mode: str, blob: str) -> str:
        if mode in (_NO_FILE, _SUBMODULE):
            return f"Subproject commit {blob}" if mode == _SUBMODULE else ""
        data = self.git.run("cat-file", "blob", blob).encode(errors="surrogateescape")
        return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").removesuffix("\r")

    def _skill_texts(self) -> Iterator[str]:
        """The changed texts of skills, and of mirrors that say the same."""
        for change in self.skill_changes:
            mirrors = mirror_paths(change.after, self.settings.mirrors)
            copies = [m for m in mirrors if Target(self.after, m).texts == change.after.texts]
            for folder in (change.after.path, *copies):
                yield from (posixpath.normpath(f"{folder}/{file}") for file in change.files)

    @cached_property
    def _homes(self) -> set[str]:
        """The folders of the skills that the change comes near."""
        names = self.git.run("ls-tree", "-rz", "--name-only", self.target.head).split("\0")
        return _homes_among(names) & self._folders

    @cached_property
    def _folders(self) -> set[str]:
        names = {name for entry in self.entries for name in (entry.name, entry.old_name)}
        return {folder.as_posix() for name in names for folder in Path(name).parents}


def _homes_among(files: Iterable[str]) -> set[str]:
    return {posixpath.dirname(file) or "." for file in files if file.lower().endswith("skill.md")}


def _diff_length(texts: dict[str, tuple[str, str]]) -> int:
    """To compare long texts takes far longer than to refuse them."""
    longest = max(len(text) for pair in texts.values() for text in pair)
    return longest if longest > _MAX_FILE_CHARACTERS else len(Change(texts, "").diff)
