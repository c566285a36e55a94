"""YAML from strangers: read with limits on size, depth and aliases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_CHARACTERS = 100_000
MAX_DEPTH = 50
MAX_VALUES = 20_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_ENDS = (yaml.SequenceEndEvent, yaml.MappingEndEvent)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?")


@dataclass(frozen=True)
class Key:
    """A top-level key. The offsets are those of its value in the file."""

    name: str
    line: int
    start: int
    end: int


class UnusableYaml(Exception):
    """Valid YAML that cannot serve as frontmatter."""


def load(source: str, offset: int) -> tuple[dict[str, object], list[Key]]:
    """`offset` is where the source starts in its file, on the second line."""
    if len(source) > MAX_CHARACTERS:
        raise UnusableYaml(f"is longer than {MAX_CHARACTERS:,} characters")
    builder = _Builder(yaml.parse(source, _LOADER), offset)
    documents = [
        builder.value(next(builder.events), 0)
        for event in builder.events
        if isinstance(event, yaml.DocumentStartEvent)
    ]
    fields = documents[0] if documents else {}
    if not isinstance(fields, dict):
        raise UnusableYaml("is not a set of `key: value` lines")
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
        end: int = event.end_mark.index
        if depth > MAX_DEPTH:
            raise UnusableYaml(f"is nested more than {MAX_DEPTH} deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise UnusableYaml("is not valid YAML (a value that starts with `*` needs quotes)")
            value, size = self.anchors[event.anchor]
            self.count += size
            self.end = end
        elif isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _plain(event.value)
            self.count += 1 + len(event.value) // 100
            self.end = end
        else:
            self.count += 1
            value = self._collection(event, depth)
        if self.count > MAX_VALUES:
            raise UnusableYaml(f"expands to more than {MAX_VALUES:,} values")
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - before
        return value

    def _collection(self, start: Any, depth: int) -> object:
        items, pairs = [], {}
        event: Any
        while type(event := next(self.events)) not in _ENDS:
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
