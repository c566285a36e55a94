"""Which logs are this repository's, and which of the texts they loaded? A name never says so."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from reflector.logs.events import Use
from reflector.signals.model import Failure, Log, Signal
from reflector.signals.projects import clone_of
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from skillmend_core.system.home import claude_folder
from skillmend_core.targets.discovery import is_excluded, matching
from skillmend_core.targets.instructions import as_spelt
from skillmend_core.targets.manifests import BadManifest, read_manifest
from skillmend_core.targets.target import Target, mirror_paths

SAME_TEXT = 0.6
_LEAST_CHARACTERS = 40
_SHORT_COMMAND = 200
# Each client's own file comes first. A lesson in another client's file would never be read.
_INSTRUCTIONS = {
    "claude-code": ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),
    "codex": ("AGENTS.md",),
    "gemini": ("GEMINI.md", "AGENTS.md"),
}
_MARKETPLACE = re.compile(r"[/\\]plugins[/\\](?:cache|marketplaces)[/\\]([^/\\]+)")


@dataclass(frozen=True)
class Owners:
    git: Git
    # A checkout of the default branch, and the targets in it.
    root: Path
    targets: Sequence[Target]
    settings: Settings
    _here: dict[tuple[str, str], str | None] = field(default_factory=dict)

    def target_of(self, use: Use, log: Log) -> Target | None:
        if use.folder and (target := self._by_folder.get(_real_folder(use, log.cwd))):
            return target
        is_agent = use.kind == "agent"
        named = [t for t in self._by_name.get(_name(use), []) if (t.kind == "agent") == is_agent]
        if best := max(named, key=lambda target: _share(use.text or "", target), default=None):
            from_here = len(named) == 1 and self._is_our_plugin(use.folder or "")
            if from_here or _share(use.text or "", best) >= SAME_TEXT:
                return best
        return next((target for target in named if self._is_loaded_as(target, use, log)), None)

    def is_here(self, log: Log) -> bool:
        """Whether the session ran in this repository, or in a worktree or clone of it."""
        return self._checkout_of(log) is not None

    def instructions_for(self, log: Log) -> Target | None:
        """The narrowest instructions file that the session read. It may not exist yet."""
        checkout = self._checkout_of(log)
        if checkout is None or "instructions" not in self.settings.targets:
            return None
        names = _INSTRUCTIONS.get(log.client or "", ("AGENTS.md", "CLAUDE.md"))
        cwd = Path(log.cwd)
        below = cwd.relative_to(checkout) if cwd.is_relative_to(checkout) else Path()
        for usual in (folder / name for folder in (below, *below.parents) for name in names):
            if (self.root / (path := as_spelt(self.root, usual.as_posix()))).is_file():
                return next(iter(matching(self._instructions, path)), None)
        return None if is_excluded(names[0], self.settings.exclude) else Target(self.root, names[0])

    def instructions_text(self, log: Log, target: Target) -> str:
        """Logs do not hold it, so it is known only if the file is older than the session."""
        with suppress(OSError):
            cwd = Path(log.cwd).resolve(strict=True)
            roots = [folder for folder in (cwd, *cwd.parents) if (folder / ".git").exists()]
            for file in (root / target.path for root in roots[:1]):
                if log.started and file.stat().st_mtime <= log.started.timestamp():
                    return file.read_text("utf-8-sig", "replace")
        return ""

    def strangers(self, log: Log) -> list[str]:
        """The names under which the log's other sources could become our targets."""
        others = [use for use in uses_in(log) if not self.target_of(use, log)]
        folders = (Path(_real_folder(use, log.cwd)).name for use in others if use.folder)
        return sorted({*map(_name, others), *map(str.lower, folders)})

    def _checkout_of(self, log: Log) -> str | None:
        key = log.cwd, log.repository
        if key not in self._here:
            folder, origin = clone_of(log.cwd) if log.cwd else ("", "")
            cwd, ours = Path(log.cwd), clone_of(str(self.git.root))[0]
            known = {_address(place) for place in (folder, origin or log.repository) if place}
            # Without its folder, a project below a repository of dotfiles looks like a part of it.
            deleted = not os.path.exists(cwd) and Path(ours) != Path.home()  # noqa: PTH110
            if deleted and cwd.is_relative_to(ours):
                self._here[key] = ours
            else:
                self._here[key] = folder if known & self._addresses else None
        return self._here[key]

    @cached_property
    def _addresses(self) -> set[str]:
        """A log may give a remote as `owner/name` alone."""
        remote = _address(self.git.origin_url() or "")
        folders = (str(self.git.root), clone_of(str(self.git.root))[0])
        return {*map(_address, folders), remote, remote.removeprefix("github.com/")} - {""}

    def _is_loaded_as(self, target: Target, use: Use, log: Log) -> bool:
        """A log holds no text of a sub-agent, and too little of a short command to compare."""
        if target.kind != use.kind or use.folder or len(use.text or "") > _SHORT_COMMAND:
            return False
        if not use.plugin:
            return target.path.startswith(".claude/") and self.is_here(log)
        plugin = self.root / re.split(r"(?:^|/)(?:agents|commands)/", target.path)[0]
        with suppress(BadManifest):
            name = read_manifest(plugin / ".claude-plugin/plugin.json").get("name")
            return name == use.plugin and (self.is_here(log) or bool(self._our_marketplaces))
        return False

    @cached_property
    def _instructions(self) -> list[Target]:
        return [target for target in self.targets if target.kind == "instructions"]

    @cached_property
    def _by_folder(self) -> dict[str, Target]:
        return {
            os.path.realpath(self.git.root / path): skill
            for skill in self.targets
            if skill.kind == "skill"
            for path in (skill.path, *mirror_paths(skill, self.settings.mirrors))
        }

    @cached_property
    def _by_name(self) -> dict[str, list[Target]]:
        found: dict[str, list[Target]] = {}
        for target in self.targets:
            for name in names_of(target):
                found.setdefault(name, []).append(target)
        return found

    def _is_our_plugin(self, folder: str) -> bool:
        marketplace = _MARKETPLACE.search(folder)
        return marketplace is not None and marketplace[1] in self._our_marketplaces

    @cached_property
    def _our_marketplaces(self) -> set[str]:
        """Those that Claude Code installed from this repository."""
        ours = self._addresses
        try:
            known = read_manifest(claude_folder() / "plugins/known_marketplaces.json")
            sources = {name: entry["source"] for name, entry in known.items()}
            return {
                name
                for name, source in sources.items()
                if _address(source.get("url") or source.get("path") or _on_github(source)) in ours
            }
        except (BadManifest, LookupError, AttributeError, TypeError):
            # It is another program's private file, and the skill's text can still tell.
            return set()


def names_of(target: Target) -> set[str]:
    return {target.name.lower(), str(target.frontmatter.get("name", target.name)).lower()}


def uses_in(log: Log) -> Iterable[Use]:
    """A sub-agent's or a fork's trouble may be with a use in another log."""
    items: list[Signal | Failure] = [*log.signals, *log.turns, *log.failures]
    uses = (*log.uses, *(use for item in items for use in (item.use, *item.loaded)))
    return {use.id: use for use in uses if use}.values()


def _name(use: Use) -> str:
    return use.name.rpartition(":")[2].lower()


def _real_folder(use: Use, cwd: str) -> str:
    return os.path.realpath(Path(cwd, use.folder or "").as_posix().replace("\0", ""))


def _on_github(source: dict[str, str]) -> str:
    return f"github.com/{source.get('repo')}"


def _address(url: str) -> str:
    bare = re.sub(r"^(\w+://)?([^/@]*@)?", "", url.lower())
    return re.sub(r"/?\.git$", "", posixpath.normpath(bare.replace(":", "/"))) if bare else ""


def _share(loaded: str, target: Target) -> float:
    """How much of the loaded text the target has. It may be an older version, or only a part."""
    lines = [line for line in map(str.strip, loaded.splitlines()) if len(line) > 3]
    lines = [line for line in lines if not line.startswith(("ARGUMENTS:", "name:"))]
    common = sum(len(line) for line in lines if line in target.text)
    return common / max(sum(map(len, lines)), 1) if common >= _LEAST_CHARACTERS else 0
