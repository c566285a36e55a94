"""A moment of a log as a few short lines."""

import re
from collections.abc import Sequence

from reflector.logs import events
from reflector.logs.events import Event

MAX_EXCERPT = 3000
_SEQUEL = 400

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z)", re.S)
_LAST_WORD = re.compile(r"[!-~]*")


def clip(text: str, limit: int) -> str:
    """Cut between words: half of a secret would no longer be recognised and masked."""
    if len(text) <= limit:
        return text
    broken = _LAST_WORD.match(text[limit::-1])
    return text[: min(limit, limit + 1 - (broken.end() if broken else 0))].rstrip() + " …"


def excerpt(trail: Sequence[Event]) -> str:
    """The last event gets the most room, and the oldest go if there is none left."""
    lines = [_describe(event, 900 if event is trail[-1] else 300) for event in trail]
    while sum(map(len, lines)) + len(lines) > MAX_EXCERPT - 2 * _SEQUEL and len(lines) > 1:
        del lines[0]
    return "\n".join(lines)


def with_sequel(excerpt: str, event: Event) -> str:
    return f"{excerpt}\n{_describe(event, _SEQUEL)}"


def _describe(event: Event, room: int) -> str:
    match event:
        case events.Typed():
            who, text = "User", event.text
        case events.RanCommand():
            who, text = "User", f"/{event.name} {event.arguments}"
        case events.Said():
            who, text = "Agent", _ends(event.text, room)
            room *= 2
        case events.Called():
            who, text, room = f"Agent ran {event.tool[:60]}", event.subject, room * 2 // 3
        case events.Returned():
            who, text = "Failed" if event.failed else "Result", event.text
        case events.Denied(by="user"):
            who, text = "User refused", event.text
        case events.Denied():
            who, text = f"Denied ({event.by})", event.text
        case events.StopBlocked():
            who, text = "Stop hook blocked", event.text
        case events.Reported():
            who, text = "Sub-agent failed" if event.failed else "Sub-agent", event.text
        case events.Looped():
            who, text = "The client stopped a loop", ""
        case _:
            who, text = "User interrupted", ""
    # A key that is cut or indented might not be recognised as one.
    text = _PRIVATE_KEY.sub("[credential]", clip(text.strip(), room))
    # Indented, so that no line of the text can pass for another speaker's.
    lines = filter(str.strip, text.splitlines())
    said = clip("\n  ".join(lines), room)
    return f"{who}: {said}" if said else f"{who}."


def _ends(text: str, room: int) -> str:
    """A long reply's start and its last lines, which hold what the user answers."""
    start = text.find("\n\n", len(text) - room)
    if len(text) <= 2 * room or start < 0 or "PRIVATE KEY" in text or "```" in text[start:]:
        return text
    return clip(text, room - 10) + text[start:]
