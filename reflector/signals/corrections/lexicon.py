"""The phrases in `cues/`, grouped into families that mean the same in every language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import NamedTuple
from unicodedata import normalize

from reflector.signals.corrections.text import CUES, tokens

_CHOICE = re.compile(r"\{(.*?)\}")
# No other phrase may start inside these: "no problem" holds no "problem".
_MASKS = ("harmless", "neutral")


class Cue(NamedTuple):
    family: str
    start: int
    end: int


@dataclass(slots=True)
class _Node:
    family: str = ""
    following: dict[str, "_Node"] = field(default_factory=dict)


def phrases(language: str) -> Iterator[tuple[str, list[str]]]:
    """Each family and phrase of one language, with its choices multiplied out."""
    for line in normalize("NFKC", (CUES / f"{language}.txt").read_text("utf-8")).splitlines():
        if not line or line.startswith("#"):
            continue
        family, _, patterns = line.partition(": ")
        for pattern in patterns.split(", "):
            parts = filter(None, _CHOICE.split(pattern))
            slots = [[tokens(choice, language) for choice in part.split("|")] for part in parts]
            for choices in product(*slots):
                yield family, [word for choice in choices for word in choice]


@cache
def _tree(language: str) -> dict[str, _Node]:
    root = _Node()
    # Programmers mix English into every language.
    for name in dict.fromkeys(("en", language)):
        for family, phrase in phrases(name):
            node = root
            for word in phrase:
                node = node.following.get(word) or node.following.setdefault(word, _Node())
            node.family = family
    return root.following


def find_cues(clause: list[str], language: str) -> list[Cue]:
    """A clause's phrases, in order. A phrase within a longer one does not count."""
    words = ["^", *clause, "$", ""]
    tree = _tree(language)
    found = []
    covered = masked = 0
    for start, word in enumerate(words):
        node = tree.get(word)
        if node is None or start < masked:
            continue
        family, end = "", start
        while node:
            end += 1
            if node.family and end > covered:
                family, covered = node.family, end
            node = node.following.get(words[end])
        if family in _MASKS:
            masked = covered
        if family:
            found.append(Cue(family, start, covered))
    return found
