"""The parts of a Markdown text, as a CommonMark parser sees them."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import pyromark

# Stands for a code span in a block's prose.
CODE = "\ufffc"

_BLOCKS = {"Paragraph", "Heading", "Item", "TableRow", "TableHead", "List", "CodeBlock"}
# Claude Code finds these in the raw text, so one inside an example runs too.
_RUN_ON_LOAD = re.compile(r"!(?<!\S!)`([^`]+)`|(?:```|~~~)[ \t]*!((?:(?!```|~~~).)*)", re.S)


@dataclass(frozen=True)
class Link:
    """A link or an image. `target` is as written, with escapes undone; `line` is its last."""

    target: str
    line: int


@dataclass(frozen=True)
class Code:
    """A code span, a fenced block or a command. `line` is where its text starts."""

    text: str
    line: int
    language: str = ""


@dataclass
class Block:
    """A heading, a paragraph, a list item's own text, a table row or a fenced block."""

    line: int = 1
    # The level of a heading, else 0.
    level: int = 0
    # How many lists it is in.
    depth: int = 0
    prose: str = ""
    spans: list[Code] = field(default_factory=list)
    fence: Code | None = None


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @property
    def code_spans(self) -> list[Code]:
        return [span for block in self.blocks for span in block.spans]

    @property
    def fences(self) -> list[Code]:
        """Fenced and indented code blocks."""
        return [block.fence for block in self.blocks if block.fence]


def parse(text: str) -> Document:
    reader = _Reader(text)
    events: Any = pyromark.events_with_range(reader.text, options=pyromark.Options.ENABLE_TABLES)
    for event, where in events:
        if isinstance(event, str):
            reader.pieces.append(" ")
        else:
            ((kind, value),) = event.items()
            reader.take(kind, value, where["start"], where["end"])
    return reader.document


def run_on_load(text: str) -> list[Code]:
    """The commands that a client runs as it loads the text: !`command`, and fences marked `!`."""
    commands, line, position = [], 1, 0
    for found in _RUN_ON_LOAD.finditer(text):
        line += text.count("\n", position, found.start())
        position = found.start()
        commands.append(Code(found[1] or found[2], line))
    return commands


class _Reader:
    def __init__(self, text: str) -> None:
        # The parser takes no lone surrogates, and counts in bytes.
        data = text.replace(CODE, " ").encode(errors="replace")
        self.text = data.decode()
        self.line_ends = list(accumulate(len(line) + 1 for line in data.split(b"\n")))
        self.document = Document()
        self.block = Block()
        self.pieces: list[str] = []

    def take(self, kind: str, value: Any, offset: int, end: int) -> None:
        if kind == "Text":
            self.pieces.append(value)
        elif kind == "Code":
            self.pieces.append(CODE)
            self.block.spans.append(Code(value, self._line(offset)))
        elif kind in ("Start", "End"):
            tag, detail = (value, None) if isinstance(value, str) else next(iter(value.items()))
            if tag in _BLOCKS:
                self._close_block()
                self.block.line = self._line(offset if kind == "Start" else end)
                self.block.depth += (tag == "List") * (1 if kind == "Start" else -1)
            if kind == "Start":
                self._open(tag, detail, offset, end)

    def _open(self, tag: str, detail: Any, offset: int, end: int) -> None:
        if tag in ("Link", "Image"):
            scheme = "mailto:" if detail["link_type"] == "Email" else ""
            self.document.links.append(Link(scheme + detail["dest_url"], self._line(end - 1)))
        elif tag == "Heading":
            self.block.level = int(detail["level"][1])
        elif tag == "TableCell":
            self.pieces.append(" | ")
        elif tag == "CodeBlock" and detail == "Indented":
            self.block.fence = Code("", self._line(offset))
        elif tag == "CodeBlock":
            language = detail["Fenced"].partition(" ")[0].lower()
            self.block.fence = Code("", self._line(offset) + 1, language)

    def _close_block(self) -> None:
        block, text = self.block, "".join(self.pieces)
        if block.fence:
            block.fence = Code(text, block.fence.line, block.fence.language)
        else:
            block.prose = text.strip()
        if block.fence or block.prose:
            self.document.blocks.append(block)
        self.block, self.pieces = Block(depth=block.depth), []

    def _line(self, offset: int) -> int:
        return bisect_right(self.line_ends, offset) + 1
