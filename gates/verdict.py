"""What a gate is given, and what it returns. "Could not check" is an exception, not a verdict."""

from dataclasses import dataclass
from typing import Literal, Protocol

from skillmend_core.skill import Skill

GateName = Literal["verify-diff", "skill-review", "publicity-review"]


@dataclass(frozen=True)
class Change:
    """One skill in two checkouts."""

    before: Skill
    after: Skill
    # What it is meant to do. Untrusted text.
    intent: str


@dataclass(frozen=True)
class Verdict:
    gate: GateName
    result: Literal["pass", "revise", "fatal"]
    # One short line for the pull request, written by code, with no model's or user's words.
    summary: str
    # What the editor must mend. These and the notes may hold a model's words, never a leak.
    objections: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Gate(Protocol):
    def check(self, change: Change) -> Verdict:
        """The free half: no model."""

    def judge(self, change: Change) -> Verdict:
        """The paid half, for a change that passed every gate's `check`. It sums up both."""
