"""Finds the leaks in a text or a change, and the spans to mask in it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from skillmend_core.leaks.normalize import Normalized, decode, encode
from skillmend_core.leaks.rule import Category, Looks
from skillmend_core.leaks.rules import built_in_hits, is_forbidden_file
from skillmend_core.leaks.words import find_words, spellings_of
from skillmend_core.settings import FILE, LeakSettings

_NO_SETTINGS = LeakSettings()
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_JOINED_BEFORE = re.compile(r"[A-Za-z0-9][._-]?\Z")
_JOINED_AFTER = re.compile(r"[._-]?[A-Za-z0-9]")


@dataclass(frozen=True)
class Leak:
    """Where a leak is, never what it is. `text[start:end]` is the value."""

    line: int
    category: Category
    rule: str
    start: int
    end: int


class Span(NamedTuple):
    """`text[start:end]` is a value to mask."""

    start: int
    end: int
    category: Category


class _Match(NamedTuple):
    start: int
    end: int
    category: Category
    rule: str
    value: str
    looks: Looks = Looks.REAL


class Scanner:
    def __init__(
        self, settings: LeakSettings = _NO_SETTINGS, private_words: Iterable[str] = ()
    ) -> None:
        self._settings = settings
        self._words = tuple(private_words)
        self._spellings = spellings_of(self._words)

    def with_words(self, words: Iterable[str]) -> "Scanner":
        """A scanner that knows these private words too."""
        return Scanner(self._settings, (*self._words, *words))

    def scan(self, text: str, file: str = "") -> list[Leak]:
        return self.name_leaks(file) + _leaks(text, self._reported(text, file))

    def name_leaks(self, file: str) -> list[Leak]:
        """The leak that a file such as .env is, whatever it holds."""
        forbidden = is_forbidden_file(file) and not self._allows(file)
        return [Leak(1, "forbidden", "forbidden-file", 0, 0)] if forbidden else []

    def new_leaks(self, text: str, known: str, file: str = "") -> list[Leak]:
        """The leaks whose value does not already stand in `known`, which is public."""
        matches = self._reported(text, file)
        old = self._standing_in(known, matches)
        return self.name_leaks(file) + _leaks(text, [m for m in matches if m.value not in old])

    def leaked_passages(self, text: str, known: str) -> list[str]:
        """The new leaks as the text spells them."""
        return [text[leak.start : leak.end] for leak in self.new_leaks(text, known)]

    def added(self, before: str, after: str, file: str) -> list[Leak]:
        """The leaks on lines that `before` lacks, unless they only repeat what it says.

        A credential counts each time it is written, and a forbidden text each further time.
        """
        matches = self._reported(after, file)
        old = self._standing_in(before, [m for m in matches if m.category != "credential"])
        if forbidden := Counter(m.value for m in matches if m.category == "forbidden"):
            forbidden -= Counter(m.value for m in self._reported(before, file))
            old -= set(forbidden)
        lines = _added_lines(before, after)
        leaks = self.name_leaks(file) if lines or not before else []
        for leak in _leaks(after, [m for m in matches if m.value not in old]):
            spanned = range(leak.line, leak.line + after.count("\n", leak.start, leak.end - 1) + 1)
            if new := lines.intersection(spanned):
                leaks.append(replace(leak, line=min(new)))
        return leaks

    def spans_to_mask(self, text: str, only: Category | None = None) -> list[Span]:
        """Every leak, and what only might be one, in order and with no overlap.

        A repository's `allow` has no say here.
        """
        spans: list[Span] = []
        for start, end, category, *_ in self._matches(text, "", to_mask=only is None):
            if only not in (None, category):
                continue
            if not spans or start >= spans[-1].end:
                spans.append(Span(start, end, category))
            elif end > spans[-1].end:
                spans[-1] = spans[-1]._replace(end=end)
        return spans

    def redact(self, text: str, only: Category | None = None) -> str:
        """The text with each span to mask replaced by its category, as in `[email]`."""
        pieces = []
        done = 0
        for start, end, category in self.spans_to_mask(text, only):
            pieces += [text[done:start], f"[{category}]"]
            done = end
        return "".join([*pieces, text[done:]])

    def _allows(self, value: str) -> bool:
        return any(pattern.search(value) for pattern in self._settings.allow)

    def _reported(self, text: str, file: str) -> list[_Match]:
        matches = self._matches(text, file)
        if self._settings.forbidden and PurePath(file).name == FILE:
            # The settings have to spell out what they forbid.
            spelled = " ".join(p.pattern for p in self._settings.forbidden).replace("\\", "")
            matches = [
                m
                for m in matches
                if m.category != "forbidden" or m.value.replace("\\", "") not in spelled
            ]
        return [m for m in matches if m.looks is Looks.REAL and not self._allows(m.value)]

    def _matches(self, text: str, file: str, *, to_mask: bool = False) -> list[_Match]:
        """In order, and the longer first."""
        normalized = Normalized(text)
        matches = [
            _Match(
                *normalized.span(start, end),
                category,
                rule,
                normalized.data[start:end].decode(errors="replace"),
                looks,
            )
            for start, end, category, rule, looks in built_in_hits(
                normalized.data, file, to_mask=to_mask
            )
        ]
        matches = _in_characters(normalized.source, matches)
        if self._spellings or self._settings.forbidden:
            # Both spellings count: `\n` is a line end in JSON, and starts a name in C:\nimbus.
            matches += self._own_matches(text)
            if normalized.data != normalized.source:
                matches += self._own_matches_in(normalized)
        return sorted(matches, key=lambda match: (match.start, -match.end, match.rule))

    def _own_matches(self, text: str) -> Iterator[_Match]:
        """Those of the user's words and the repository's patterns."""
        for start, end in find_words(self._spellings, text):
            yield _Match(start, end, "private_word", "private-word", text[start:end])
        for number, pattern in enumerate(self._settings.forbidden, 1):
            by_line = re.compile(pattern.pattern, pattern.flags | re.MULTILINE)
            for found in by_line.finditer(text.replace("\r\n", "\n\n")):
                if found[0]:
                    yield _Match(*found.span(), "forbidden", f"forbidden-{number}", found[0])

    def _own_matches_in(self, normalized: Normalized) -> list[_Match]:
        plain = decode(normalized.data)
        matches = list(self._own_matches(plain))
        offsets = {0: 0}
        done = 0
        for offset in _edges(matches):
            offsets[offset] = offsets[done] + len(encode(plain[done:offset]))
            done = offset
        spans = [(m, normalized.span(offsets[m.start], offsets[m.end])) for m in matches]
        moved = [m._replace(start=start, end=end) for m, (start, end) in spans]
        return _in_characters(normalized.source, moved)

    def _standing_in(self, known: str, matches: list[_Match]) -> set[str]:
        """The values that the known text has whole, and not as part of a longer name or number."""
        if not matches:
            return set()
        plain = decode(Normalized(known).data)
        own = {m.value.casefold() for text in (known, plain) for m in self._own_matches(text)}
        return {
            value
            for value, category in {(match.value, match.category) for match in matches}
            if (
                value.casefold() in own
                if category in ("private_word", "forbidden")
                else _stands_whole(value, plain)
            )
        }


def _stands_whole(value: str, text: str) -> bool:
    start = -1
    while (start := text.find(value, start + 1)) >= 0:
        joined = value[0].isalnum() and _JOINED_BEFORE.search(text, max(0, start - 2), start)
        if not joined and not _JOINED_AFTER.match(text, start + len(value)):
            return True
    return False


def _edges(matches: list[_Match]) -> list[int]:
    return sorted({offset for match in matches for offset in (match.start, match.end)})


def _in_characters(source: bytes, matches: list[_Match]) -> list[_Match]:
    """Turn offsets in UTF-8 into offsets in the text."""
    offsets = {0: 0}
    done = 0
    for offset in _edges(matches):
        offsets[offset] = offsets[done] + len(source[done:offset].translate(None, _CONTINUATIONS))
        done = offset
    return [m._replace(start=offsets[m.start], end=offsets[m.end]) for m in matches]


def _leaks(text: str, matches: list[_Match]) -> list[Leak]:
    """One leak for each place and category, though several rules may match there."""
    leaks = []
    line, done = 1, 0
    reached: dict[Category, int] = {}
    for start, end, category, rule, *_ in matches:
        line += text.count("\n", done, start)
        done = start
        if end > reached.get(category, 0) and (
            start >= reached.get(category, 0) or "\n" in text[start:end]
        ):
            leaks.append(Leak(line, category, rule, start, end))
            reached[category] = end
    return leaks


def _added_lines(before: str, after: str) -> set[int]:
    """A line that only moved, or whose line end changed, is not added."""
    unused = Counter(line.strip("\r\ufeff") for line in before.split("\n"))
    added = set()
    for number, line in enumerate((line.strip("\r\ufeff") for line in after.split("\n")), 1):
        unused[line] -= 1
        if unused[line] < 0:
            added.add(number)
    return added
