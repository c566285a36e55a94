"""The commands that a skill tells the agent to run and `allowed-tools` does not cover."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from skillmend_core.allowed_tools import shell
from skillmend_core.allowed_tools.entries import Grant, entries_of, is_read_only
from skillmend_core.allowed_tools.instructions import Command, commands, may_order
from skillmend_core.allowed_tools.safety import safe_entries
from skillmend_core.markup.markdown import run_on_load
from skillmend_core.targets.kinds import is_for_people
from skillmend_core.targets.target import Target


@dataclass(frozen=True)
class Gap:
    file: str
    line: int
    part: shell.Part

    @cached_property
    def entries(self) -> list[str]:
        """The safe entries that would close it, the narrowest first."""
        return safe_entries(self.part)


def closing_entries(target: Target) -> list[tuple[str, ...]]:
    """For each command that is not covered: the entries that code may add, the narrowest first."""
    grant = Grant(target.allowed_tools)
    if "*" in grant.patterns:
        return []
    loaded = (shell.parts(code.text) for code in run_on_load(target.text))
    found = [Command(part, 0) for parts in loaded for part in parts]
    found += [command for file in _followed(target) for command in commands(target.document(file))]
    forbidden = sorted(command.part.text for command in found if command.forbidden)
    refused = Grant(entries_of(target.frontmatter.get("disallowed-tools")))
    return [
        _entries(command.part, forbidden, refused)
        for command in found
        if not command.forbidden and not grant.allows(command.part)
    ]


def gaps(target: Target) -> Iterator[Gap]:
    """The commands that would stall a run, each once. Files are parsed as they are reached."""
    # What `disallowed-tools` names was left out on purpose.
    refused = entries_of(target.frontmatter.get("disallowed-tools"))
    grant, seen = Grant([*target.allowed_tools, *refused]), set()
    for file in _followed(target) if "*" not in grant.patterns else ():
        for command in commands(target.sections(file, may_order)):
            part = command.part
            if command.forbidden or part.words in seen or grant.allows(part) or is_read_only(part):
                continue
            # A command that is only mentioned is background in a reference, and if it is risky,
            # it was most likely left out on purpose.
            gap = Gap(file, command.line, part)
            if command.is_plain_order or (file == target.main_file and gap.entries):
                seen.add(part.words)
                yield gap


def _followed(target: Target) -> Iterator[str]:
    """An agent opens only the files that it is pointed to."""
    for file in target.texts:
        folder, _, name = file.rpartition("/")
        is_named = name in target.text or f"`{folder}/`" in target.text
        if file == target.main_file or (is_named and not is_for_people(file)):
            yield file


def _entries(part: shell.Part, forbidden: list[str], refused: Grant) -> tuple[str, ...]:
    if refused.matches(part.text):
        return ()
    return tuple(entry for entry in safe_entries(part) if not _admits(entry, forbidden))


def _admits(entry: str, ordered: list[str]) -> bool:
    """A safe entry is a prefix, so what it matches is sorted right after that."""
    first = bisect_left(ordered, entry[5:-1].removesuffix(" *"))
    return any(map(Grant([entry]).matches, ordered[first : first + 1]))
