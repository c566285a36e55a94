"""The other skills that a skill tells the agent to load."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillmend_core.allowed_tools.coverage import Gap, gaps
from skillmend_core.allowed_tools.entries import is_read_only
from skillmend_core.allowed_tools.wording import SENTENCE_END, SOMEONE_ELSE, forbids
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
_ORDER = re.compile(r"\b(use|invoke|call|run|load|follow|apply|delegate|hand (off|over))\b", re.I)
# These send the agent away, or only point: the skill is not a step of this one.
_POINTER = re.compile(r"\binstead\b|\bsee also\b|\brelated\b|\bnot for\b", re.I)
_HOMES = ("skills", ".claude/skills", ".agents/skills", ".gemini/skills")


class Needs(NamedTuple):
    """All that callers have to know of a skill."""

    name: str
    entries: list[str]
    # The commands that its own entries leave out and that would stall a run, each once.
    gaps: list[Gap]
    # The paths of the skills that it calls, each with the line of the first call.
    calls: dict[str, int]


class CallGraph:
    """Reads each skill of a checkout once, however many call it. Make a new one after an edit."""

    def __init__(self) -> None:
        self._needs: dict[tuple[Path, str], Needs] = {}

    def needs(self, skill: Target) -> Needs:
        if (key := (skill.root, skill.path)) not in self._needs:
            calls: dict[str, int] = {}
            for name, line in dict(reversed(list(_names(skill)))).items():
                if path := _find(skill, name):
                    calls[path] = min(line, calls.get(path, line))
            self._needs[key] = Needs(skill.name, skill.allowed_tools, _stalling(skill), calls)
        return self._needs[key]


def _stalling(skill: Target) -> list[Gap]:
    first: dict[tuple[str, ...], Gap] = {}
    for gap in gaps(skill, on_load=False):
        # A risky command that the text only mentions was most likely left out on purpose.
        if not is_read_only(gap.part) and (gap.is_plain_order or gap.entries):
            first.setdefault(gap.part.words, gap)
    return list(first.values())


def _names(skill: Target) -> Iterator[tuple[str, int]]:
    heading = ""
    for block in skill.document(skill.main_file).blocks:
        if block.level:
            heading = block.prose[:200] if block.level > 1 else ""
        elif not (forbids(heading) or _POINTER.search(heading)):
            yield from ((name, block.line) for name in _in_block(block))
    for name in _TOOL_CALL.findall(" ".join(skill.allowed_tools)):
        yield name, skill.header.line_of("allowed-tools")


def _in_block(block: Block) -> Iterator[str]:
    if block.fence:
        yield from _TOOL_CALL.findall(block.fence.text)
    spans = iter(block.spans)
    for sentence in SENTENCE_END.split(block.prose):
        text = re.sub(CODE, lambda _: f"`{next(spans).text}`", sentence)
        if forbids(sentence) or SOMEONE_ELSE.search(sentence) or _POINTER.search(sentence):
            continue
        yield from _TOOL_CALL.findall(text)
        if _ORDER.search(sentence):
            yield from ("".join(groups) for groups in _NAMED.findall(text))


def _find(skill: Target, name: str) -> str | None:
    plugin, _, name = name.rpartition(":")
    root, beside = skill.root.resolve(), skill.folder.parent
    if skill.kind != "skill":
        beside /= "skills"
    homes: list[Path] = [beside, *(root / home for home in _HOMES)]
    if plugin:
        homes.insert(0, beside.parent.parent / plugin / "skills")
    for folder in ((home / name).resolve() for home in homes if holds_skill(home / name)):
        if folder.is_relative_to(root):
            return folder.relative_to(root).as_posix()
    return None
