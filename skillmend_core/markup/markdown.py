"""The parts of a Markdown text, as a CommonMark parser sees them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import pyromark

from skillmend_core.errors import UsageError

# Stands for a code span in a block's prose.
CODE = "\ufffc"
# The parser takes over a kilobyte for each of these, whatever the text's size.
MAX_MARKS = 500_000
_MARKS = b"\n-+*_`[<>|&\\"

_OPTIONS = pyromark.Options.ENABLE_TABLES
_BLOCKS = {"Paragraph", "Heading", "Item", "TableRow", "TableHead", "List", "CodeBlock"}
# Claude Code finds these in the raw text, so one inside an example runs too.
_RUN_ON_LOAD = re.compile(r"!(?<!\S!)`([^`]+)`|(?:```|~~~)[ \t]*!((?:(?!```|~~~).)*)", re.S)
_HASHES = re.compile(r"\n#{1,6} ")
_MARKED_HEADING = re.compile(rf"<h\d>{CODE}(\d+)")
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.S)
_PARAGRAPH = re.compile(
    r"<(?:p|li)>([^<]*+(?:<(?!/?(?:p|li|ul|ol|pre|h\d|table|blockquote)\b)[^<]*+)*+)"
)


class Link(NamedTuple):
    """A link or an image. `destination` is as written, with escapes undone; `line` is its last."""

    destination: str
    line: int


class Code(NamedTuple):
    """A code span, a fenced block or a command. `line` is where its text starts."""

    text: str
    line: int
    language: str = ""


@dataclass(slots=True)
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
    in_quote: bool = False

    @property
    def is_prose(self) -> bool:
        """A paragraph or a list item."""
        return not (self.fence or self.level or self.prose.startswith("| "))

    @property
    def plain(self) -> str:
        """The prose, with the text of its code spans put back."""
        spans = iter(self.spans)
        return re.sub(CODE, lambda _: next(spans).text, self.prose)


class MarkdownDocument:
    """Each view is read on first use, since blocks cost three times as much as links."""

    def __init__(self, text: str) -> None:
        self._data = _parsable(text)
        # The last offset whose line was asked for, and that line.
        self._last = 0, 1

    @cached_property
    def blocks(self) -> list[Block]:
        reader = _BlockReader(self._line)
        for event, where in self._events():
            if isinstance(event, str):
                reader.pieces.append(" ")
            elif "Text" in event:
                reader.pieces.append(event["Text"])
            elif "Start" in event:
                reader.start(*_tagged(event["Start"]), where["start"])
            elif "End" in event:
                reader.end(_tagged(event["End"])[0], where["end"])
            elif "Code" in event:
                reader.code(event["Code"], where["start"])
        return reader.blocks

    @cached_property
    def fences(self) -> list[range]:
        """The lines of each fenced block, with those that open and close it."""
        return [
            range(self._line(start), self._line(end - 1) + 1)
            for tag, detail, start, end in self._starts()
            if tag == "CodeBlock" and detail != "Indented"
        ]

    def without_comments(self) -> str:
        """The text without its HTML comments, which a page does not show. Code keeps its own."""
        html = [(start, end) for tag, _, start, end in self._starts() if tag == "HtmlBlock"]
        html += [(at["start"], at["end"]) for event, at in self._events() if "InlineHtml" in event]
        kept, done = [], 0
        for start, end in sorted(html):
            kept += [self._data[done:start], _COMMENT.sub(b"", self._data[start:end])]
            done = end
        return b"".join([*kept, self._data[done:]]).decode()

    def _starts(self) -> Iterator[tuple[str, Any, int, int]]:
        for event, where in self._events():
            if "Start" in event:
                yield *_tagged(event["Start"]), where["start"], where["end"]

    @property
    def links(self) -> list[Link]:
        return self._inline[0]

    @property
    def code_spans(self) -> list[Code]:
        return self._inline[1]

    @cached_property
    def _inline(self) -> tuple[list[Link], list[Code]]:
        links, spans = [], []
        for event, where in self._events():
            if "Code" in event:
                spans.append(Code(event["Code"], self._line(where["start"])))
            elif "Start" in event and isinstance(tag := event["Start"], dict):
                link = tag.get("Link") or tag.get("Image")
                if link:
                    scheme = "mailto:" if link["link_type"] == "Email" else ""
                    links.append(Link(scheme + link["dest_url"], self._line(where["end"] - 1)))
        return links, spans

    def _events(self) -> Any:
        return pyromark.events_with_range(self._data.decode(), options=_OPTIONS)

    def _line(self, offset: int) -> int:
        """Offsets come nearly in order, so lines are counted from the last one."""
        start, line = self._last
        line += self._data.count(b"\n", start, offset) - self._data.count(b"\n", offset, start)
        self._last = offset, line
        return line


def parse(text: str) -> MarkdownDocument:
    return MarkdownDocument(text)


def parse_from(text: str, start: int) -> MarkdownDocument:
    """Leave out what precedes the offset, such as frontmatter. Lines keep their numbers."""
    return MarkdownDocument("\n" * text.count("\n", 0, start) + text[start:])


def parse_sections(text: str, start: int, is_wanted: Callable[[str], bool]) -> MarkdownDocument:
    """As `parse_from`, but of a section that is not wanted only the heading is kept.

    Blocks cost ten times as much as HTML, so HTML shows which `#` lines are really headings.
    """
    if not is_wanted(text):
        return MarkdownDocument("")
    body = _parsable(text[start:]).decode()
    marked = _HASHES.sub(lambda found: f"{found[0]}{CODE}{found.start()}{CODE}", body)
    offsets = map(int, _MARKED_HEADING.findall(pyromark.html(marked, options=_OPTIONS)))
    kept = ["\n" * text.count("\n", 0, start)]
    for first, last in pairwise([0, *offsets, len(body)]):
        section = body[first:last]
        heading = section[: section.find("\n", 1)] if first else ""
        blank = "\n" * (section.count("\n") - heading.count("\n"))
        kept.append(section if is_wanted(section) else heading + blank)
    return MarkdownDocument("".join(kept))


def rough_paragraphs(text: str) -> list[str]:
    """The text of each paragraph and list item, with HTML's escapes. Quicker than `blocks`."""
    page = pyromark.html(_parsable(text).decode(), options=_OPTIONS).replace("\n", " ")
    return re.sub(r"<[^<>\n]*>", "", "\n".join(_PARAGRAPH.findall(page))).split("\n")


def _parsable(text: str) -> bytes:
    """The parser takes no lone surrogates, and counts in bytes."""
    data = text.replace(CODE, " ").encode(errors="replace")
    if len(data) > MAX_MARKS < len(data) - len(data.translate(None, _MARKS)):
        raise UsageError(f"A file has over {MAX_MARKS:,} lines and Markdown marks. Split it.")
    return data


def run_on_load(text: str, start: int = 0) -> list[Code]:
    """The commands that a client runs as it loads the text: !`command`, and fences marked `!`."""
    commands, line, position = [], 1, 0
    for found in _RUN_ON_LOAD.finditer(text, start) if "!" in text else ():
        line += text.count("\n", position, found.start())
        position = found.start()
        commands.append(Code(found[1] or found[2], line))
    return commands


def _tagged(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


class _BlockReader:
    def __init__(self, line_at: Callable[[int], int]) -> None:
        self._line = line_at
        self.blocks: list[Block] = []
        self.block = Block()
        self.pieces: list[str] = []
        self.quotes = 0
        # Where the block that is being read starts.
        self.offset = 0

    def code(self, text: str, offset: int) -> None:
        self.pieces.append(CODE)
        self.block.spans.append(Code(text, self._line(offset)))

    def end(self, tag: str, offset: int) -> None:
        if tag in _BLOCKS:
            self._next_block(offset)
            self.block.depth -= tag == "List"
        self.quotes -= tag == "BlockQuote"

    def start(self, tag: str, detail: Any, offset: int) -> None:
        if tag in _BLOCKS:
            self._next_block(offset)
            self.block.depth += tag == "List"
        if tag == "BlockQuote":
            self._next_block(offset)
            self.quotes += 1
        elif tag == "Heading":
            self.block.level = int(detail["level"][1])
        elif tag == "TableCell":
            self.pieces.append(" | ")
        elif tag == "CodeBlock" and detail == "Indented":
            self.block.fence = Code("", self._line(offset))
        elif tag == "CodeBlock":
            language = detail["Fenced"].partition(" ")[0].lower()
            self.block.fence = Code("", self._line(offset) + 1, language)

    def _next_block(self, offset: int) -> None:
        if self.pieces or self.block.fence or self.block.level:
            self._close_block()
        self.offset = offset

    def _close_block(self) -> None:
        block, text = self.block, "".join(self.pieces)
        block.line, block.in_quote = self._line(self.offset), self.quotes > 0
        if block.fence:
            block.fence = Code(text, block.fence.line, block.fence.language)
        else:
            block.prose = text.strip()
        if block.fence or block.prose:
            self.blocks.append(block)
        self.block, self.pieces = Block(depth=block.depth), []
