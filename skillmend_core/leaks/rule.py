"""What a rule is, and what it finds."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import Literal, NamedTuple

Category = Literal[
    "credential",
    "home_path",
    "internal_host",
    "private_ip",
    "email",
    "phone",
    "card_number",
    "account_number",
    "private_word",
    "forbidden",
]
# Stands between the readable stretches of a binary file.
BINARY_GAP = " \x1f "


class Looks(IntEnum):
    HARMLESS = auto()
    # Probably documentation: masked, but not reported.
    EXAMPLE = auto()
    REAL = auto()


class Hit(NamedTuple):
    """A place in the bytes of a normalized text."""

    start: int
    end: int
    category: Category
    rule: str
    looks: Looks = Looks.REAL


class Near(NamedTuple):
    """A cue of two parts: a label, and a value that ends within `reach` bytes after it."""

    label: str
    value: str
    reach: int = 130
    # Whether the line to search is the label's, and not the value's.
    at_label: bool = False

    def ends(self, found: dict[str, list[int]]) -> list[int]:
        labels, ends = found.get(self.label, []), []
        for value in found.get(self.value, ()) if labels else ():
            last = bisect_left(labels, value)
            if last and labels[last - 1] + self.reach >= value:
                first = bisect_left(labels, value - self.reach, 0, last)
                ends += labels[first:last] if self.at_label else [value]
        return ends


class Search(NamedTuple):
    """Hyperscan looks for the `cues` everywhere, and `find` runs only on the lines that have one.

    `find` gets the whole text, with a character for each byte, and the start and end of a line. Of
    a very long line, it gets the part around the cue.
    """

    cues: tuple[str | Near, ...]
    find: Callable[[str, int, int], Iterable[Hit]]


@dataclass(frozen=True)
class Rule:
    """A search by one pattern, whose matches `judge` grades.

    A pattern names its leak `value`, and sees each byte as one character. To stay linear, it must
    not start inside a run that it can then read to the end.
    """

    name: str
    category: Category
    cue: str | Near
    pattern: str
    judge: Callable[[re.Match[str]], Looks]

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII | re.VERBOSE)

    def hits(self, text: str, start: int, end: int) -> Iterator[Hit]:
        for match in self.compiled.finditer(text, start, end):
            if (looks := self.judge(match)) is not Looks.HARMLESS:
                yield Hit(*match.span("value"), self.category, self.name, looks)


def text_before(match: re.Match[str], length: int = 40) -> str:
    """What stands just before a match, on its line."""
    return match.string[max(match.pos, match.start() - length) : match.start()]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
