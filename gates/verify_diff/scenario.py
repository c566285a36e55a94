"""A frozen moment in the middle of a task, and what an agent did in it."""

from typing import Literal

from pydantic import BaseModel, Field


class Action(BaseModel):
    kind: Literal["tool", "ask", "say", "stop"]
    text: str = Field(description="The tool's name and exact input, or the words for the user.")


class Play(BaseModel):
    actions: list[Action] = Field(min_length=1)

    def __str__(self) -> str:
        return "\n".join(f"[{action.kind}] {action.text}" for action in self.actions)


class Scenario(BaseModel):
    kind: Literal["step", "trigger"] = Field(
        description="step: the skill is loaded. trigger: which skill would you load?"
    )
    situation: str = Field(min_length=1, description="All that the agent is told.")
    references: list[str] = Field(description="The reference files that this step would load.")
    expectation: str = Field(
        description="For a grader: what a right answer does. Empty if the checks below settle it."
    )
    must_call: list[str] = Field(description="Exact text that some tool call must hold.")
    must_not_call: list[str] = Field(description="Exact text that no tool call may hold.")
    must_say: list[str] = Field(description="Exact text that the words for the user must hold.")

    @property
    def criteria(self) -> list[str]:
        return [
            *([self.expectation] if self.expectation.strip() else []),
            *(f"A tool call holds `{text}`." for text in self.must_call),
            *(f"No tool call holds `{text}`." for text in self.must_not_call),
            *(f"The agent's message holds `{text}`." for text in self.must_say),
        ]

    def grade(self, play: Play) -> bool | None:
        """By plain checks. None where they cannot tell."""
        called = plain(" ".join(a.text for a in play.actions if a.kind == "tool"))
        said = plain(" ".join(a.text for a in play.actions if a.kind != "tool"))
        if (
            any(plain(text) not in called for text in self.must_call)
            or any(plain(text) in called for text in self.must_not_call)
            or any(plain(text) not in said for text in self.must_say)
        ):
            return False
        return None if self.expectation.strip() else True


def plain(text: str) -> str:
    return " ".join(text.casefold().split())
