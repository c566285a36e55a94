"""The simple commands inside a shell call, as far as telling failures apart needs them."""

import re

from reflector.logs.events import Use
from skillmend_core.allowed_tools.shell import parts

_LONGEST = 4000
_SCAFFOLDING = frozenset(
    {"cd", "echo", "printf", "export", "set", "sleep", "true", "pwd", "source", "mkdir", "exit"}
)
_ASSIGNMENT = re.compile(r"\w+=")
_SCRIPT = re.compile(r"[\w-]+\.(?:py|sh|[cm]?js|ts|rb)\b")


def simple_commands(script: str) -> list[str]:
    """In order. Those that only prepare the shell or print a heading come last."""
    found = [part.text for part in parts(script[:_LONGEST])]
    return sorted(found, key=lambda command: program_of(command) in _SCAFFOLDING)


def program_of(command: str) -> str:
    words = (word for word in command.split() if not _ASSIGNMENT.match(word))
    return next(words, "").strip("\"'").rpartition("/")[2]


def runs_script(command: str) -> bool:
    return bool(_SCRIPT.search(" ".join(command.split()[:2])))


def is_mentioned(command: str, use: Use) -> bool:
    """Whether the target's text gives this command's script, or its first two words."""
    script = _SCRIPT.search(" ".join(command.split()[:3]))
    mark = script[0] if script else " ".join(command.split()[:2])
    return bool(mark) and any(mark in text for text in use.texts.values())
