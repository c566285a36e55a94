"""What reading a log yields. Excerpts are raw: redact them before anyone sees them."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from reflector.logs.events import Client, Refuser, Use

Kind = Literal[
    "correction", "repetition", "loop", "blame", "denial", "interrupt", "hook-loop", "subagent"
]


class Denial(Struct):
    """`by` is `permission` when nothing allowed the call and nobody could be asked.

    `command` is the shell command, or for another tool its file or address.
    """

    by: Refuser
    tool: str
    command: str


class Signal(Struct):
    """`id` stays the same when the log grows or is forked."""

    id: str
    kind: Kind
    line: int
    time: datetime | None
    use: Use | None
    excerpt: str
    denial: Denial | None = None


class Turn(Struct):
    """A human turn during a skill's use. If it is a signal too, the two share their `id`."""

    id: str
    line: int
    time: datetime | None
    use: Use
    excerpt: str
    # A refusal that was no trouble is still the user's "no" to that command.
    denial: Denial | None = None


class Spawn(Struct):
    """A sub-agent was sent. `agent` is empty where the log does not name it."""

    time: datetime | None
    use: Use | None
    agent: str = ""


class Log(Struct):
    """`client` is None for a file that could not be read as a log; `warning` then says why."""

    file: Path
    client: Client | None
    session: str = ""
    cwd: str = ""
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
    turns: list[Turn] = field(default_factory=list)
    spawns: list[Spawn] = field(default_factory=list)
