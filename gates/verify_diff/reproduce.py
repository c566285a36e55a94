"""Before any edit, find scenarios in which the old text goes wrong."""

from dataclasses import dataclass, field
from functools import partial

from pydantic import BaseModel, Field

from gates.verify_diff.comparison import reliable_failure
from gates.verify_diff.scenario import Play, Scenario, plain
from gates.verify_diff.simulator import Simulator
from skillmend_core.leaks import Scanner
from skillmend_core.models import Question
from skillmend_core.models.asker import run_in_threads
from skillmend_core.publisher import masked
from skillmend_core.targets.excerpt import all_text, references_for, show_skill
from skillmend_core.targets.target import Target
from skillmend_core.templates import render

TRIES = 3


class Scenarios(BaseModel):
    cause: str = Field(description="In a sentence: the words that lead an obedient agent wrong.")
    scenarios: list[Scenario] = Field(description="Empty only if it cannot be simulated.")


@dataclass
class Reproduction:
    # Each scenario that reliably fails, with one failed play.
    failures: list[tuple[Scenario, Play]] = field(default_factory=list)
    # Those that the old text passed.
    passes: list[Scenario] = field(default_factory=list)

    @property
    def held_out(self) -> Scenario | None:
        """For the proof, and never for the editor's eyes."""
        return self.failures[-1][0] if self.failures else None

    @property
    def guide(self) -> tuple[Scenario, Play] | None:
        """With a single failing scenario, the editor works without one."""
        return self.failures[0] if len(self.failures) > 1 else None


def reproduce(
    simulator: Simulator,
    scanner: Scanner,
    skill: Target,
    problem: str,
    wanted: int = 2,
    tries: int = TRIES,
) -> Reproduction:
    found = Reproduction()
    prefix = show_skill(skill, references_for(skill, problem))
    for sample in range(tries):
        missing = wanted - len(found.failures)
        text = render(__package__, "write", problem=problem, count=missing, found=found)
        written = simulator.asker.ask(
            Question("scenario", prefix, text, sample), Scenarios
        ).scenarios
        seen = [*found.passes, *(scenario for scenario, _ in found.failures)]
        fresh = _playable([_without_leaks(s, scanner, skill) for s in written], seen)[:missing]
        failures = run_in_threads(*(partial(reliable_failure, simulator, s, skill) for s in fresh))
        for scenario, failure in zip(fresh, failures, strict=True):
            if failure:
                found.failures.append((scenario, failure.play))
            else:
                found.passes.append(scenario)
        if not written or len(found.failures) == wanted:
            break
    return found


def _playable(written: list[Scenario], seen: list[Scenario]) -> list[Scenario]:
    """A copy of the guiding scenario would not be held out."""
    unique = {plain(scenario.situation): scenario for scenario in written if scenario.criteria}
    known = {plain(scenario.situation) for scenario in seen}
    return [scenario for situation, scenario in unique.items() if situation not in known]


def _without_leaks(scenario: Scenario, scanner: Scanner, skill: Target) -> Scenario:
    """A scenario is kept as a test, so what is played must be what can be published."""
    mask = partial(masked, scanner, known=all_text(skill))
    return Scenario.model_validate(
        {
            name: mask(value) if isinstance(value, str) else list(map(mask, value))
            for name, value in scenario
        }
    )
