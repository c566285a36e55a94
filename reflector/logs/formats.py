"""Which client wrote a file? Its content says, whatever its name."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from reflector.logs import claude, codex, copilot, cursor, gemini, opencode, opencode_store, pi
from reflector.logs.events import (
    Called,
    Client,
    Denied,
    Event,
    Header,
    Loaded,
    RanCommand,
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
    read: _Reader
    # The files and folders in which the client keeps such logs.
    places: Callable[[], list[Path]] = list
    # A format is known by one of its records, or else by the first bytes of the file.
    wrote: Callable[[dict[str, Any]], bool] = lambda record: False
    starts: Callable[[bytes], bool] = lambda start: False


FORMATS = (
    Format("codex", codex.read, codex.places, codex.wrote),
    Format("gemini", gemini.read, gemini.places, gemini.wrote),
    Format("gemini", gemini.read_whole, starts=gemini.is_whole),
    Format("claude-code", claude.read, claude.places, claude.wrote),
    Format("cursor", cursor.read, cursor.places, cursor.wrote),
    Format("copilot", copilot.read, copilot.places, copilot.wrote),
    Format("pi", pi.read, pi.places, pi.wrote),
    Format("opencode", opencode.read_export, starts=opencode.is_export),
    Format(
        "opencode", opencode.read_stored, opencode_store.places, starts=opencode_store.is_database
    ),
)


class OpenLog(NamedTuple):
    """`lines` and `header` are complete once `events` is used up."""

    client: Client
    lines: Lines
    header: Header
    events: Iterator[Event]


def open_log(log: LogRef | Path) -> OpenLog:
    log = LogRef.of(log)
    known = _recognise(log.path)
    lines, header = Lines(log.path, log.session), Header(known.client)
    return OpenLog(known.client, lines, header, _in_context(known.read(lines, header), header))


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
        elif type(event) is RanCommand:
            turn += 1
        elif type(event) is Loaded:
            event.use.turn, event.use.model = turn, header.model
            unanswered.append(event.use)
        elif type(event) is Denied:
            event.turn = turn
        yield event


def _recognise(path: Path) -> Format:
    start = Lines(path).start()
    if whole := next((known for known in FORMATS if known.starts(start)), None):
        return whole
    for line in islice(Lines(path).raw(), _LINES_TRIED):
        if isinstance(record := parse(line.removeprefix(BOM)), dict):
            for known in FORMATS:
                if known.wrote(record):
                    return known
    raise NotALog(
        f"{path} is not an agent log. Give a session log of Claude Code, Codex CLI, Gemini CLI, "
        "Cursor, GitHub Copilot CLI, OpenCode or Pi."
    )
