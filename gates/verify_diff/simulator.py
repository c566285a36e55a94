"""Play a scenario in a fresh context. Nothing is executed, so this is never a proof."""

from collections.abc import Sequence
from dataclasses import dataclass

from gates.verify_diff.grader import Grade, ask_for_grades
from gates.verify_diff.scenario import Play, Scenario
from gates.verify_diff.task import Outcome
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.targets.excerpt import choose_excerpt, closeness
from skillmend_core.targets.target import Target
from skillmend_core.templates import brief, render

LISTED_NEIGHBOURS = 12


@dataclass(frozen=True)
class Simulator:
    asker: Asker
    neighbours: Sequence[Target] = ()
    # Whether the client's list of skills has their descriptions.
    descriptions: bool = True

    def play(self, scenario: Scenario, target: Target, sample: int) -> Outcome:
        if scenario.kind == "trigger":
            skills = self._listing(scenario, target)
            shown = render(__package__, "listing", skills=skills, descriptions=self.descriptions)
        else:
            topic = "\n".join([*scenario.references, scenario.situation, *scenario.criteria])
            shown = choose_excerpt(target, topic).show()
        # Every play of one text has the same prompt, so all of it is the cacheable prefix.
        prefix = f"{shown}\n{render(__package__, 'play', scenario=scenario)}"
        play = self.asker.ask(Question("play", prefix, "Give your next actions.", sample), Play)
        passed = scenario.grade(play)
        if passed is None:
            passed = self._grade(scenario, play).passed
        return Outcome(passed, brief(str(play), 300), str(play))

    def _listing(self, scenario: Scenario, target: Target) -> list[Target]:
        others = [o for o in self.neighbours if o.name != target.name and o.description]
        others.sort(key=lambda other: -closeness(scenario.situation, other.description))
        return sorted([target, *others[:LISTED_NEIGHBOURS]], key=lambda each: each.name)

    def _grade(self, scenario: Scenario, play: Play) -> Grade:
        """The grader is not told which text was used, and equal plays get one grade."""
        prefix = render(__package__, "grade", scenario=scenario)
        text = render(__package__, "answers", plays=[str(play)])
        return ask_for_grades(self.asker, Question("grade", prefix, text), 1)[0]
