"""The other skills that a skill tells the agent to load."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from skillmend_core.allowed_tools.coverage import Gap, gaps
from skillmend_core.allowed_tools.wording import SENTENCE_END, SOMEONE_ELSE, forbids
from skillmend_core.errors import UsageError
from skillmend_core.markup.markdown import CODE, Block
from skillmend_core.targets.target import Target, holds_skill

_NAME = r"((?:[\w-]{1,64}:)?\w[\w-]{0,63})"
_TOOL_CALL = re.compile(rf"\bSkill\((?:skill ?[:=] ?)?[\"']?{_NAME}")
_NAMED = re.compile(
    rf"(?<![\w:-]){_NAME}`? (?:sub-)?skill\b"
    rf"|\bskill(?: tool)?:? (?:with |for |named |to load )?`?{_NAME}"
    rf"|(?<![^\s`(])[/$]{_NAME}(?![\w/-]|\.\w)"
    r"|(?<![\w-])([\w-]{1,64}:[\w-]{1,64})",
    re.I,
)
# Apart, since a pattern that starts with fixed text is found many times faster.
_SLASH_OR_PLUGIN = [
    re.compile(pattern)
    for pattern in (r"/(?<![^\s`(*]/)\w", r"\$(?<![^\s`(*]\$)\w", r":(?<=[\w-]:)[\w-]")
]
_ORDER = re.compile(r"\b(use|invoke|call|run|load|follow|apply|delegate|hand (off|over))\b", re.I)
# These send the agent away, or only point: the skill is not a step of this one.
_POINTER = re.compile(r"\binstead\b|\bsee also\b|\brelated\b|\bnot for\b", re.I)
_HOMES = ("skills", ".claude/skills", ".agents/skills", ".gemini/skills")


class Needs:
    """What callers have to know of a skill, worked out only as far as one of them asks."""

    def __init__(self, target: Target, find: Callable[[Target, str], str | None]) -> None:
        self.target = target
        self._find = find
        self._found: list[Gap] = []
        self._rest = gaps(target)

    def gaps(self) -> Iterator[Gap]:
        yield from self._found
        try:
            for gap in self._rest:
                self._found.append(gap)
                yield gap
        except (OSError, UsageError):
            # The next caller has to learn of it too.
            self._found, self._rest = [], gaps(self.target)
            raise

    @cached_property
    def calls(self) -> dict[str, int]:
        """The paths of the skills that it calls, each with the line of the first call."""
        lines: dict[str, int] = {}
        for name, line in _names(self.target):
            lines.setdefault(name, line)
        found = [(self._find(self.target, name), line) for name, line in lines.items()]
        return {path: line for path, line in reversed(found) if path}


class CallGraph:
    """Reads each skill of a checkout once, however many call it. Make a new one after an edit."""

    def __init__(self) -> None:
        self._needs: dict[Target, Needs] = {}
        self._at_hand: dict[Target, Target] = {}
        self._skill_at = cache(_skill_at)
        self._is_folder = cache(os.path.isdir)

    def reuse(self, targets: Iterable[Target]) -> None:
        """Until the next call, one of these that is called is not read a second time."""
        self._at_hand = {target: target for target in targets}

    def needs(self, target: Target) -> Needs:
        if target not in self._needs:
            self._needs[target] = Needs(self._at_hand.get(target, target), self._find)
        return self._needs[target]

    def _find(self, target: Target, name: str) -> str | None:
        plugin, _, name = name.rpartition(":")
        beside = target.folder.parent
        if target.kind != "skill":
            beside /= "skills"
        homes = [str(beside), *(f"{target.root}/{home}" for home in _HOMES)]
        if plugin:
            homes.insert(0, f"{beside.parent.parent}/{plugin}/skills")
        folders = (f"{home}/{name}" for home in homes if self._is_folder(home))
        return next(filter(None, (self._skill_at(target.root, each) for each in folders)), None)


def _names(target: Target) -> Iterator[tuple[str, int]]:
    heading = ""
    for block in target.sections(target.main_file, _may_call).blocks:
        if block.level:
            heading = block.prose[:200] if block.level > 1 else ""
        elif (names := list(_in_block(block))) and not (
            forbids(heading) or _POINTER.search(heading)
        ):
            yield from ((name, block.line) for name in names)
    for name in _TOOL_CALL.findall(" ".join(target.allowed_tools)):
        yield name, target.header.line_of("allowed-tools")


def _may_call(text: str) -> bool:
    hinted = b"skill" in text.encode("ascii", "replace").lower()
    hinted = hinted or any(each.search(text) for each in _SLASH_OR_PLUGIN)
    return bool(hinted and ("Skill(" in text or _ORDER.search(text)))


def _in_block(block: Block) -> Iterator[str]:
    if block.fence:
        yield from _TOOL_CALL.findall(block.fence.text)
    if not _may_call(f" {block.plain}"):
        return
    spans = iter(block.spans)
    for sentence in SENTENCE_END.split(block.prose):
        text = re.sub(CODE, lambda _: f"`{next(spans).text}`", sentence)
        names = _TOOL_CALL.findall(text)
        if _ORDER.search(sentence):
            names += map("".join, _NAMED.findall(text))
        if names and not (
            forbids(sentence) or SOMEONE_ELSE.search(sentence) or _POINTER.search(sentence)
        ):
            yield from names


def _skill_at(root: Path, folder: str) -> str | None:
    """Its path from the root, if the folder is a skill of this checkout."""
    if not (os.path.isdir(folder) and holds_skill(Path(folder))):  # noqa: PTH112
        return None
    real, top = Path(folder).resolve(), root.resolve()
    return real.relative_to(top).as_posix() if real.is_relative_to(top) else None
