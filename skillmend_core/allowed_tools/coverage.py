"""The commands that a skill tells the agent to run and `allowed-tools` does not cover."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from skillmend_core.allowed_tools import shell
from skillmend_core.allowed_tools.entries import Grant, entries_of
from skillmend_core.allowed_tools.instructions import Command, commands
from skillmend_core.allowed_tools.safety import safe_entries
from skillmend_core.markup.markdown import run_on_load
from skillmend_core.targets.target import Target


@dataclass(frozen=True)
class Gap:
    file: str
    line: int
    part: shell.Part
    # The entries that close it and are safe for code to add, the narrowest first.
    entries: tuple[str, ...]


def gaps(skill: Target, granted: Iterable[str] = ()) -> list[Gap]:
    """`granted` holds the entries that are in force besides the skill's own."""
    grant = Grant([*skill.allowed_tools, *granted])
    if "*" in grant.patterns:
        return []
    found = list(_commands(skill))
    forbidden = sorted(command.part.text for _, command in found if command.forbidden)
    refused = Grant(entries_of(skill.frontmatter.get("disallowed-tools")))
    return [
        Gap(file, command.line, command.part, _entries(command.part, forbidden, refused))
        for file, command in found
        if not command.forbidden and not grant.allows(command.part)
    ]


def _commands(skill: Target) -> Iterator[tuple[str, Command]]:
    for code in run_on_load(skill.text):
        for part in shell.parts(code.text):
            yield skill.main_file, Command(part, code.line + part.lines_before)
    for file in skill.texts:
        # An agent opens only the files that it is pointed to.
        folder, _, name = file.rpartition("/")
        if file == skill.main_file or name in skill.text or f"`{folder}/`" in skill.text:
            yield from ((file, command) for command in commands(skill.document(file)))


def _entries(part: shell.Part, forbidden: list[str], refused: Grant) -> tuple[str, ...]:
    if refused.matches(part.text):
        return ()
    return tuple(entry for entry in safe_entries(part) if not _admits(entry, forbidden))


def _admits(entry: str, ordered: list[str]) -> bool:
    """A safe entry is a prefix, so what it matches is sorted right after that."""
    first = bisect_left(ordered, entry[5:-1].removesuffix(" *"))
    return any(map(Grant([entry]).matches, ordered[first : first + 1]))
