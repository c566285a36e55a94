"""The agent under test: the one model that has tools, and only in a sandbox."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel

from skillmend_core.errors import SkillmendError
from skillmend_core.sandbox import Sandbox, TaskFolder

MAX_STEPS, RUN_SECONDS = 40, 600


class RunFailed(SkillmendError):
    """The agent crashed or reached a limit. That says nothing of the text under test."""

    def __init__(self, message: str, tokens: int = 0, cost_usd: float | None = None) -> None:
        super().__init__(message)
        self.tokens = tokens
        self.cost_usd = cost_usd


@dataclass(frozen=True)
class Assignment:
    """A task that is set up. All of its text is masked already."""

    folder: TaskFolder
    kind: Literal["skill", "command", "agent", "instructions"]
    name: str
    # In `folder.plugin`: skills/NAME/SKILL.md with the skill's other files beside it,
    # commands/NAME.md, agents/NAME.md, or instructions/ and the file's own name.
    main_file: Path
    request: str
    # Each time that the agent ends its turn, the user says the next of these.
    replies: tuple[str, ...] = ()
    # Whether the user calls the target by name. If not, it is only installed.
    invoked: bool = True
    # The model that the trouble was seen with, to be used if this agent offers it.
    model: str = ""


class Step(BaseModel, frozen=True):
    """A tool call, a message to the user (`say`), or the user's reply (`user`)."""

    kind: Literal["tool", "say", "user"]
    # A shell command as it is. For another tool, its name and then its input.
    text: str
    output: str = ""
    failed: bool = False


class Transcript(BaseModel, frozen=True):
    # The last is the agent's final message.
    steps: list[Step]
    # The model that did the work, where it is known.
    model: str = ""
    tokens: int = 0
    cost_usd: float | None = None


class Agent(Protocol):
    @property
    def name(self) -> str:
        """As `--model` spells it."""

    def run(self, assignment: Assignment, sandbox: Sandbox) -> Transcript:
        """Do the task, and leave its results in the folder.

        Raises `RunFailed`, `ModelUnavailable`, or `NoSandbox` if the agent's own does not work.
        """
