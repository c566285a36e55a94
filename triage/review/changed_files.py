"""A change's files, sorted into those of targets and the rest."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gates.verdict import Change, TargetChange
from skillmend_core.leaks import documents
from skillmend_core.leaks.rules import is_forbidden_file
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import find_targets
from skillmend_core.targets.target import Target, mirror_paths
from triage.review.checkout import Selection
from triage.review.messages import commit_messages
from triage.review.packages import copy_packages
from triage.review.scope import Scope

MAX_DIFF_CHARACTERS = 200_000
_MAX_FILE_CHARACTERS = 2_000_000
_GENERATED = re.compile(r"(\.lock|-lock\.(json|yaml)|\bgo\.sum|\.min\.(js|css)|\.(js|css)\.map)$")
_NO_FILE, _SUBMODULE = "000000", "160000"


@dataclass(frozen=True)
class ChangedFile:
    """One changed file, as git lists it."""

    name: str
    old_name: str
    old_mode: str
    mode: str
    old_blob: str
    blob: str


@dataclass
class OtherFiles:
    """The files that are no target's text, in parts that each fit in one question."""

    parts: list[Change] = field(default_factory=list)
    # Binary, generated or secret by name: there is nothing in them for a reviewer.
    opaque: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)


@dataclass
class ChangedFiles:
    git: Git
    settings: Settings
    scope: Scope
    # Holds the checkouts, which are made only when they are needed.
    stack: ExitStack
    # Leaves out the other skills' descriptions, which only a model is shown.
    narrow: bool = False

    @cached_property
    def before(self) -> Path:
        return self._checkout(self.scope.base, self._selection(self.scope.base).paths)

    @cached_property
    def after(self) -> Path:
        return self._checkout(self.scope.head, () if self.narrow else self._selected.main_files)

    def _checkout(self, commit: str, more: Iterable[str]) -> Path:
        only = {*self._selected.paths, *more}
        return self.stack.enter_context(self.git.worktree(commit, only)).root

    @cached_property
    def _selected(self) -> Selection:
        return self._selection(self.scope.head)

    def _selection(self, commit: str) -> Selection:
        return Selection(self.git, commit, self._names, self.settings.mirrors)

    @cached_property
    def _names(self) -> set[str]:
        return {name for entry in self.entries for name in (entry.name, entry.old_name)}

    def added(self) -> Iterator[documents.Document]:
        """All that the change would publish: its new lines, and its commits' messages."""
        yield from documents.between(self.git, self.scope.base, self.scope.head)
        if last := self.scope.last_commit:
            yield from commit_messages(self.git, last, f"^{self.scope.base}")

    def runnable(self, commit: str) -> Path:
        """A checkout of its own for the repository's checks."""
        root = self.stack.enter_context(self.git.worktree(commit)).root
        copy_packages(self.git, root, self.settings.checks)
        return root

    @cached_property
    def entries(self) -> list[ChangedFile]:
        listing = self.git.run("diff-tree", "-r", "-z", "-M", self.scope.base, self.scope.head)
        fields, entries = iter(listing.split("\0")), []
        while header := next(fields):
            old_mode, mode, old_blob, blob, status = header[1:].split()
            old_name = next(fields)
            name = next(fields) if status[0] == "R" else old_name
            entries.append(ChangedFile(name, old_name, old_mode, mode, old_blob, blob))
        return entries

    @cached_property
    def targets(self) -> list[Target]:
        """The targets in the checkout, as the change leaves them."""
        return find_targets(self.after, self.settings) if self._selected.paths else []

    @cached_property
    def target_changes(self) -> list[TargetChange]:
        """One for each target. A skill whose scripts alone changed has no text in its `files`."""
        touched = filter(self._is_touched, self.targets)
        return [TargetChange.between(self._as_it_was(target), target, "") for target in touched]

    def _is_touched(self, target: Target) -> bool:
        if target.kind == "skill":
            return target.path in self._selected.skills
        return not self._names.isdisjoint([target.path, *map(target.repo_path, target.files)])

    def _as_it_was(self, target: Target) -> Target:
        """A target that moved is not a new one."""
        main = target.repo_path(target.main_file)
        was = next((entry.old_name for entry in self.entries if entry.name == main), main)
        folder, name = posixpath.split(was)
        if was == main or (name.lower() == "skill.md") != (target.kind == "skill"):
            return Target(self.before, target.path)
        return Target(self.before, folder or "." if target.kind == "skill" else was)

    @cached_property
    def others(self) -> OtherFiles:
        others, files, size = OtherFiles(), dict[str, tuple[str, str]](), 0
        judged = set(self._target_texts())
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

    def texts_of(self, entry: ChangedFile) -> dict[str, tuple[str, str]] | None:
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
        data = self.git.blobs([blob])[blob]
        return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").removesuffix("\r")

    def _target_texts(self) -> Iterator[str]:
        """The changed texts of skills, and of mirrors that say the same."""
        for change in self.target_changes:
            mirrors = mirror_paths(change.after, self.settings.mirrors)
            copies = [m for m in mirrors if Target(self.after, m).texts == change.after.texts]
            yield from map(change.after.repo_path, change.files)
            yield from (f"{folder}/{file}" for folder in copies for file in change.files)


def _diff_length(texts: dict[str, tuple[str, str]]) -> int:
    """To compare long texts takes far longer than to refuse them."""
    longest = max(len(text) for pair in texts.values() for text in pair)
    return longest if longest > _MAX_FILE_CHARACTERS else len(Change(texts, "").diff)
