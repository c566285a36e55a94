"""Accept or reject. Later steps read the restated problem, and never the issue's own text."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.targets.excerpt import Excerpt, choose_excerpt
from skillmend_core.targets.lookup import MayAskForMore, ask_with_lookups
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from triage.fix.result import NoFix


class Decision(MayAskForMore):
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


@dataclass(frozen=True)
class Accepted:
    problem: str
    # The problem and its remedy.
    intent: str
    # What the model was shown, with all that it asked for.
    excerpt: Excerpt


def decide(asker: Asker, tracked: TrackedFinding, target: Target) -> Accepted:
    """A rejection is raised as NoFix."""
    excerpt = choose_excerpt(target, tracked.finding.text)
    text = render(__package__, "decide", finding=tracked.finding, merged=tracked.merged)
    decision, excerpt = ask_with_lookups(asker, Question("decide", "", text), Decision, excerpt)
    if decision.verdict != "accept":
        raise NoFix(Status.REJECTED, f"{decision.verdict.capitalize()}: {decision.reason}")
    intent = f"Problem: {decision.problem}\nRemedy: {decision.remedy}"
    return Accepted(decision.problem, intent, excerpt)
