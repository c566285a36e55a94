"""Whether `allowed-tools` is well formed, and covers what the agent is told to run."""

import re
from collections.abc import Iterator

from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.allowed_tools.calls import called
from skillmend_core.allowed_tools.coverage import Gap, gaps
from skillmend_core.allowed_tools.entries import Grant, bash_pattern
from skillmend_core.targets.target import Target


def entries(skill: Target) -> Iterator[Problem]:
    line = skill.header.line_of("allowed-tools")
    for entry in skill.allowed_tools:
        if fault := _fault(entry):
            yield warning(skill.main_file, line, "tool-entry", f"{quoted(entry)} {fault}.")


def _fault(entry: str) -> str | None:
    if entry.count("(") != entry.count(")"):
        return "has an unpaired parenthesis, so it matches nothing"
    if entry.startswith("("):
        return "belongs to no tool. Remove the space before it"
    if re.match(r"(bash|BASH)\b", entry):
        return "names no tool. Write `Bash`"
    if re.search(r":\* ", bash_pattern(entry) or ""):
        return "has `:*` before its end, where the colon must match too. Write ` *`"
    return None


def uncovered(skill: Target) -> Iterator[Problem]:
    """A skill with no `allowed-tools` has chosen to ask, so it has no gaps."""
    if skill.allowed_tools and "*" not in Grant(skill.allowed_tools).patterns:
        yield from coverage(skill)


def coverage(skill: Target) -> Iterator[Problem]:
    for gap in _first_of_each(gaps(skill)):
        message = f"`allowed-tools` does not cover {quoted(gap.part.text)}.{_remedy(gap)}"
        yield warning(gap.file, gap.line, "allowed-tools", message)
    for line, other, gap in _gaps_in_called(skill):
        command = f"{quoted(gap.part.text)}, which the skill {quoted(other.name)} runs"
        message = f"`allowed-tools` does not cover {command}.{_remedy(gap)}"
        yield warning(skill.main_file, line, "allowed-tools", message)


def _gaps_in_called(skill: Target) -> Iterator[tuple[int, Target, Gap]]:
    """A called skill runs under its own entries and its callers'."""
    waiting = [(line, other, skill.allowed_tools) for line, other in called(skill)]
    seen = {skill.path}
    for line, other, granted in waiting:
        if other.path not in seen:
            seen.add(other.path)
            yield from ((line, other, gap) for gap in _first_of_each(gaps(other, granted)))
            waiting += [
                (line, deeper, granted + other.allowed_tools) for _, deeper in called(other)
            ]


def _first_of_each(found: list[Gap]) -> Iterator[Gap]:
    yield from {gap.part.text: gap for gap in reversed(found)}.values()


def _remedy(gap: Gap) -> str:
    return f" Add {quoted(gap.entries[-1], 200)}." if gap.entries else ""
