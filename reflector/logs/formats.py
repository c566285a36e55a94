"""Which client wrote a file? Its content says, whatever its name."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from reflector.logs import claude, codex, gemini
from reflector.logs.events import (
    Called,
    Client,
    Commanded,
    Denied,
    Event,
    Header,
    Loaded,
    Said,
    Typed,
    Use,
)
from reflector.logs.lines import BOM, Lines, NotALog, parse
from reflector.logs.reference import LogRef

# The folder in which the bot runs its own model calls starts with this.
OWN_FOLDER = "skillmend-ask-"

_Reader = Callable[[Lines, Header], Iterator[Event]]
_LINES_TRIED = 200
_LONG_REPLY = 300


class Format(NamedTuple):
    client: Client
    # Whether a record shows that this client wrote the file.
    wrote: Callable[[dict[str, Any]], bool]
    read: _Reader
    # The folders in which the client keeps its logs.
    places: Callable[[], list[Path]]


FORMATS = (
    Format("codex", codex.wrote, codex.read, codex.places),
    Format("gemini", gemini.wrote, gemini.read, gemini.places),
    Format("claude-code", claude.wrote, claude.read, claude.places),
)


class Source(NamedTuple):
    """`lines` and `header` are complete once `events` is used up."""

    client: Client
    lines: Lines
    header: Header
    events: Iterator[Event]


def open_log(log: LogRef | Path) -> Source:
    path = LogRef.of(log).path
    client, read = _recognise(path)
    lines, header = Lines(path), Header(client)
    return Source(client, lines, header, _in_context(read(lines, header), header))


def peek(log: LogRef | Path) -> Header | None:
    """A log's header, from its first events. None for a file that is no log."""
    try:
        source = open_log(log)
        next(islice(source.events, 1, None), None)
    except (NotALog, OSError):
        return None
    return source.header


def is_own(header: Header) -> bool:
    return header.cwd.replace("\\", "/").rstrip("/").rpartition("/")[2].startswith(OWN_FOLDER)


def _in_context(events: Iterator[Event], header: Header) -> Iterator[Event]:
    """Add what is the same for every client: turns, a use's model, and what a copy is known by."""
    turn = 0
    # The log names the model only in its reply, which may come after the load.
    unanswered: list[Use] = []
    for event in events:
        if type(event) is Called or type(event) is Said:
            while unanswered:
                unanswered.pop().model = header.model
            if type(event) is Said and not header.long_reply and len(event.text) > _LONG_REPLY:
                header.long_reply = event.text[:_LONG_REPLY]
        elif type(event) is Typed and not event.answer:
            turn += 1
            header.prompts.append((event.line, event.text[:100]))
        elif type(event) is Commanded:
            turn += 1
        elif type(event) is Loaded:
            event.use.turn, event.use.model = turn, header.model
            unanswered.append(event.use)
        elif type(event) is Denied:
            event.turn = turn
        yield event


def _recognise(path: Path) -> tuple[Client, _Reader]:
    spread = False
    for number, line in enumerate(islice(Lines(path).raw(), _LINES_TRIED)):
        line = line.removeprefix(BOM)
        spread = spread or (number == 0 and line.strip() == b"{")
        if spread and line.lstrip().startswith(b'"projectHash"'):
            return "gemini", gemini.read_whole
        if not spread and isinstance(record := parse(line), dict):
            for known in FORMATS:
                if known.wrote(record):
                    return known.client, known.read
    raise NotALog(
        f"{path} is not an agent log. Give a session log of Claude Code, Codex CLI or Gemini CLI."
    )
