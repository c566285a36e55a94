"""The other skills that a skill tells the agent to load."""

import re
from collections.abc import Iterator
from pathlib import Path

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


def called(skill: Target) -> list[tuple[int, Target]]:
    """Those that are in its repository, each with the line that first calls it."""
    lines: dict[str, int] = {}
    for name, line in _names(skill):
        lines.setdefault(name, line)
    found = ((line, _find(skill, name)) for name, line in lines.items())
    return [(line, other) for line, other in found if other]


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


def _find(skill: Target, name: str) -> Target | None:
    plugin, _, name = name.rpartition(":")
    root, beside = skill.root.resolve(), skill.folder.parent
    homes: list[Path] = [beside, *(root / home for home in _HOMES)]
    if plugin:
        homes.insert(0, beside.parent.parent / plugin / "skills")
    for folder in ((home / name).resolve() for home in homes if holds_skill(home / name)):
        if folder.is_relative_to(root):
            return Target(skill.root, folder.relative_to(root).as_posix())
    return None
