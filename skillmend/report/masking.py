"""Text from logs, fit to be seen. It is masked before it is cut, as half a secret is not found."""

import re
from functools import cache, cached_property
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING, NamedTuple

from reflector.signals.model import Kind, Log
from reflector.signals.recurring import Occurrence
from skillmend.output import printable
from skillmend.report.trouble import JudgedSignal

if TYPE_CHECKING:
    from collections.abc import Callable

    from skillmend_core.leaks import Scanner

# Whose words tell most about each kind.
_SPEAKERS: dict[Kind, str] = {
    "correction": r"User( refused)?$",
    "repetition": r"User$",
    "turn": r"User( refused)?$",
    "interrupt": r"Agent ran",
    "denial": r"Agent ran|User refused$",
    "loop": r"Agent ran",
    "blame": r"(Agent|Sub-agent|Result|User)$",
    "hook-loop": r"Stop hook",
    "subagent": r"Sub-agent|Failed",
}
_SHORT = 50
_SHELL_PREFIX = re.compile(r"^(?:\(eval\)|\S*sh):(?: line )?\s?\d*:? ?")


class ExcerptLine(NamedTuple):
    who: str
    text: str


class MaskedExcerpt(NamedTuple):
    speeches: list[ExcerptLine]
    gist: ExcerptLine


class MaskedCall(NamedTuple):
    command: str
    error: str
    worked: str

    @property
    def command_in_brief(self) -> str:
        return _without_shared_middle(self.command, self.worked)

    @property
    def worked_in_brief(self) -> str:
        return _without_shared_middle(self.worked, self.command)

    @property
    def summary(self) -> str:
        """One line: the command's first words, and the error."""
        start = re.match(r"\S+(?: [a-z][\w-]*(?!\S)){0,2}", self.command)
        script = re.match(r"\S+ \S*?([\w-]+\.(?:py|sh|[cm]?js|ts|rb))\b", self.command)
        name = script[1] if script else start[0] if start else ""
        return f"`{name}` fails: {' '.join(self.error.split())}"


def _without_shared_middle(command: str, other: str) -> str:
    """Two long commands that start alike are shown from where they differ."""
    words = command.split()
    shared = sum(takewhile(bool, map(eq, words, other.split())))
    if len(" ".join(words[2:shared])) < _SHORT:
        return command
    return " ".join([*words[:2], "…", *words[shared - 1 :]])


class Masker:
    """`for_sharing` also masks the folder, branch, user and host names that a log reveals."""

    def __init__(self, *, for_sharing: bool = False) -> None:
        self._for_sharing = for_sharing

    def text(self, text: str, log: Log | None = None) -> str:
        """Paths inside the log's working folder are shown as relative ones."""
        if log and len(log.cwd) > 1:
            inside = rf"{re.escape(log.cwd)}(?:(/)|(?![\w.-]))"
            text = re.sub(inside, lambda found: "" if found[1] else ".", text)
        names = log.names if log and self._for_sharing else frozenset()
        return self._scanner_for(names).redact(printable(text)) if text else ""

    def excerpt(self, trouble: JudgedSignal) -> MaskedExcerpt:
        entries = re.split(r"\n(?! )", self.text(trouble.signal.excerpt, trouble.log))
        parts = (entry.partition(": ") for entry in entries)
        speeches = [ExcerptLine(who, text.replace("\n  ", "\n")) for who, _, text in parts]
        telling = [one for one in speeches if re.match(_SPEAKERS[trouble.signal.kind], one.who)]
        return MaskedExcerpt(speeches, (telling or speeches)[-1])

    def call(self, occurrence: Occurrence) -> MaskedCall:
        log, failure = occurrence
        texts = failure.command, _SHELL_PREFIX.sub("", failure.error), failure.worked
        return MaskedCall(*(self.text(text, log) for text in texts))

    @cached_property
    def _scanner_for(self) -> "Callable[[frozenset[str]], Scanner]":
        # The rules take time to load, and a report with nothing to quote does not need them.
        from skillmend_core.leaks import Scanner
        from skillmend_core.settings import load_user_settings

        return cache(Scanner(private_words=load_user_settings().private_words).with_words)
