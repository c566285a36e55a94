"""What a rule is, and what it finds."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import Literal, NamedTuple

Category = Literal[
    "credential", "home_path", "internal_host", "private_ip", "email", "private_word", "forbidden"
]


class Looks(IntEnum):
    HARMLESS = auto()
    # Probably documentation: not reported, but masked in logs.
    EXAMPLE = auto()
    REAL = auto()


class Hit(NamedTuple):
    """A place in a Reading's bytes."""

    start: int
    end: int
    category: Category
    rule: str
    looks: Looks = Looks.REAL


@dataclass(frozen=True)
class Rule:
    """The native engine looks for `cue` everywhere, and `pattern` runs only on lines that have it.

    A pattern names its leak `value`, and sees each byte as one character. To stay linear, it must
    not start inside a run that it can then read to the end.
    """

    name: str
    category: Category
    cue: str
    pattern: str
    judge: Callable[[re.Match[str]], Looks]

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII | re.VERBOSE)

    def hits(self, text: str, start: int, end: int) -> Iterator[Hit]:
        for match in self.compiled.finditer(text, start, end):
            if (looks := self.judge(match)) is not Looks.HARMLESS:
                yield Hit(*match.span("value"), self.category, self.name, looks)


def lead_in(match: re.Match[str], length: int = 40) -> str:
    """What stands just before a match, on its line."""
    return match.string[max(match.pos, match.start() - length) : match.start()]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
