"""The gate. Only what a change makes worse counts against it."""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from gates.skill_review.budget import overrun
from gates.skill_review.edit_rules import check_edit
from gates.skill_review.lint import Problem, new_problems
from gates.skill_review.reviewers import Reviewers
from gates.verdict import TargetChange, Verdict
from gates.verify_diff.comparison import regression
from gates.verify_diff.tester import Tester
from skillmend_core.settings import LintSettings, SizeBudget

OVER_BUDGET = "over the size budget"
# A model also answers for new lint warnings and for size. Only a person may add hooks.
Author = Literal["model", "code", "person"]


@dataclass(frozen=True)
class SkillReview:
    reviewers: Reviewers
    tester: Tester
    size: SizeBudget
    author: Author = "model"
    lint: LintSettings = field(default_factory=LintSettings)

    def check(self, change: TargetChange) -> Verdict:
        by_rules = check_edit(change, by_bot=self.author != "person")
        if not by_rules.passed:
            return by_rules
        problems = new_problems(change.before, change.after, self.size, self.lint)
        blocking = [p for p in problems if p.severity == "error" or self._binds_bot(p)]
        if blocking:
            return Verdict("skill-review", "revise", "new lint problems", _lines(blocking))
        if self.author == "model" and (excess := overrun(change.before, change.after, self.size)):
            objection = f"The edit is {excess} tokens {OVER_BUDGET}. Rewrite or delete; add less."
            return Verdict("skill-review", "revise", OVER_BUDGET, (objection,))
        summary = "no new lint error" if problems else "no new lint problem"
        return Verdict("skill-review", "pass", summary, (), by_rules.warnings, _lines(problems))

    def judge(self, change: TargetChange) -> Verdict:
        play = partial(regression, self.tester, before=change.before, after=change.after)
        return self.reviewers.judge(change, play)

    def _binds_bot(self, problem: Problem) -> bool:
        return self.author == "model" and not problem.rule.startswith("size")


def _lines(problems: list[Problem]) -> tuple[str, ...]:
    return tuple(f"{p.file}:{p.line}: {p.message} ({p.rule})" for p in problems)
