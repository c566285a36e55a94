"""Whether `allowed-tools` is well formed, and covers what the agent is told to run."""

from collections.abc import Iterator

from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.allowed_tools.coverage import gaps
from skillmend_core.skill import Skill


def entries(skill: Skill) -> Iterator[Problem]:
    line = skill.header.line_of("allowed-tools")
    for entry in skill.allowed_tools:
        if entry.count("(") != entry.count(")"):
            message = f"{quoted(entry)} has unpaired parentheses, so it matches nothing."
            yield warning(skill.main_file, line, "allowed-tools-entry", message)


def uncovered(skill: Skill) -> Iterator[Problem]:
    for gap in gaps(skill) if skill.allowed_tools else ():
        message = f"`allowed-tools` does not cover {quoted(gap.part.text)}."
        yield warning(gap.file, gap.line, "allowed-tools", message)
