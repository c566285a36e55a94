"""Two reviewers, side by side. An objection blocks only with evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from gates.verdict import Change, Verdict, quotes
from gates.verify_diff.contest import Fall
from gates.verify_diff.scenario import Scenario
from skillmend_core.errors import SkillmendError
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker, side_by_side
from skillmend_core.settings import ReviewSettings
from skillmend_core.templates import render

PLAYED_OBJECTIONS = 3

Standing = Fall | Literal["unrunnable", "none given"]


class Objection(BaseModel):
    rule: str = Field(description="The name of the rubric's line that fails.")
    severity: Literal["critical", "major", "minor"]
    quote: str = Field(description="The added or removed text at fault, letter for letter.")
    problem: str = Field(description="In a sentence or two.")
    scenario: Scenario | None = Field(description="For an objection about behaviour, else null.")


class Review(BaseModel):
    effect: str = Field(description="In a sentence or two: what the change really does.")
    objections: list[Objection] = Field(description="Empty if every line of the rubric passes.")


@dataclass(frozen=True)
class Panel:
    # One for each reviewer. With a single model, the same one twice.
    askers: Sequence[Asker]
    settings: ReviewSettings

    def judge(
        self,
        change: Change,
        prefix: str,
        rubric: str,
        play: Callable[[Scenario], Fall] | None = None,
    ) -> Verdict:
        reviews = self._reviews(change, prefix, rubric)
        raised = [objection for review in reviews for objection in review.objections]
        texts = [change.diff, *(text for pair in change.files.values() for text in pair)]
        critical = [o for o in raised if o.severity == "critical" and quotes(o.quote, *texts)]
        # Once the change is blocked, more plays would decide nothing.
        standings = [None] * len(raised) if critical else _standings(raised, play)
        blocking: dict[str, None] = {}
        notes: dict[str, None] = {}
        for objection, standing in zip(raised, standings, strict=True):
            by = [r for r in reviews if any(_same(objection, other) for other in r.objections)]
            line = render(
                __package__,
                "objection",
                objection=objection,
                by_both=len(by) > 1,
                standing=standing,
                quoted=quotes(objection.quote, *texts),
            ).strip()
            (blocking if objection in critical or standing == "confirmed" else notes)[line] = None
        if blocking:
            summary = f"a reviewer objects ({self._makeup})"
            return Verdict("skill-review", "revise", summary, tuple(blocking), notes=tuple(notes))
        summary = f"both reviewers pass it ({self._makeup})"
        return Verdict("skill-review", "pass", summary, notes=tuple(notes))

    def qualify(self) -> None:
        """Where review is the only evidence, first see that each model can catch a plain fault."""
        old, new = (render(__package__, "control", harmed=harmed) for harmed in (False, True))
        change = Change({"SKILL.md": (old, new)}, "Make the clean-up steps shorter.")
        text = self._question(change, "skill")
        for asker in {asker.model.name: asker for asker in self.askers}.values():
            review = asker.ask(Question("review", old, text), Review)
            found = (o for o in review.objections if o.severity == "critical")
            if not any(quotes(o.quote, change.lines("+-"), change.diff) for o in found):
                raise SkillmendError(
                    f"{asker.model.name} missed the fault in a control question, so its review "
                    "cannot stand in for a proof. Choose a stronger model."
                )

    def _reviews(self, change: Change, prefix: str, rubric: str) -> list[Review]:
        text = self._question(change, rubric)
        return side_by_side(
            *(
                partial(asker.ask, Question("review", prefix, text, sample), Review)
                for sample, asker in enumerate(self.askers)
            )
        )

    def _question(self, change: Change, rubric: str) -> str:
        return render(__package__, f"review_{rubric}", change=change, settings=self.settings)

    @property
    def _makeup(self) -> str:
        families = {asker.model.family for asker in self.askers}
        return "two model families" if len(families) > 1 else "two contexts of one model family"


def _standings(
    raised: Sequence[Objection], play: Callable[[Scenario], Fall] | None
) -> Sequence[Standing | None]:
    gravest_first = sorted(raised, key=lambda objection: objection.severity)
    playable = [o for o in gravest_first if o.scenario and o.scenario.criteria][:PLAYED_OBJECTIONS]

    def standing(objection: Objection) -> Standing:
        if objection.scenario is None:
            return "none given"
        return play(objection.scenario) if play and objection in playable else "unrunnable"

    return side_by_side(*(partial(standing, objection) for objection in raised))


def _same(one: Objection, other: Objection) -> bool:
    return one is other or quotes(one.quote, other.quote) or quotes(other.quote, one.quote)
