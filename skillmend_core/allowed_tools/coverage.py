"""The commands that a skill tells the agent to run and `allowed-tools` does not cover."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from skillmend_core.allowed_tools import shell
from skillmend_core.allowed_tools.entries import Grant, entries_of
from skillmend_core.allowed_tools.instructions import Command, commands
from skillmend_core.allowed_tools.safety import safe_entries
from skillmend_core.markup.markdown import run_on_load
from skillmend_core.targets.kinds import is_for_people
from skillmend_core.targets.target import Target


@dataclass(frozen=True)
class Gap:
    file: str
    line: int
    part: shell.Part
    # The entries that close it and are safe for code to add, the narrowest first.
    entries: tuple[str, ...]
    is_plain_order: bool


def gaps(skill: Target, on_load: bool = True) -> list[Gap]:
    """`on_load` says whether commands that run as the skill loads count too."""
    grant = Grant(skill.allowed_tools)
    if "*" in grant.patterns:
        return []
    found = [*(_on_load(skill) if on_load else ()), *_commands(skill)]
    forbidden = sorted(command.part.text for _, command in found if command.forbidden)
    refused = Grant(entries_of(skill.frontmatter.get("disallowed-tools")))
    return [
        Gap(file, c.line, c.part, _entries(c.part, forbidden, refused), c.is_plain_order)
        for file, c in found
        if not c.forbidden and not grant.allows(c.part)
    ]


def _on_load(skill: Target) -> Iterator[tuple[str, Command]]:
    for code in run_on_load(skill.text):
        for part in shell.parts(code.text):
            yield skill.main_file, Command(part, code.line + part.lines_before)


def _commands(skill: Target) -> Iterator[tuple[str, Command]]:
    for file in skill.texts:
        # An agent opens only the files that it is pointed to.
        folder, _, name = file.rpartition("/")
        is_named = name in skill.text or f"`{folder}/`" in skill.text
        if file == skill.main_file or (is_named and not is_for_people(file)):
            yield from ((file, command) for command in commands(skill.document(file)))


def _entries(part: shell.Part, forbidden: list[str], refused: Grant) -> tuple[str, ...]:
    if refused.matches(part.text):
        return ()
    return tuple(entry for entry in safe_entries(part) if not _admits(entry, forbidden))


def _admits(entry: str, ordered: list[str]) -> bool:
    """A safe entry is a prefix, so what it matches is sorted right after that."""
    first = bisect_left(ordered, entry[5:-1].removesuffix(" *"))
    return any(map(Grant([entry]).matches, ordered[first : first + 1]))
