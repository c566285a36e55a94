"""How many plays it takes to tell a real difference from noise.

Each use has sample numbers of its own, so no play that chose a scenario or guided a revision
counts again in a proof.
"""

from dataclasses import dataclass
from typing import Literal

from gates.verify_diff.scenario import Scenario
from gates.verify_diff.simulator import Outcome, Simulator
from skillmend_core.targets.target import Target

# With no real difference, a lead of 5 comes first in at most 4% of contests.
MAX_PAIRS, WINNING_LEAD, LOSING_LEAD = 12, 5, -2
_REPRODUCE, _SCREEN, _CONTEST = 0, 10, 20

Fall = Literal["confirmed", "not reproduced", "already there"]


@dataclass(frozen=True)
class Score:
    """Passes on each text, out of `pairs`."""

    holder: int = 0
    challenger: int = 0
    pairs: int = 0

    @property
    def won(self) -> bool:
        return self.challenger - self.holder >= WINNING_LEAD

    @property
    def next_pairs(self) -> int:
        """The fewest pairs that could settle it, which can all be played at once. 0 if settled."""
        lead = self.challenger - self.holder
        if WINNING_LEAD - lead > MAX_PAIRS - self.pairs:
            return 0
        return min(WINNING_LEAD - lead, lead - LOSING_LEAD)


def contest(simulator: Simulator, scenario: Scenario, holder: Target, challenger: Target) -> Score:
    score = Score()
    while more := score.next_pairs:
        first = _CONTEST + score.pairs
        held, challenged = simulator.run(scenario, [holder, challenger], range(first, first + more))
        score = Score(
            score.holder + _passes(held), score.challenger + _passes(challenged), score.pairs + more
        )
    return score


def best_of(
    simulator: Simulator, scenario: Scenario, skill: Target, first: int, tie_breakers: int
) -> list[Outcome]:
    """Two plays, and more only if they disagree."""
    [outcomes] = simulator.run(scenario, [skill], range(first, first + 2))
    if _passes(outcomes) == 1 and tie_breakers:
        [more] = simulator.run(scenario, [skill], range(first + 2, first + 2 + tie_breakers))
        outcomes += more
    return outcomes


def reliable_failure(simulator: Simulator, scenario: Scenario, skill: Target) -> Outcome | None:
    """A failed play, if at least half of them fail."""
    outcomes = best_of(simulator, scenario, skill, _REPRODUCE, tie_breakers=2)
    return _first_failure(outcomes) if 2 * _passes(outcomes) <= len(outcomes) else None


def usual_failure(simulator: Simulator, scenario: Scenario, skill: Target) -> Outcome | None:
    """A failed play, if most of them fail."""
    outcomes = best_of(simulator, scenario, skill, _SCREEN, tie_breakers=1)
    return _first_failure(outcomes) if 2 * _passes(outcomes) < len(outcomes) else None


def fall(simulator: Simulator, scenario: Scenario, before: Target, after: Target) -> Fall:
    """Whether the new text does worse. The usual answer, no, costs two plays."""
    if _passes(best_of(simulator, scenario, after, _SCREEN, tie_breakers=0)) == 2:
        return "not reproduced"
    if _passes(best_of(simulator, scenario, before, _SCREEN, tie_breakers=0)) == 0:
        return "already there"
    return "confirmed" if contest(simulator, scenario, after, before).won else "not reproduced"


def _passes(outcomes: list[Outcome]) -> int:
    return sum(outcome.passed for outcome in outcomes)


def _first_failure(outcomes: list[Outcome]) -> Outcome:
    return next(outcome for outcome in outcomes if not outcome.passed)
