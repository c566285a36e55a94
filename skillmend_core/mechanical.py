"""Faults in a skill that code can both fix and check."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from rapidfuzz.distance import Postfix, Prefix

from skillmend_core.allowed_tools import shell
from skillmend_core.allowed_tools.coverage import gaps
from skillmend_core.allowed_tools.entries import Grant, entries_of
from skillmend_core.edit import Edit
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.markup.frontmatter_edits import repaired, with_allowed_tool
from skillmend_core.markup.links import dead_links, relinked, targets
from skillmend_core.markup.markdown import parse
from skillmend_core.skill import Skill

# A reviewer reads the edit, and it may be applied again to a text that has changed.
CONTEXT_WORDS = 4
# A byte that is not UTF-8 cannot be quoted.
_CONTEXT_ENDS = re.compile(r"[\n\ufffd]")


@dataclass(frozen=True)
class Fault:
    rule: Literal["frontmatter", "dead-link", "allowed-tools"]
    file: str
    # Only ever the skill's own text: a link's target, or the entry that would cover its command.
    subject: str


def faults(skill: Skill) -> list[Fault]:
    """What `mend` can mend now. For a command, that is the narrowest entry that covers it."""
    found = [Fault("frontmatter", skill.main_file, "")] if _repaired(skill) else []
    return found + _link_faults(skill) + _tool_faults(skill, per_command=1)


def denied_faults(skill: Skill, command: str) -> list[Fault]:
    """Those that explain why the command was denied."""
    grant, candidates = Grant(skill.allowed_tools), _tool_faults(skill)
    found = []
    for part in shell.parts(command):
        fitting = [fault for fault in candidates if Grant([fault.subject]).matches(part.text)]
        if fitting and not grant.allows(part):
            found.append(max(fitting, key=_narrowness))
    return list(dict.fromkeys(found)) or _lost_grant(skill, command)


def mend(skill: Skill, fault: Fault) -> list[Edit]:
    """The smallest edits after which the fault is gone. None if the skill does not have it."""
    if fault.file not in skill.texts:
        return []
    old, new = skill.texts[fault.file], None
    if fault.rule == "dead-link":
        wanted = fault.file, fault.subject
        new = relinked(old, (x for x in dead_links(skill) if (x.file, x.target) == wanted))
    elif fault.rule == "frontmatter" and fault.file == skill.main_file:
        new = _repaired(skill)
    elif fault in _tool_faults(skill):
        new = with_allowed_tool(old, fault.subject)
    return list(_edits(fault.file, old, new)) if new else []


def _narrowness(fault: Fault) -> tuple[bool, int]:
    return "*" not in fault.subject, len(fault.subject)


def _repaired(skill: Skill) -> str | None:
    return None if skill.header.is_valid else repaired(skill.text)


def _lost_grant(skill: Skill, command: str) -> list[Fault]:
    """A client that does not forgive broken frontmatter drops its `allowed-tools`."""
    meant = read_frontmatter(_repaired(skill) or "").fields.get("allowed-tools")
    lost = any(Grant(entries_of(meant)).matches(part.text) for part in shell.parts(command))
    return [Fault("frontmatter", skill.main_file, "")] if lost else []


def _link_faults(skill: Skill) -> list[Fault]:
    found = []
    for file, group in groupby(dead_links(skill), key=lambda link: link.file):
        moved = [link for link in group if link.moved_to]
        left = targets(parse(relinked(skill.texts[file], moved))) if moved else set()
        found += [Fault("dead-link", file, x.target) for x in moved if x.target not in left]
    return list(dict.fromkeys(found))


def _tool_faults(skill: Skill, per_command: int | None = None) -> list[Fault]:
    entries = dict.fromkeys(entry for gap in gaps(skill) for entry in gap.entries[:per_command])
    header = skill.text[: skill.header.body_start]
    return [
        Fault("allowed-tools", skill.main_file, entry)
        for entry in entries
        if with_allowed_tool(header, entry)
    ]


def _edits(file: str, old: str, new: str) -> Iterator[Edit]:
    """One for each line that differs, so that the bytes between them are not rewritten."""
    lines, wanted = old.split("\n"), new.split("\n")
    if len(lines) != len(wanted):
        yield _edit(file, old, new)
        return
    for number, line in enumerate(wanted):
        if lines[number] != line:
            before = "\n".join(lines)
            lines[number] = line
            yield _edit(file, before, "\n".join(lines))


def _edit(file: str, old: str, new: str) -> Edit:
    """What differs, with the words around it, and enough text to occur only once."""
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    before = _CONTEXT_ENDS.split(old[:head])[-1].split(" ")[-CONTEXT_WORDS:]
    after = _CONTEXT_ENDS.split(old[len(old) - tail :])[0].split(" ")[:CONTEXT_WORDS]
    head, tail = head - len(" ".join(before)), tail - len(" ".join(after))
    margin = 0
    while True:
        start, kept = max(head - margin, 0), max(tail - margin, 0)
        quoted = old[start : len(old) - kept]
        if old.find(quoted) == old.rfind(quoted):
            return Edit(file=file, old=quoted, new=new[start : len(new) - kept])
        margin = margin * 2 or 1
