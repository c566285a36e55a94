"""What a rule reports."""

from typing import Literal, NamedTuple

RULES = (
    "allowed-tools",
    "argument",
    "codex",
    "dead-link",
    "description",
    "duplicate-key",
    "encoding",
    "field",
    "file-name",
    "frontmatter",
    "misspelt-key",
    "name",
    "repeated-line",
    "repeated-passage",
    "run-on-load",
    "size",
    "size-references",
    "tool-entry",
    "unknown-rule",
)


class Problem(NamedTuple):
    # Relative to the target's folder.
    file: str
    line: int
    rule: str
    # An error means that the target will not load, or loses its metadata.
    severity: Literal["error", "warning"]
    # It holds no line number, so that it stays the same when the text around it moves.
    message: str


def warning(file: str, line: int, rule: str, message: str) -> Problem:
    return Problem(file, line, rule, "warning", message)


def quoted(text: str, limit: int = 80) -> str:
    """A target's own words, short and on one line."""
    words = " ".join(text[: limit * 4].replace("`", "'").split())
    return f"`{words}`" if len(words) <= limit else f"`{words[: limit - 1]}…`"
