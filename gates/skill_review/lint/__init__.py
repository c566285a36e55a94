"""The checks that need no model. A rule is a function from a skill to its problems."""

from typing import TYPE_CHECKING

from gates.skill_review.lint import files, header, repeats, tools
from gates.skill_review.lint.problem import Problem
from skillmend_core.skill import Skill

if TYPE_CHECKING:
    from skillmend_core.settings import SizeBudget

__all__ = ["Problem", "lint"]

_RULES = (
    header.loading,
    header.fields,
    files.file_name,
    files.links,
    repeats.repeated_passages,
    tools.entries,
    tools.uncovered,
)


def lint(skill: Skill, size: "SizeBudget") -> list[Problem]:
    found = [problem for rule in _RULES for problem in rule(skill)]
    return sorted([*found, *files.size(skill, size)])
