"""Finding the targets in a repository, and the one that a name or a path means."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from skillmend_core.errors import UsageError
from skillmend_core.settings import FILE, Settings
from skillmend_core.targets.instructions import as_spelt, source_of
from skillmend_core.targets.kinds import (
    FOLDER_KINDS,
    is_instructions,
    is_plugin,
    real_markdown,
)
from skillmend_core.targets.manifests import BadManifest, listed_plugins
from skillmend_core.targets.target import (
    ENVIRONMENT_MARKS,
    NOT_SEARCHED,
    Target,
    holds_skill,
    list_folder,
    without_copies,
)


def find_targets(root: Path, settings: Settings) -> list[Target]:
    """The targets that the settings choose, each once: not a symlink to one, nor a mirror."""
    found = search(root)
    if unread := unread_among(root, found, settings):
        raise UsageError(" ".join(unread.values()))
    targets = [
        target
        for target in without_copies(targets_among(root, found), settings.mirrors)
        if target.kind in settings.targets and not is_excluded(target.path, settings.exclude)
    ]
    for target in targets:
        if (shown := target.path.encode(errors="replace").decode()) != target.path:
            raise UsageError(f"The name of {shown} is not UTF-8. Rename it, or `exclude` it.")
    return targets


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    """A pattern names the path itself, or a folder above it."""
    plain = (posixpath.normpath(pattern.replace("\\", "/")).strip("/") for pattern in patterns)
    return any(fnmatch(f"{path}/", f"{pattern}/*") for pattern in plain)


def matching(targets: Sequence[Target], name: str) -> list[Target]:
    """The targets that a name, or a path from the root, may mean. The most exact reading wins."""
    if not targets or not (name := name.strip()):
        return []
    path = re.sub(r"(^|/)skill\.md$", "", posixpath.normpath(name).strip("/"), flags=re.I) or "."
    if name.startswith("/") and "/" not in path:
        path = ""  # `/review` is typed at a prompt: it is a name, not the folder `review`.
    exact = [target for target in targets if target.path == path]
    return (
        exact
        or [target for target in targets if target.path.lower() == path.lower()]
        or _holding(targets, path)
        or _called(targets, name.lower().strip("/"))
    )


class TargetsByName:
    """Most findings give a target's plain name, which spares a search through them all."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self._all = targets
        self._named: dict[str, list[Target]] = {}
        for target in targets:
            self._named.setdefault(target.name.lower(), []).append(target)

    def to_search(self, name: str) -> Sequence[Target]:
        return self._named.get(name.lower(), self._all)


def target_called(targets: Sequence[Target], name: str, checkout: Path) -> Target:
    """The one target that a user means. A path may start from the working folder too."""
    here = Path(os.path.realpath(name.replace("\0", "")))
    found = []
    if os.path.lexists(here) and here.is_relative_to(checkout.resolve()):
        found = matching(targets, f"./{here.relative_to(checkout.resolve()).as_posix()}")
    found = found or matching(targets, name)
    if len(found) == 1:
        return found[0]
    choices = ", ".join(target.path for target in (found or targets)[:20])
    if found:
        raise UsageError(f"{name} is the name of {len(found)} targets. Give one of {choices}.")
    remedy = f"It has {choices}." if choices else "Commit one there first."
    raise UsageError(
        f"The default branch has no skill, command, agent or instructions called {name}. {remedy}"
    )


def _holding(targets: Sequence[Target], path: str) -> list[Target]:
    """By one of its files, by a symlink to it, or by instructions that stand for it."""
    root = targets[0].root
    path = as_spelt(root, path)
    if not path or not (real := real_markdown(root, root / path)):
        return []
    if is_instructions(path):
        path = source_of(root, path)
    owners = [target for target in targets if target.path == path or target.owns(real)]
    return sorted(owners, key=lambda target: len(target.path))[-1:]


def _called(targets: Sequence[Target], name: str) -> list[Target]:
    # As in `plugin:deploy`, a path through a mirror, or `deploy (step 2)`.
    *qualifiers, bare = re.split(r"[:/]", re.split(r"[\s`(（]", name)[0].removesuffix("/skill.md"))
    found = (
        [t for t in targets if t.name.lower() == name]
        or [t for t in targets if bare in (t.name.lower(), t.main_file.lower())]
        # Clients show the frontmatter's name, which need not be the folder's or the file's.
        or [t for t in targets if str(t.frontmatter.get("name", "/")).lower() in (name, bare)]
    )
    return [t for t in found if set(qualifiers) <= set(t.path.lower().split("/"))] or found


@dataclass
class Found:
    """Absolute paths. A skill's folder is the real one, wherever a symlink to it leads."""

    skills: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    # Marketplaces whose plugins are unknown, each with its fault.
    unread: dict[str, str] = field(default_factory=dict)


def unread_among(root: Path, found: Found, settings: Settings) -> dict[str, str]:
    """By path from the root, a message for each marketplace that may hide a chosen target."""
    if set(FOLDER_KINDS.values()).isdisjoint(settings.targets):
        return {}
    return {
        path: f"{path} {fault} To go on without its plugins, `exclude` it in {FILE}."
        for file, fault in sorted(found.unread.items())
        for path in _inside(root, [file])
        if not is_excluded(path, settings.exclude)
    }


def _inside(root: Path, paths: Iterable[str]) -> list[str]:
    """Those of the absolute paths that are inside the root, as paths from there."""
    top = os.path.join(root.resolve(), "")  # noqa: PTH118
    below = (path[len(top) :] for path in sorted(paths) if f"{path}{os.sep}".startswith(top))
    return [path.replace(os.sep, "/") or "." for path in below]


def targets_among(root: Path, found: Found) -> list[Target]:
    """Those of them that are inside the root: the skills first, then the other kinds."""
    skills = [Target(root, path) for path in _inside(root, found.skills)]
    skills = [skill for skill in skills if skill.exists]
    folders = {skill.path for skill in skills} - {"."}
    by_real_file: dict[str, str] = {}
    for path in _inside(root, found.files):
        path = source_of(root, path) if is_instructions(path) else path
        real = real_markdown(root, f"{root}/{path}")
        # A skill's folder may hold an AGENTS.md as one of its references.
        if real and not _in_skill(real, folders) and (real == path or real not in by_real_file):
            by_real_file[real] = path
    return skills + [Target(root, path) for path in sorted(by_real_file.values())]


def _in_skill(path: str, skill_folders: set[str]) -> bool:
    is_reference = is_instructions(path) or path.lower().endswith("/skill.md")
    return is_reference and any(p.as_posix() in skill_folders for p in Path(path).parents)


def search(top: Path) -> Found:
    """Walk a folder once, for every kind of target."""
    found, start = Found(), str(top.resolve())
    waiting, seen = [start], {start}
    while waiting:
        folder = waiting.pop()
        entries = list_folder(folder)
        if not ENVIRONMENT_MARKS.isdisjoint([entry.name for entry in entries]):
            continue
        for entry in entries:
            name, below = entry.name, None
            if name in NOT_SEARCHED:
                continue
            if name in (".claude", ".claude-plugin"):
                homes = [Path(entry.path)] if name == ".claude" else _plugins(Path(folder))
                try:
                    found.files.update(file for home in homes for file in _markdown_in(home))
                except BadManifest as error:
                    found.unread[str(error.file)] = error.fault
            if entry.is_dir(follow_symlinks=False):
                below = entry.path
            elif name.lower() == "skill.md":
                place, file = os.path.split(
                    os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                )
                found.skills.add(place if file.lower() == "skill.md" else folder)
            elif is_instructions(name if folder == start else f"./{name}"):
                found.files.add(entry.path)
            elif entry.is_symlink():
                # Only a link to skills is followed: another may lead to the whole disk.
                real = Path(os.path.realpath(entry.path))
                below = str(real) if name == "skills" or holds_skill(real) else None
            if below and below not in seen:
                seen.add(below)
                waiting.append(below)
    return found


def commands_and_agents(home: Path) -> Iterator[str]:
    """Those of a `.claude` folder or a plugin. Any other folder has none."""
    if home.name == ".claude" or any(home in _plugins(top) for top in (home, *home.parents)):
        yield from _markdown_in(home)


def _markdown_in(home: Path) -> Iterator[str]:
    for folder in (home / name for name in FOLDER_KINDS):
        for parent, _, names in os.walk(folder):
            if not holds_skill(Path(parent)):
                wanted = (n for n in names if n[-3:].lower() == ".md" and n.lower() != "readme.md")
                yield from (f"{parent}{os.sep}{name}" for name in wanted)


def _plugins(home: Path) -> Iterator[Path]:
    """Those that the folder declares. Its own comes first, before a bad marketplace can raise."""
    if is_plugin(home):
        yield home
    yield from listed_plugins(home)
