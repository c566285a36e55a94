"""The entries of `allowed-tools`, and the commands that they cover."""

import re
from collections.abc import Iterable, Sequence

from skillmend_core.allowed_tools import programs, shell

# Claude Code looks past these.
_WRAPPERS = re.compile(r"^(?>(?:(?:CI=\w+|time|nohup|timeout \d+[smh]?) )+)")
_ENTRY_PIECE = re.compile(r"[()]|[\s,]+|[^()\s,]+")


def entries_of(value: object) -> list[str]:
    """From a YAML list, or a string split by spaces or commas outside parentheses."""
    if isinstance(value, list):
        return [entry for item in value if isinstance(item, str) for entry in entries_of(item)]
    entries: list[list[str]] = [[]]
    depth = 0
    for piece in _ENTRY_PIECE.findall(value if isinstance(value, str) else ""):
        depth = max(0, depth + (piece == "(") - (piece == ")"))
        if depth == 0 and (piece[0] == "," or piece[0].isspace()):
            entries.append([])
        else:
            entries[-1].append(piece)
    return ["".join(pieces) for pieces in entries if pieces]


def bash_pattern(entry: str) -> str | None:
    """What a Bash entry matches, with `*` for any text. None for another tool."""
    if entry in ("Bash", "*"):
        return "*"
    if not (entry.startswith("Bash(") and entry.endswith(")")):
        return None
    return re.sub(r":\*$", " *", " ".join(entry[5:-1].split()))


class Grant:
    """The commands that some entries pre-approve."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.patterns = {pattern for pattern in map(bash_pattern, entries) if pattern}
        self._by_program: dict[str, list[str]] = {}
        for pattern in self.patterns:
            program = pattern.partition(" ")[0]
            self._by_program.setdefault("*" if "*" in program else program, []).append(pattern)

    def matches(self, text: str) -> bool:
        """The text is one simple command."""
        names = text.partition(" ")[0], "*"
        return any(_matches(p, text) for name in names for p in self._by_program.get(name, ()))

    def allows(self, part: shell.Part) -> bool:
        if part.words[0] in programs.UNASKED and not writes(part):
            return True
        return self.matches(part.text) or self.matches(_WRAPPERS.sub("", part.text))


def writes(part: shell.Part) -> bool:
    return ">" in part.text and any(re.match(r"[&\d]?>", word) for word in part.words)


def is_read_only(part: shell.Part) -> bool:
    """Whether recent versions of Claude Code run it with no entry."""
    listed = any(part.words[:count] in programs.READ_ONLY for count in (1, 2, 3))
    return listed and not writes(part) and not {"-exec", "-delete"}.intersection(part.words)


def is_checkable(command: str) -> bool:
    """Only a bare `Bash` entry covers a command with a variable or a nested command."""
    unquoted = re.sub(r"""("(?>(?:[^"\\]|\\.)*)")|'[^']*'""", r"\1", command)
    return not re.search(r"(?<!\\)(?:\$(?!HOME\b)[\w({]|`)", unquoted)


def covers(entries: Iterable[str], command: str) -> bool:
    """Whether each part of the command runs without asking."""
    return all(map(Grant(entries).allows, shell.parts(command)))


def beyond(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The new entries that take in something which the old ones do not."""
    grant, known = Grant(old), set(old)
    # A `*` in the new pattern is plain text here, so only a `*` in an old one can match it.
    return [
        entry
        for entry in new
        if known.isdisjoint((entry, entry.partition("(")[0]))
        and not ((pattern := bash_pattern(entry)) and grant.matches(pattern))
    ]


def _matches(pattern: str, text: str) -> bool:
    first, *rest = pattern.split("*")
    if not rest:
        return text == pattern
    if not text.startswith(first):
        return rest == [""] and first == f"{text} "
    position = len(first)
    for piece in rest[:-1]:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return text[position:].endswith(rest[-1])
