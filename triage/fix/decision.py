"""Accept or reject. Later steps read the restated problem, and never the issue's own text."""

from typing import Literal

from pydantic import BaseModel, Field

from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.targets.excerpt import references_for, show_skill
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from triage.fix.result import NoFix


class Decision(BaseModel):
    reason: str = Field(description="One or two sentences for the issue's author. Name the step.")
    verdict: Literal[
        "accept",
        "already addressed",
        "about another skill",
        "too vague",
        "a one-off",
        "needs a restructure",
        "against a stated choice",
        "unsafe",
    ]
    problem: str = Field(
        description="If accepted, in under 60 words: when it happens, which words of the skill "
        "cause it, and what the agent then does. Else empty."
    )
    remedy: str = Field(description="If accepted, in under 40 words: what should happen instead.")

    @property
    def intent(self) -> str:
        return f"Problem: {self.problem}\nRemedy: {self.remedy}"


def decide(asker: Asker, tracked: TrackedFinding, target: Target) -> Decision:
    """An acceptance. A rejection is raised as NoFix."""
    prefix = show_skill(target, references_for(target, tracked.finding.text))
    text = render(__package__, "decide", finding=tracked.finding, merged=tracked.merged)
    decision = asker.ask(Question("decide", prefix, text), Decision)
    if decision.verdict != "accept":
        raise NoFix(Status.REJECTED, f"{decision.verdict.capitalize()}: {decision.reason}")
    return decision
