"""What reading a log yields. Excerpts are raw: redact them before anyone sees them."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from reflector.logs.events import Client, Refuser, Use

# A `turn` is a human turn that no detector flagged. It is no trouble, but a model may screen it.
Kind = Literal[
    "correction",
    "repetition",
    "loop",
    "blame",
    "denial",
    "interrupt",
    "hook-loop",
    "subagent",
    "turn",
]


class Denial(Struct):
    """`by` is `permission` when nothing allowed the call and nobody could be asked.

    `command` is the shell command, or for another tool its file or address.
    """

    by: Refuser
    tool: str
    command: str
    # The user wrote again after the target was loaded, so its `allowed-tools` no longer applied.
    grant_ended: bool = False


class Signal(Struct):
    """A sign of trouble. `id` stays the same when the log grows or is forked."""

    id: str
    kind: Kind
    line: int
    time: datetime | None
    # The target in whose own job it arose. None when there is none, or the log leaves it in doubt.
    use: Use | None
    excerpt: str
    denial: Denial | None = None
    # The targets that were loaded before it, the latest first. A model may choose among them.
    loaded: tuple[Use, ...] = ()
    model: str = ""


class Failure(Struct):
    """A failed call that an instruction might prevent. `line` is that of its result."""

    id: str
    # The same for the same problem in any log, on any machine. A hash, so it holds no text.
    signature: str
    line: int
    time: datetime | None
    use: Use | None
    tool: str
    # The part of the shell command that failed. For another tool, its file or name.
    command: str
    error: str
    # The call that did the same work soon afterwards, if there was one.
    worked: str = ""
    loaded: tuple[Use, ...] = ()
    model: str = ""


class Spawn(Struct):
    """A sub-agent was sent. `agent` is empty where the log does not name it."""

    time: datetime | None
    # The sub-agent's own definition if it has one, or else the target that sent it.
    use: Use | None
    agent: str = ""
    loaded: tuple[Use, ...] = ()


class Log(Struct):
    """`client` is None for a file that could not be read as a log; `warning` then says why."""

    file: Path
    client: Client | None
    session: str = ""
    cwd: str = ""
    # The address of the project's remote, where the log shows it.
    repository: str = ""
    started: datetime | None = None
    # For a sub-agent's own file: its id, and the session that sent it.
    agent: str = ""
    parent: str = ""
    names: frozenset[str] = frozenset()
    lines: int = 0
    skipped_lines: int = 0
    # One of the bot's own model calls, which has no uses, signals or turns.
    own: bool = False
    warning: str | None = None
    human_turns: int = 0
    uses: list[Use] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    # Human turns during a target's job or soon after it. One that is a signal too shares its `id`.
    turns: list[Signal] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    spawns: list[Spawn] = field(default_factory=list)

    @property
    def conversation(self) -> str:
        """Names the user's session. A sub-agent's log is part of the session that sent it."""
        return self.parent or self.session or self.file.name
