"""Play scenarios, each time in a fresh context, and grade the plays blind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, Field, create_model

from gates.verify_diff.scenario import Play, Scenario
from skillmend_core.issues.finding import digest
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker, run_in_threads
from skillmend_core.targets.excerpt import closeness, show_skill
from skillmend_core.targets.target import Target
from skillmend_core.templates import render

LISTED_NEIGHBOURS = 12


class Grade(BaseModel):
    why: str = Field(description="A few words.")
    passed: bool


@dataclass(frozen=True)
class Outcome:
    play: Play
    passed: bool


@dataclass(frozen=True)
class Simulator:
    asker: Asker
    # The repository's skills, among which a trigger scenario chooses.
    neighbours: Sequence[Target] = ()

    def run(
        self, scenario: Scenario, texts: Sequence[Target], samples: range
    ) -> list[list[Outcome]]:
        """For each text, an outcome for each sample."""
        jobs = (partial(self._play, scenario, text, n) for text in texts for n in samples)
        plays = run_in_threads(*jobs)
        passed = self._grade(scenario, plays, samples.start)
        outcomes = [Outcome(play, passed[str(play)]) for play in plays]
        return [outcomes[i : i + len(samples)] for i in range(0, len(outcomes), len(samples))]

    def _play(self, scenario: Scenario, skill: Target, sample: int) -> Play:
        if scenario.kind == "trigger":
            shown = render(__package__, "listing", skills=self._listing(scenario, skill))
        else:
            shown = show_skill(skill, scenario.references)
        # Every play of one text has the same prompt, so all of it is the cacheable prefix.
        prefix = f"{shown}\n{render(__package__, 'play', scenario=scenario)}"
        return self.asker.ask(Question("play", prefix, "Give your next actions.", sample), Play)

    def _listing(self, scenario: Scenario, skill: Target) -> list[Target]:
        others = [other for other in self.neighbours if other.name != skill.name]
        others.sort(key=lambda other: -closeness(scenario.situation, other.description))
        return sorted([skill, *others[:LISTED_NEIGHBOURS]], key=lambda each: each.name)

    def _grade(self, scenario: Scenario, plays: Sequence[Play], sample: int) -> dict[str, bool]:
        plain = {str(play): scenario.grade(play) for play in plays}
        graded = {play: passed for play, passed in plain.items() if passed is not None}
        # In the order of their hashes, which says nothing of the text that each was played on.
        if unclear := sorted(plain.keys() - graded.keys(), key=digest):
            one_each = Field(min_length=len(unclear), max_length=len(unclear))
            answer_type = create_model("Grades", grades=(list[Grade], one_each))
            prefix = render(__package__, "grade", scenario=scenario)
            text = render(__package__, "answers", plays=unclear)
            answer = self.asker.ask(Question("grade", prefix, text, sample), answer_type)
            grades: list[Grade] = dict(answer)["grades"]
            graded |= {play: grade.passed for play, grade in zip(unclear, grades, strict=True)}
        return graded
