"""Faults in a target that code can both fix and check."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Literal

from rapidfuzz.distance import Postfix, Prefix

from skillmend_core.allowed_tools import shell
from skillmend_core.allowed_tools.coverage import closing_entries
from skillmend_core.allowed_tools.entries import (
    Grant,
    entries_of,
    is_checkable,
    is_read_only,
    writes,
)
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.markup.frontmatter_edits import repaired, with_allowed_tool
from skillmend_core.markup.links import DeadLink, dead_links, destinations, relinked
from skillmend_core.markup.markdown import parse
from skillmend_core.targets.edit import Edit
from skillmend_core.targets.target import Target

# A reviewer reads the edit, and it may be applied again to a text that has changed.
CONTEXT_WORDS = 4
# A fix is recorded in one comment, and a forge limits its size.
MAX_LINKS = 100
# A byte that is not UTF-8 cannot be quoted.
_CONTEXT_ENDS = re.compile(r"[\n\ufffd]")


@dataclass(frozen=True)
class Fault:
    rule: Literal["frontmatter", "dead-link", "allowed-tools"]
    file: str
    # Always the target's own text: the entry that would cover its command, or the destinations of
    # its links that moved, one to a line. Links may be in other files too.
    subject: str

    @property
    def subjects(self) -> list[str]:
        return self.subject.split("\n")


def static_faults(target: Target) -> list[Fault]:
    """What is broken whether or not a log shows it."""
    found = [Fault("frontmatter", target.main_file, "")] if _repaired(target) else []
    return found + link_faults(target)


def link_faults(target: Target, but: Container[str] = ()) -> list[Fault]:
    """One fault for the links that moved, or none."""
    moved = [link for link in _moved_links(target) if link.destination not in but]
    subject = "\n".join(islice(dict.fromkeys(link.destination for link in moved), MAX_LINKS))
    return [Fault("dead-link", moved[0].file, subject)] if moved else []


def denied_faults(target: Target, command: str) -> list[Fault]:
    """The faults that explain a denial, if fixing them lets the whole command run."""
    grant, candidates = Grant(target.allowed_tools), _tool_faults(target)
    parts, found = shell.parts(command), []
    if not is_checkable(command) or any(map(writes, parts)):
        return []
    for part in (part for part in parts if not grant.allows(part)):
        if fitting := [fault for fault in candidates if Grant([fault.subject]).matches(part.text)]:
            found.append(max(fitting, key=_narrowness))
        elif not is_read_only(part):
            return _lost_grant(target, command)
    return list(dict.fromkeys(found)) or _lost_grant(target, command)


def edits_for_fault(target: Target, fault: Fault) -> list[Edit]:
    """The smallest edits that fix the fault. The list is empty if the target does not have it."""
    if fault.rule == "dead-link":
        return list(_link_edits(target, set(fault.subjects)))
    new = None
    if fault.rule == "frontmatter" and fault.file == target.main_file:
        new = _repaired(target)
    elif fault in _tool_faults(target):
        new = with_allowed_tool(target.text, fault.subject)
    return list(_edits(fault.file, target.text, new)) if new else []


def _narrowness(fault: Fault) -> tuple[bool, int]:
    return "*" not in fault.subject, len(fault.subject)


def _repaired(target: Target) -> str | None:
    return None if target.header.is_valid else repaired(target.text)


def _lost_grant(target: Target, command: str) -> list[Fault]:
    """Broken frontmatter explains a denial if its `allowed-tools` would have covered it."""
    meant = read_frontmatter(_repaired(target) or "").fields.get("allowed-tools")
    lost = any(Grant(entries_of(meant)).matches(part.text) for part in shell.parts(command))
    return [Fault("frontmatter", target.main_file, "")] if lost else []


def _moved_links(target: Target) -> Iterator[DeadLink]:
    """The dead links whose new place is known, and which `relinked` is able to rewrite."""
    if len(target.files) < 2:
        return
    for file, group in groupby(dead_links(target), key=lambda link: link.file):
        if moved := [link for link in group if link.moved_to]:
            left = destinations(parse(relinked(target.texts[file], moved)))
            yield from (link for link in moved if link.destination not in left)


def _link_edits(target: Target, wanted: Container[str]) -> Iterator[Edit]:
    links = (link for link in _moved_links(target) if link.destination in wanted)
    for file, group in groupby(links, key=lambda link: link.file):
        yield from _edits(file, target.texts[file], relinked(target.texts[file], group))


def _tool_faults(target: Target) -> list[Fault]:
    """The first entry would make Claude Code ask before the model may load the skill at all."""
    if not target.is_invoked or (target.model_may_load and not target.allowed_tools):
        return []
    entries = dict.fromkeys(entry for each in closing_entries(target) for entry in each)
    header = target.text[: target.header.body_start]
    return [
        Fault("allowed-tools", target.main_file, entry)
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
