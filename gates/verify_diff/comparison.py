"""Tell a real difference between two texts from noise.

The unit of a proof is a distinct held-out test, run once on each text. If an edit has no effect,
both texts pass a test with one chance p, so the new text alone passes it with chance p(1 - p),
which is at most 1/4. Three such wins in at most four tests, with no loss, then come by chance at
most 1/64 + 3/128 = 3.9% of the time, whatever p is and however it varies between tests.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gates.verify_diff.task import Outcome
from gates.verify_diff.tester import PlannedRun, Test, Tester
from skillmend_core.targets.target import Target

WINS, HELD_OUT = 3, 4
# A test that the new text fails is run so often on each text, and the old one needs this lead.
REPEATS, REGRESSION_LEAD = 3, 2

Regression = Literal["confirmed", "not reproduced", "already there"]


@dataclass(frozen=True)
class Pair:
    test: Test
    old: Outcome
    new: Outcome

    @property
    def is_loss(self) -> bool:
        """A part of the result that got worse counts, even if the old text failed otherwise."""
        return _merit(self.new) < _merit(self.old) or not self.new.unmet <= self.old.unmet


@dataclass(frozen=True)
class Score:
    pairs: tuple[Pair, ...] = ()

    @property
    def old(self) -> int:
        return sum(pair.old.passed for pair in self.pairs)

    @property
    def new(self) -> int:
        return sum(pair.new.passed for pair in self.pairs)

    @property
    def wins(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.new.passed and not pair.old.passed]

    @property
    def has_loss(self) -> bool:
        return any(pair.is_loss for pair in self.pairs)

    @property
    def won(self) -> bool:
        return len(self.wins) >= WINS and not self.has_loss


def _merit(outcome: Outcome) -> tuple[bool, bool]:
    return outcome.passed, outcome.recovered


def compare(tester: Tester, tests: Sequence[Test], old: Target, new: Target) -> Score:
    """Run only as many of the held-out tests as it takes to settle the proof."""
    score, waiting = Score(), list(tests[:HELD_OUT])
    while 0 < (missing := WINS - len(score.wins)) <= len(waiting) and not score.has_loss:
        now, waiting = waiting[:missing], waiting[missing:]
        outcomes = tester.run([PlannedRun(test, text) for test in now for text in (old, new)])
        score = Score((*score.pairs, *map(Pair, now, outcomes[::2], outcomes[1::2])))
    return score


def regression(tester: Tester, test: Test, before: Target, after: Target) -> Regression:
    """Whether the new text does worse. The usual answer, no, costs one run."""
    if tester.run([PlannedRun(test, after)])[0].passed:
        return "not reproduced"
    outcomes = tester.run(
        [PlannedRun(test, text, n) for text in (before, after) for n in range(REPEATS)]
    )
    old, new = (sum(o.passed for o in side) for side in (outcomes[:REPEATS], outcomes[REPEATS:]))
    if old - new >= REGRESSION_LEAD:
        return "confirmed"
    return "not reproduced" if old else "already there"
