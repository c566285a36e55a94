"""The checks that need no model. A rule is a function from a skill to its problems."""

from collections import Counter

from gates.skill_review.lint import codex, files, header, repeats, tools
from gates.skill_review.lint.problem import Problem
from skillmend_core.settings import SizeBudget
from skillmend_core.targets.target import Target

__all__ = ["Problem", "lint", "new_problems"]

_RULES = (
    header.loading,
    header.fields,
    codex.extras,
    codex.byte_order_mark,
    files.file_name,
    files.links,
    repeats.repeated_passages,
    tools.entries,
    tools.uncovered,
)


def lint(skill: Target, size: SizeBudget) -> list[Problem]:
    found = [problem for rule in _RULES for problem in rule(skill)]
    return sorted([*found, *files.size(skill, size)])


def new_problems(before: Target, after: Target, size: SizeBudget) -> list[Problem]:
    """What a change made worse. A problem that it only brought to light is not counted."""
    old = Counter(map(_identity, _known(before, after, size) if before.text else []))
    new = []
    for problem in lint(after, size):
        old[_identity(problem)] -= 1
        if old[_identity(problem)] < 0:
            new.append(problem)
    return new


def _known(before: Target, after: Target, size: SizeBudget) -> list[Problem]:
    known = lint(before, size)
    if any(header.loading(before)):
        # Its fields could not be checked.
        known += [*header.fields(after), *tools.entries(after)]
    if not before.allowed_tools:
        known += tools.coverage(before)
    return known


def _identity(problem: Problem) -> tuple[str, str]:
    """Without its place: a trim moves text to other files."""
    return problem.rule, problem.message
