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
_MARKS = "\n-+*_`[<>|&\\"

_OPTIONS = pyromark.Options.ENABLE_TABLES
_BLOCKS = {"Paragraph", "Heading", "Item", "TableRow", "TableHead", "List", "CodeBlock"}
# Claude Code finds these in the raw text, so one inside an example runs too.
_RUN_ON_LOAD = re.compile(r"!(?<!\S!)`([^`]+)`|(?:```|~~~)[ \t]*!((?:(?!```|~~~).)*)", re.S)
# A pattern that starts with fixed text is found many times faster.
_MAY_RUN = re.compile(r"!(?:`|(?<=[`~]!)|(?<=[`~ \t][ \t]!))")
_HASHES = re.compile(r"\n#{1,6} ")
# It is ASCII, since one wider character makes a whole text slower to copy and to search.
_MARK = "\x01"
_MARKED_HEADING = re.compile(rf"<h\d>{_MARK}(\d+)")
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.S)
_PARAGRAPH = re.compile(
    r"<(?:p|li)>([^<]*+(?>(?:<(?!/?(?:p|li|ul|ol|pre|h\d|table|blockquote)\b)[^<]*+)*))"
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
        if not self.spans:
            return self.prose
        *before, rest = self.prose.split(CODE)
        return "".join([a + span.text for a, span in zip(before, self.spans, strict=False)]) + rest


class MarkdownDocument:
    """Each view is read on first use, since blocks cost three times as much as links."""

    def __init__(self, text: str) -> None:
        self._text = _parsable(text)
        # The parser counts in bytes.
        self._data = self._text.encode()
        # The last offset whose line was asked for, and that line.
        self._last = 0, 1

    @cached_property
    def blocks(self) -> list[Block]:
        return list(self.each_block())

    def each_block(self) -> Iterator[Block]:
        """The text is parsed only as far as the caller reads."""
        return _blocks(self._events(), self._line)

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
        return pyromark.events_with_range(self._text, options=_OPTIONS)

    def _line(self, offset: int) -> int:
        """Offsets come nearly in order, so lines are counted from the last one."""
        start, line = self._last
        if start <= offset:
            line += self._data.count(b"\n", start, offset)
        else:
            line -= self._data.count(b"\n", offset, start)
        self._last = offset, line
        return line


def parse(text: str) -> MarkdownDocument:
    return MarkdownDocument(text)


def parse_from(text: str, start: int) -> MarkdownDocument:
    """Leave out what precedes the offset, such as frontmatter. Lines keep their numbers."""
    return MarkdownDocument("\n" * text.count("\n", 0, start) + text[start:])


class Sections:
    """A text, less what precedes `start`, for a reader that wants few of its sections."""

    def __init__(self, text: str, start: int = 0) -> None:
        self._text = "\n" * text.count("\n", 0, start) + text[start:]

    def parse(self, is_wanted: Callable[[str], bool]) -> MarkdownDocument:
        """Of a section that is not wanted only the heading is kept. Lines keep their numbers."""
        kept: list[str] = []
        skipped: list[tuple[int, str]] = []
        for at, section in enumerate(self._sections if is_wanted(self._text) else ()):
            if is_wanted(section):
                kept += [*(_heading_alone(each, number) for number, each in skipped), section]
                skipped = []
            else:
                skipped.append((at, section))
        return MarkdownDocument("".join(kept))

    @cached_property
    def _sections(self) -> list[str]:
        """Blocks cost ten times as much as HTML, so HTML shows which `#` lines are headings."""
        text = _parsable(self._text)
        marked = _HASHES.sub(
            lambda found: f"{found[0]}{_MARK}{found.start()}{_MARK}", text.replace(_MARK, "\x02")
        )
        offsets = map(int, _MARKED_HEADING.findall(pyromark.html(marked, options=_OPTIONS)))
        return [text[first:last] for first, last in pairwise([0, *offsets, len(text)])]


def _heading_alone(section: str, number: int) -> str:
    heading = section[: section.find("\n", 1)] if number else ""
    return heading + "\n" * (section.count("\n") - heading.count("\n"))


def rough_paragraphs(text: str) -> list[str]:
    """The text of each paragraph and list item, with HTML's escapes. Quicker than `blocks`."""
    page = pyromark.html(_parsable(text), options=_OPTIONS).replace("\n", " ")
    return re.sub(r"<[^<>\n]*>", "", "\n".join(_PARAGRAPH.findall(page))).split("\n")


def _parsable(text: str) -> str:
    text = text.replace(CODE, " ")
    if len(text) > MAX_MARKS < sum(map(text.count, _MARKS)):
        raise UsageError(f"A file has over {MAX_MARKS:,} lines and Markdown marks. Split it.")
    try:
        text.encode()
    except UnicodeEncodeError:
        # The parser takes no lone surrogates.
        return text.encode(errors="replace").decode()
    return text


def run_on_load(text: str, start: int = 0) -> list[Code]:
    """The commands that a client runs as it loads the text: !`command`, and fences marked `!`."""
    commands, line, position = [], 1, 0
    for found in _RUN_ON_LOAD.finditer(text, start) if _MAY_RUN.search(text) else ():
        line += text.count("\n", position, found.start())
        position = found.start()
        commands.append(Code(found[1] or found[2], line))
    return commands


def _tagged(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def _blocks(events: Any, line_at: Callable[[int], int]) -> Iterator[Block]:
    """One loop with local state, since it runs for every event of every text."""
    pieces: list[str] = []
    spans: list[Code] = []
    fence: Code | None = None
    # `offset` is where the block that is being read starts.
    offset = level = depth = quotes = 0
    for event, where in events:
        if type(event) is str:
            pieces.append(" ")
            continue
        [(kind, value)] = event.items()
        if kind == "Text":
            pieces.append(value)
        elif kind == "Code":
            pieces.append(CODE)
            spans.append(Code(value, line_at(where["start"])))
        elif (starts := kind == "Start") or kind == "End":
            [tag] = (value,) if type(value) is str else value
            if tag in _BLOCKS or (starts and tag == "BlockQuote"):
                if pieces or fence or level:
                    text = "".join(pieces)
                    if fence:
                        text, fence = "", Code(text, fence.line, fence.language)
                    if fence or (text := text.strip()):
                        yield Block(line_at(offset), level, depth, text, spans, fence, quotes > 0)
                    pieces, spans, fence, level = [], [], None, 0
                offset = where["start" if starts else "end"]
            if tag == "List":
                depth += 1 if starts else -1
            elif tag == "BlockQuote":
                quotes += 1 if starts else -1
            elif starts and tag == "TableCell":
                pieces.append(" | ")
            elif starts and tag == "Heading":
                level = int(value[tag]["level"][1])
            elif starts and tag == "CodeBlock":
                fence = _opened(value[tag], line_at(offset))


def _opened(kind: Any, line: int) -> Code:
    """A code block with no text yet."""
    if kind == "Indented":
        return Code("", line)
    return Code("", line + 1, kind["Fenced"].partition(" ")[0].lower())
