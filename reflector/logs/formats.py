"""Which client wrote a file? Its content says, whatever its name."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reflector.logs import claude, codex, gemini
from reflector.logs.events import Client, Event, Header
from reflector.logs.lines import BOM, Lines, NotALog, parse

# The folder in which the bot runs its own model calls starts with this.
OWN_FOLDER = "skillmend-ask-"

_Reader = Callable[[Lines, Header], Iterator[Event]]
_LINES_TRIED = 200
_CODEX = ("session_meta", "turn_context", "response_item", "event_msg")


class Source(NamedTuple):
    """`lines` and `header` are complete once `events` is used up."""

    client: Client
    lines: Lines
    header: Header
    events: Iterator[Event]


def open_log(path: Path) -> Source:
    client, read = _recognise(path)
    lines, header = Lines(path), Header()
    return Source(client, lines, header, read(lines, header))


def peek(path: Path) -> Header | None:
    """A log's header, from its first events. None for a file that is no log."""
    try:
        source = open_log(path)
        next(islice(source.events, 1, None), None)
    except (NotALog, OSError):
        return None
    return source.header


def is_own(header: Header) -> bool:
    return header.cwd.replace("\\", "/").rstrip("/").rpartition("/")[2].startswith(OWN_FOLDER)


def _recognise(path: Path) -> tuple[Client, _Reader]:
    spread = False
    for number, line in enumerate(islice(Lines(path).raw(), _LINES_TRIED)):
        line = line.removeprefix(BOM)
        spread = spread or (number == 0 and line.strip() == b"{")
        if spread and line.lstrip().startswith(b'"projectHash"'):
            return "gemini", gemini.read_whole
        match None if spread else parse(line):
            case {"type": kind, "payload": dict()} if kind in _CODEX:
                return "codex", codex.read
            case {"projectHash": _} | {"$set": _} | {"type": "gemini"}:
                return "gemini", gemini.read
            case (
                {"type": "user" | "assistant", "message": dict()}
                | {"type": str(), "sessionId": _}
                | {"type": "summary", "leafUuid": _}
                | {"type": "file-history-snapshot"}
            ):
                return "claude-code", claude.read
    raise NotALog(
        f"{path} is not an agent log. Give a session log of Claude Code, Codex CLI or Gemini CLI."
    )
