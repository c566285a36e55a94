"""Passages that a skill holds twice."""

from collections.abc import Iterator

from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.size import tokens
from skillmend_core.skill import Skill

_MIN_TOKENS = 25


def repeated_passages(skill: Skill) -> Iterator[Problem]:
    seen = set()
    line = skill.text.count("\n", 0, skill.header.body_start) + 1
    for passage in skill.body.split("\n\n"):
        words = " ".join(passage.split())
        if words in seen and tokens(words) >= _MIN_TOKENS:
            message = f"The passage {quoted(words)} repeats an earlier one. Keep one."
            yield warning(skill.main_file, line, "repeated-passage", message)
        seen.add(words)
        line += passage.count("\n") + 2
