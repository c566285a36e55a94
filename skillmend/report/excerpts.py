"""A signal's excerpt, fit to be seen."""

import re
from typing import NamedTuple

from reflector.signals.model import Kind, Signal
from skillmend.output import printable
from skillmend_core.leaks import Scanner

# Whose words tell most about each kind.
_SPEAKERS: dict[Kind, str] = {
    "correction": r"User( refused)?$",
    "repetition": r"User$",
    "interrupt": r"Agent ran",
    "denial": r"Agent ran",
    "loop": r"Agent ran",
    "blame": r"(Agent|Sub-agent|Result)$",
    "hook-loop": r"Stop hook",
    "subagent": r"Sub-agent|Failed",
}


class Speech(NamedTuple):
    who: str
    text: str


class Excerpt(NamedTuple):
    speeches: list[Speech]
    gist: Speech


def redacted(signal: Signal, scanner: Scanner) -> Excerpt:
    """It is masked whole, since a secret that was cut might not be recognised."""
    entries = re.split(r"\n(?! )", scanner.redact(printable(signal.excerpt)))
    parts = (entry.partition(": ") for entry in entries)
    speeches = [Speech(who, text.replace("\n  ", "\n")) for who, _, text in parts]
    telling = [speech for speech in speeches if re.match(_SPEAKERS[signal.kind], speech.who)]
    return Excerpt(speeches, (telling or speeches)[-1])
