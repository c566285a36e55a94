"""Whether `allowed-tools` is well formed, and covers what the agent is told to run."""

import re
from collections.abc import Iterator

from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.allowed_tools.calls import CallGraph
from skillmend_core.allowed_tools.coverage import Gap
from skillmend_core.allowed_tools.entries import Grant, bash_pattern
from skillmend_core.allowed_tools.programs import MANY_VERBED
from skillmend_core.targets.target import Target


def entries(target: Target) -> Iterator[Problem]:
    line = target.header.line_of("allowed-tools")
    for entry in target.allowed_tools:
        if fault := _fault(entry):
            yield warning(target.main_file, line, "tool-entry", f"{quoted(entry)} {fault}.")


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


def uncovered(target: Target, calls: CallGraph) -> Iterator[Problem]:
    """A skill with no `allowed-tools` has chosen to ask, so it has no gaps."""
    granted = target.allowed_tools if target.is_invoked else []
    if granted and "*" not in Grant(granted).patterns:
        yield from coverage(target, calls)


def coverage(target: Target, calls: CallGraph) -> Iterator[Problem]:
    # Commands that start alike get one warning, since one entry usually covers them.
    for gap in {_start(gap): gap for gap in reversed([*calls.needs(target).gaps()])}.values():
        message = f"`allowed-tools` does not cover {quoted(gap.part.text)}.{_remedy(gap)}"
        yield warning(gap.file, gap.line, "allowed-tools", message)
    for line, name, gap in _gaps_in_called(target, calls):
        command = f"{quoted(gap.part.text)}, which the skill {quoted(name)} runs"
        message = f"`allowed-tools` does not cover {command}.{_remedy(gap)}"
        yield warning(target.main_file, line, "allowed-tools", message)


def _start(gap: Gap) -> tuple[str, ...]:
    words = gap.part.words
    return tuple(gap.entries[-1:]) or words[: 2 if words[0] in MANY_VERBED else 1]


def _gaps_in_called(target: Target, calls: CallGraph) -> Iterator[tuple[int, str, Gap]]:
    """The first gap behind each call. A called skill runs under its entries and its callers'."""
    seen = {target.path}
    for first, line in sorted(calls.needs(target).calls.items(), key=lambda call: call[1]):
        waiting = [(first, target.allowed_tools)]
        for path, granted in waiting:
            if path in seen:
                continue
            seen.add(path)
            needs, grant = calls.needs(Target(target.root, path)), Grant(granted)
            if gap := next((gap for gap in needs.gaps() if not grant.allows(gap.part)), None):
                yield line, needs.target.name, gap
                break
            waiting += [
                (deeper, [*{*granted, *needs.target.allowed_tools}]) for deeper in needs.calls
            ]


def _remedy(gap: Gap) -> str:
    return "".join(f" Add {quoted(entry, 200)}." for entry in gap.entries[-1:])
