"""What happens in a log, whichever client wrote it."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Raw, Struct, field

from reflector.logs.lines import parse
from skillmend_core.text import digest

Client = Literal["claude-code", "codex", "gemini", "cursor", "copilot", "opencode", "pi"]
Action = Literal["shell", "read", "edit", "spawn", "ask", "plan", "other"]
# `permission` means that nothing allowed the call, and nobody could be asked.
Refuser = Literal["user", "rule", "permission", "hook"]

MAIN_FILE = "skill.md"

_HEAD = 500
_SUBJECTS = (
    *("command", "cmd", "file_path", "filePath", "pattern", "path", "url"),
    *("prompt", "message", "skill"),
)
_AGENT_TYPES = ("subagent_type", "agent_type", "agent_name", "agent")


class Header(Struct):
    """What a log says about itself. A reader fills it in as it goes."""

    client: Client | None = None
    session: str = ""
    cwd: str = ""
    started: str = ""
    # For a sub-agent's own file: its id, and the session that sent it.
    agent: str = ""
    parent: str = ""
    agent_type: str = ""
    # The model of the latest reply so far, and the repository's address.
    model: str = ""
    repository: str = ""
    scripted: bool = False
    # To know a copy by: whether the client says that it imported the conversation, the line and
    # start of each of the user's messages, and the start of the agent's first long reply.
    imported: bool = False
    prompts: list[tuple[int, str]] = []
    long_reply: str = ""
    folders: set[str] = field(default_factory=set)
    branches: set[str] = field(default_factory=set)
    remotes: set[str] = field(default_factory=set)


class Use(Struct):
    """One load of a target. `text` is what the agent got, which may be only a part of the file."""

    id: str
    name: str
    plugin: str | None
    line: int
    time: datetime | None
    folder: str | None = None
    text: str | None = None
    # The skill's other Markdown that the agent read, by its path in the skill, in lower case.
    references: dict[str, str] = {}
    kind: Literal["skill", "command", "agent"] = "skill"
    file: str | None = None
    by_user: bool = False
    model: str = ""
    # How many messages the user had sent by then.
    turn: int = 0

    @property
    def texts(self) -> dict[str, str]:
        # Claude Code appends what the user typed after the skill's name.
        return self.references | {MAIN_FILE: (self.text or "").partition("\nARGUMENTS: ")[0]}


class Event(Struct, gc=False):
    """`key` stays the same when a fork copies the event."""

    line: int
    time: str
    key: str


class Typed(Event):
    """A person's own words. An `answer` replies to a question that a tool put."""

    text: str
    answer: bool = False


class RanCommand(Event):
    """A person ran a slash command."""

    name: str
    arguments: str


class Said(Event):
    text: str


class Attributed(Event):
    """The client says which skill the agent is following. An empty name means none."""

    skill: str


class Loaded(Event):
    """A skill was asked for. If `call` fails, it was not loaded after all."""

    use: Use
    call: str = ""


class Called(Event):
    call: str
    tool: str
    action: Action
    input: Raw | str

    @property
    def head(self) -> bytes:
        """The start of the undecoded input, for a quick look."""
        if isinstance(self.input, str):
            return self.input[:_HEAD].encode(errors="replace")
        return bytes(self.input)[:_HEAD]

    @property
    def is_on_skill(self) -> bool:
        return b"SKILL.md" in self.head

    @property
    def subject(self) -> str:
        """The command, file or task. Few calls are looked at, so the input is decoded only here."""
        value = parse(self.input)
        if isinstance(value, dict):
            value = next((value[name] for name in _SUBJECTS if value.get(name)), None)
        if isinstance(value, list) and value and isinstance(value[-1], str):
            return value[-1] if len(value) == 3 else " ".join(map(str, value))  # bash -lc COMMAND
        if isinstance(value, str):
            return value
        whole = self.input
        return whole if isinstance(whole, str) else bytes(whole).decode(errors="replace")

    @property
    def agent_type(self) -> str:
        """The type of sub-agent that a `spawn` call asks for, if it names one."""
        given = parse(self.input)
        names = (given.get(name) for name in _AGENT_TYPES) if isinstance(given, dict) else ()
        return next((name[:200] for name in names if name and isinstance(name, str)), "")


class Returned(Event):
    """`agent` names the sub-agent that the call started, which may go on in the `background`."""

    call: str
    failed: bool
    output: Raw | str
    exit_code: int | None = None
    agent: str = ""
    background: bool = False

    @property
    def text(self) -> str:
        return self.output if isinstance(self.output, str) else text_of(parse(self.output))


class Denied(Event):
    """`text` is what the user said, or else the refusal's own message."""

    call: str
    by: Refuser
    text: str
    # As `Use.turn`. A skill's `allowed-tools` hold only in the turn in which it was loaded.
    turn: int = 0


class Interrupted(Event):
    """`reply_lost` where the client does not log a reply that was cut short."""

    reply_lost: bool = False


class ClientFailed(Event):
    """The client or its provider failed, so the agent could not answer."""


class Looped(Event):
    """The client itself stopped a loop."""


class StopBlocked(Event):
    text: str


class Reported(Event):
    """Word from a sub-agent or a teammate that works in the background."""

    agent: str
    failed: bool
    text: str


class Switched(Event):
    """The next events belong to the sub-agent that `key` names, or with no key to the main one."""


def text_of(content: object) -> str:
    """Content is a string, or a list of parts of which some hold text."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def moment(time: str) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(time)
    except ValueError:
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def loaded(line: int, time: str, key: str, name: str, call: str = "") -> Loaded:
    """`name` may be `plugin:skill`."""
    plugin, _, skill = name.strip().lstrip("/")[:200].rpartition(":")
    use = Use(digest("use", key, name), skill, plugin or None, line, moment(time))
    return Loaded(line, time, key, use, call)
