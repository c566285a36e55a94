"""The commands that a skill tells the agent to run and `allowed-tools` does not cover."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from skillmend_core.allowed_tools import shell
from skillmend_core.allowed_tools.entries import Grant, entries_of
from skillmend_core.allowed_tools.instructions import Command, commands
from skillmend_core.allowed_tools.safety import safe_entries
from skillmend_core.markup.markdown import run_on_load
from skillmend_core.skill import Skill


@dataclass(frozen=True)
class Gap:
    file: str
    line: int
    part: shell.Part
    # The narrowest entry that closes it. None where no entry is safe for code to add.
    entry: str | None


def gaps(skill: Skill, granted: Iterable[str] = ()) -> list[Gap]:
    """`granted` holds the entries that are in force besides the skill's own."""
    grant = Grant([*skill.allowed_tools, *granted])
    if "*" in grant.patterns:
        return []
    found = list(_commands(skill))
    forbidden = {command.part.text: command.part for _, command in found if command.forbidden}
    refused = Grant(entries_of(skill.frontmatter.get("disallowed-tools")))
    return [
        Gap(file, command.line, command.part, _entry(command.part, forbidden, refused))
        for file, command in found
        if not command.forbidden and not grant.allows(command.part)
    ]


def _commands(skill: Skill) -> Iterator[tuple[str, Command]]:
    for code in run_on_load(skill.text):
        for part in shell.parts(code.text):
            yield skill.main_file, Command(part, code.line + part.lines_before)
    for file in skill.texts:
        # An agent opens only the files that it is pointed to.
        folder, _, name = file.rpartition("/")
        if file == skill.main_file or name in skill.text or f"`{folder}/`" in skill.text:
            yield from ((file, command) for command in commands(skill.document(file)))


def _entry(part: shell.Part, forbidden: dict[str, shell.Part], refused: Grant) -> str | None:
    if refused.matches(part):
        return None
    for entry in safe_entries(part):
        if not any(map(Grant([entry]).matches, forbidden.values())):
            return entry
    return None
