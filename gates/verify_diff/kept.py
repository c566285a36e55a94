"""Run a target's kept tests on its present text, and on that text with one fix taken out."""

from dataclasses import dataclass, field
from functools import cached_property

from gates.verify_diff.comparison import REPEATS
from gates.verify_diff.evals import Eval, EvalOrigin
from gates.verify_diff.task import Outcome
from gates.verify_diff.tester import PlannedRun, Test, Tester
from skillmend_core.targets.target import Target


def usual_outcome(tester: Tester, test: Test, target: Target) -> Outcome:
    """A pass costs one run. A failure counts unless both of two more runs pass."""
    [first] = tester.run([PlannedRun(test, target)])
    if first.passed:
        return first
    more = tester.run([PlannedRun(test, target, sample) for sample in range(1, REPEATS)])
    return more[0] if all(outcome.passed for outcome in more) else first


def is_needed(tester: Tester, entry: Eval, target: Target) -> bool | None:
    """Whether a test of the fix fails without it. None if its wording cannot be taken out."""
    if (reverted := without_fix(entry, target)) is None:
        return None
    samples = range(-(-REPEATS // len(entry.tests)))
    outcomes = tester.run([PlannedRun(test, reverted, n) for test in entry.tests for n in samples])
    return not all(outcome.passed for outcome in outcomes)


def without_fix(entry: Eval, target: Target) -> Target | None:
    if not isinstance(entry.skillmend, EvalOrigin):
        return None
    texts = dict(target.texts)
    for edit in reversed(entry.skillmend.edits):
        if not edit.new or texts.get(edit.file, "").count(edit.new) != 1:
            return None
        texts[edit.file] = texts[edit.file].replace(edit.new, edit.old)
    return _Reworded(target.root, target.path, texts)


@dataclass(frozen=True)
class _Reworded(Target):
    wording: dict[str, str] = field(compare=False)

    @cached_property
    def text(self) -> str:
        return self.wording[self.main_file]

    def read(self, file: str) -> str:
        return self.wording[file] if file in self.wording else super().read(file)
