"""Jinja files, and the filters that keep other people's text as text."""

import re
from functools import cache
from itertools import takewhile
from operator import eq

from jinja2 import Environment, PackageLoader, StrictUndefined

_CODE_SPAN = re.compile(r"(?<![`\\])(`[^`]+`)(?!`)")
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w)|^[#+=-]")
# GitHub acts on mentions, issue references and links even when they are backslash-escaped.
_LIVE = re.compile(
    r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=\bGH-)(?=\d)|(?<=:)(?=//)|(?<=\bwww)(?=\.)", re.I
)
# A squash turns a pull request's text into a commit message, where code is text like any other.
_ORDER = re.compile(
    r"\b(?:clos|fi|resolv)(?=x?(?:e[sd]?)?:?\s+(?:[\w./:-]{0,200}(?:#|/issues/)|GH-)\d)"
    r"|\[(?=skip (?:ci|actions)|(?:ci|actions) skip|no ci)",
    re.I,
)
# Escape sequences, control characters and marks that reorder text.
_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
JOINER = "\u2060"
_CONTEXT_WORDS = 8


def printable(text: str) -> str:
    """Text from a log, an issue or a model must not drive a terminal."""
    return _CONTROL.sub("", text)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _without_orders(text: str) -> str:
    return _ORDER.sub(rf"\g<0>{JOINER}", text)


def unlinked(text: str) -> str:
    return _LIVE.sub(JOINER, text)


def inert(text: str) -> str:
    """One line that mentions nobody, links nowhere and closes no issue: for titles and commits."""
    return _without_orders(unlinked(_one_line(text)))


def prose(text: str) -> str:
    """One paragraph of Markdown that shows the text and does nothing. Inline code is kept."""
    parts = _CODE_SPAN.split(_one_line(text))
    parts[::2] = (unlinked(_MARKUP.sub(r"\\\g<0>", part)) for part in parts[::2])
    return _without_orders("".join(parts))


def unprose(markdown: str) -> str:
    """The text that `prose` was given."""
    parts = _CODE_SPAN.split(markdown.replace(JOINER, ""))
    parts[::2] = (re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", part) for part in parts[::2])
    return "".join(parts)


def fence(text: str, language: str = "") -> str:
    """A code block that the text cannot close, for pages and prompts alike."""
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{ticks}{language}\n{text.rstrip()}\n{ticks}"


def quoted(text: str) -> str:
    """A code block for a pull request."""
    return fence(_without_orders(printable(text)), "text")


def brief(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"


def differing(text: str, other: str) -> str:
    """The words in which the text differs from the other, and a few on each side."""
    words, others = text.split(), other.split()
    head = _shared(words, others)
    tail = _shared(words[head:][::-1], others[head:][::-1])
    start, end = max(head - _CONTEXT_WORDS, 0), len(words) - tail + _CONTEXT_WORDS
    return " ".join(["…"] * (start > 0) + words[start:end] + ["…"] * (end < len(words)))


def _shared(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(package),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        autoescape=lambda name: bool(name and ".html" in name),
    )
    filters = (brief, differing, inert, prose, fence, quoted, count)
    environment.filters.update({each.__name__: each for each in filters})
    return environment


def render(package: str | None, name: str, /, **values: object) -> str:
    """Fill `templates/NAME.j2` of the package."""
    return _environment(package).get_template(f"{name}.j2").render(values).strip() + "\n"
