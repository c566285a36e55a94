"""What a rule reports."""

from typing import Literal, NamedTuple


class Problem(NamedTuple):
    # Relative to the skill's folder.
    file: str
    line: int
    rule: str
    # An error means that the skill will not load, or loses its metadata.
    severity: Literal["error", "warning"]
    # It holds no line number and no count, so that it stays the same when the text around it moves.
    message: str


def warning(file: str, line: int, rule: str, message: str) -> Problem:
    return Problem(file, line, rule, "warning", message)


def quoted(text: str, limit: int = 80) -> str:
    """A skill's own words, short and on one line."""
    words = " ".join(text[: limit * 4].replace("`", "'").split())
    return f"`{words}`" if len(words) <= limit else f"`{words[: limit - 1]}…`"
