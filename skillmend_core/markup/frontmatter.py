"""The YAML between the two `---` lines that open a SKILL.md."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_CHARACTERS = 100_000
MAX_DEPTH = 50
MAX_VALUES = 20_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.M)
_LATE_OPENING = re.compile(r"^[ \t]*---[ \t]*\n(?=(?:name|description):)", re.M)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?")


@dataclass(frozen=True)
class Key:
    """A top-level key. The offsets are those of its value in the file."""

    name: str
    line: int
    start: int
    end: int


@dataclass(frozen=True)
class Frontmatter:
    fields: dict[str, object] = field(default_factory=dict)
    keys: tuple[Key, ...] = ()
    # Offsets of the YAML's end and the body's start. Both are 0 where there is no frontmatter.
    end: int = 0
    body_start: int = 0
    # Why a client would get no fields from it.
    error: str = ""
    error_line: int = 1

    def key(self, name: str) -> Key | None:
        return next((key for key in reversed(self.keys) if key.name == name), None)

    def line_of(self, name: str) -> int:
        key = self.key(name)
        return key.line if key else 1


def read_frontmatter(text: str) -> Frontmatter:
    """The text has LF line ends and no BOM."""
    opening = _OPENING.match(text)
    if not opening:
        return Frontmatter(error="does not start on the first line" if _starts_late(text) else "")
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        return Frontmatter(error="has no closing `---` line")
    end, body_start = closing.span()
    try:
        fields, keys = _load(text[opening.end() : end], opening.end())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 2 if error.problem_mark else 1
        return Frontmatter({}, (), end, body_start, f"is not valid YAML ({error.problem})", line)
    except (yaml.YAMLError, UnicodeError):
        return Frontmatter({}, (), end, body_start, "holds a character that YAML forbids")
    except _Refused as error:
        return Frontmatter({}, (), end, body_start, str(error))
    return Frontmatter(fields, tuple(keys), end, body_start)


def is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


def _starts_late(text: str) -> bool:
    """Only a blank, a comment or a title may precede it: further down, it is an example."""
    if re.match(r"\s*---[ \t]*\n\s*[\w-]+:", text):
        return True
    late = _LATE_OPENING.search(text, 0, 2000)
    return bool(late and re.fullmatch(r"\s*(<!--.*-->|#[^\n]*)\s*", text[: late.start()], re.S))


class _Refused(Exception):
    """Valid YAML that cannot serve as frontmatter."""


def _load(source: str, offset: int) -> tuple[dict[str, object], list[Key]]:
    if len(source) > MAX_CHARACTERS:
        raise _Refused(f"is longer than {MAX_CHARACTERS:,} characters")
    builder = _Builder(yaml.parse(source, _LOADER), offset)
    documents = [
        builder.value(next(builder.events), 0)
        for event in builder.events
        if isinstance(event, yaml.DocumentStartEvent)
    ]
    fields = documents[0] if documents else {}
    if not isinstance(fields, dict):
        raise _Refused("is not a set of `key: value` lines")
    return fields, builder.keys


@dataclass
class _Builder:
    """Values from YAML's events. PyYAML's own loader has no limit on depth or on aliases, and
    follows YAML 1.1, where `no` is false and `2026-13-01` raises; the clients follow 1.2."""

    events: Iterator[Any]
    offset: int
    keys: list[Key] = field(default_factory=list)
    anchors: dict[str, tuple[object, int]] = field(default_factory=dict)
    count: int = 0
    end: int = 0

    def value(self, event: Any, depth: int) -> object:
        before = self.count
        value: object
        if depth > MAX_DEPTH:
            raise _Refused(f"is nested more than {MAX_DEPTH} deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise _Refused("is not valid YAML (a value that starts with `*` needs quotes)")
            value, size = self.anchors[event.anchor]
            self.count += size
            self.end = event.end_mark.index
        elif isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _plain(event.value)
            self.count += 1 + len(event.value) // 100
            self.end = event.end_mark.index
        else:
            self.count += 1
            value = self._collection(event, depth)
        if self.count > MAX_VALUES:
            raise _Refused(f"expands to more than {MAX_VALUES:,} values")
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - before
        return value

    def _collection(self, start: Any, depth: int) -> object:
        items, pairs = [], {}
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            item = self.value(event, depth + 1)
            if isinstance(start, yaml.SequenceStartEvent):
                items.append(item)
                continue
            name, first = str(item), next(self.events)
            pairs[name] = self.value(first, depth + 1)
            if depth == 0:
                span = self.offset + first.start_mark.index, self.offset + self.end
                self.keys.append(Key(name, event.start_mark.line + 2, *span))
        if start.flow_style:
            self.end = event.end_mark.index
        return items if isinstance(start, yaml.SequenceStartEvent) else _merged(pairs)


def _merged(pairs: dict[str, object]) -> dict[str, object]:
    """`<<` takes in the keys of other tables, so `hooks` may arrive by it."""
    sources = pairs.get("<<")
    for source in sources if isinstance(sources, list) else [sources]:
        if isinstance(source, dict):
            pairs = source | pairs
    return pairs


def _plain(text: str) -> object:
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return _WORDS.get(text.lower(), text)
