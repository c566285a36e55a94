"""A task: a small project, a user's request, and checks on the outcome."""

from collections.abc import Collection
from dataclasses import dataclass

from pydantic import BaseModel, Field


class StandIn(BaseModel, frozen=True):
    name: str = Field(description="The program's name, such as `gh`.")
    script: str = Field(description='Bash that acts as that program, with its arguments in "$@".')


class Check(BaseModel, frozen=True):
    outcome: str = Field(description="A few words: the result that the user needs.")
    script: str = Field(description="Bash that exits with 0 if and only if that result holds.")
    detour: bool = Field(
        default=False,
        description="True if it checks only that no call failed on the way, whatever the result. "
        "Never join that with the result in one check.",
    )


class Fixture(BaseModel, frozen=True):
    """What tasks and replays share."""

    setup: str = Field(description="Bash that builds the project in the empty current folder.")
    stand_ins: list[StandIn]
    checks: list[Check]


class Example(BaseModel, frozen=True):
    script: str = Field(description="Bash: what the agent does. It may be empty.")
    message: str = Field(description="What it finally tells the user.")


class Task(Fixture, frozen=True):
    request: str = Field(description="The user's words.")
    replies: list[str] = Field(description="What the user says after each of the agent's turns.")
    invoked: bool = Field(description="False only if the problem is whether it gets loaded at all.")
    rubric: str = Field(
        description="For a grader, only where no script can decide: what a good outcome is. "
        "Else empty."
    )
    inspect: str = Field(description="Bash that prints any files that the grader needs. Or empty.")
    good: Example
    bad: Example

    @property
    def situation(self) -> str:
        return self.request

    @property
    def criteria(self) -> list[str]:
        return [check.outcome for check in self.checks] + [self.rubric] * bool(self.rubric.strip())

    @property
    def result_checks(self) -> frozenset[str]:
        return frozenset(check.outcome for check in self.checks if not check.detour)

    def is_only_a_detour(self, unmet: Collection[str]) -> bool:
        """Whether a call failed, yet no script found fault with the result."""
        results = self.result_checks
        return bool(unmet and (results or self.rubric.strip()) and results.isdisjoint(unmet))


@dataclass(frozen=True)
class Outcome:
    """How one run of a test went."""

    passed: bool
    # A sentence or two, for the pull request.
    summary: str
    # What was done, for the editor.
    account: str
    # The model that did the work, where it is known.
    model: str = ""
    # It failed only because a call did. The agent recovered, and the result was right.
    recovered: bool = False
    # The checks of the result that were not met.
    unmet: frozenset[str] = frozenset()
