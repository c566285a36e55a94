"""Is a skill that a log loaded one of this repository's? A name alone never says so."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reflector.logs.events import Use
from reflector.signals.model import Log
from skillmend_core.system.git import Git
from skillmend_core.system.home import claude_folder
from skillmend_core.targets.target import Mirrors, Target, mirror_paths

SAME_TEXT = 0.6
_LEAST_CHARACTERS = 40
_MARKETPLACE = re.compile(r"[/\\]plugins[/\\](?:cache|marketplaces)[/\\]([^/\\]+)")


@dataclass(frozen=True)
class Owners:
    git: Git
    skills: Sequence[Target]
    mirrors: Mirrors

    def skill_of(self, use: Use, cwd: str) -> Target | None:
        if use.folder and (skill := self._by_folder.get(_real_folder(use, cwd))):
            return skill
        named = self._by_name.get(_name(use), [])
        if best := max(named, key=lambda skill: _share(use.text or "", skill), default=None):
            from_here = len(named) == 1 and self._is_our_plugin(use.folder or "")
            if from_here or _share(use.text or "", best) >= SAME_TEXT:
                return best
        return None

    def strangers(self, log: Log) -> list[str]:
        """The names under which the log's other skills could become ours."""
        others = [use for use in _uses_in(log) if not self.skill_of(use, log.cwd)]
        folders = (Path(_real_folder(use, log.cwd)).name for use in others if use.folder)
        return sorted({*map(_name, others), *map(str.lower, folders)})

    @cached_property
    def _by_folder(self) -> dict[str, Target]:
        return {
            os.path.realpath(self.git.root / path): skill
            for skill in self.skills
            for path in (skill.path, *mirror_paths(skill, self.mirrors))
        }

    @cached_property
    def _by_name(self) -> dict[str, list[Target]]:
        found: dict[str, list[Target]] = {}
        for skill in self.skills:
            for name in names_of(skill):
                found.setdefault(name, []).append(skill)
        return found

    def _is_our_plugin(self, folder: str) -> bool:
        marketplace = _MARKETPLACE.search(folder)
        return marketplace is not None and marketplace[1] in self._our_marketplaces

    @cached_property
    def _our_marketplaces(self) -> set[str]:
        """Those that Claude Code installed from this repository."""
        remote = self.git.origin_url() or str(self.git.root)
        ours = {_address(remote), _address(str(self.git.root))}
        try:
            known = json.loads((claude_folder() / "plugins/known_marketplaces.json").read_bytes())
            sources = {name: entry["source"] for name, entry in known.items()}
            return {
                name
                for name, source in sources.items()
                if _address(source.get("url") or source.get("path") or _on_github(source)) in ours
            }
        except (OSError, ValueError, LookupError, AttributeError, TypeError):
            # It is another program's private file, and the skill's text can still tell.
            return set()


def names_of(skill: Target) -> set[str]:
    return {skill.name.lower(), str(skill.frontmatter.get("name", skill.name)).lower()}


def _uses_in(log: Log) -> Iterable[Use]:
    """A sub-agent's or a fork's trouble may be with a use in another log."""
    uses = (*log.uses, *(s.use for s in log.signals), *(turn.use for turn in log.turns))
    return {use.id: use for use in uses if use}.values()


def _name(use: Use) -> str:
    return use.skill.rpartition(":")[2].lower()


def _real_folder(use: Use, cwd: str) -> str:
    return os.path.realpath(Path(cwd, use.folder or "").as_posix().replace("\0", ""))


def _on_github(source: dict[str, str]) -> str:
    return f"github.com/{source.get('repo')}"


def _address(url: str) -> str:
    bare = re.sub(r"^(\w+://)?([^/@]*@)?", "", url.lower())
    return bare.replace(":", "/").rstrip("/").removesuffix(".git")


def _share(loaded: str, skill: Target) -> float:
    """How much of the loaded text the skill has. It may be an older version, or only a part."""
    lines = [line for line in map(str.strip, loaded.splitlines()) if len(line) > 3]
    lines = [line for line in lines if not line.startswith(("ARGUMENTS:", "name:"))]
    common = sum(len(line) for line in lines if line in skill.text)
    return common / max(sum(map(len, lines)), 1) if common >= _LEAST_CHARACTERS else 0
