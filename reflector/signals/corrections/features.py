"""What the weights look at in a turn."""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import sqrt
from typing import NamedTuple
from zlib import crc32

from reflector.signals.corrections.lexicon import Cue, find_cues
from reflector.signals.corrections.text import language_of, own_words, tokens

# So few buckets that each stands for countless words, and the weights give no text back.
BUCKETS = 1 << 14

_VERDICTS = {"rejects", "wrong", "said", "blames", "persists", "fails", "undoes", "why_you"}
_MISGIVINGS = {"doubts", "dislikes", "stops", "upset", "instead", "already", "reviews", "output"}
_GRADES = dict.fromkeys(_VERDICTS, "verdict") | dict.fromkeys(_MISGIVINGS, "misgiving")
_CLAUSE_ENDS = frozenset(".,;!?\n")
_FAILURE_OUTPUT = re.compile(r"Error[: ]|ERROR|FAIL|Traceback|error[:\[]|panic:|fatal:|✗|✘")
_SEARCHED = 2000
_OPENING_CLAUSES = 2
_CONDITION_REACH = 3


class TurnContext(NamedTuple):
    """What happened just before a human turn."""

    first: bool = False  # No agent reply yet in this conversation.
    after_interrupt: bool = False
    after_denial: bool = False
    after_edit: bool = False  # The agent changed files since the last human turn.


class Features(NamedTuple):
    facts: set[str]  # Its setting and shape.
    cues: set[str]  # The same in every language.
    buckets: set[int]  # Hashed tokens and pairs of tokens.

    @property
    def bucket_share(self) -> float:
        """What one bucket counts for, so that a long turn's words do not drown its cues."""
        return 1 / sqrt(len(self.buckets))


def features_of(text: str, context: TurnContext) -> Features:
    text = text.replace("\r\n", "\n").strip()
    prose = own_words(text)
    language = language_of(prose)
    words = tokens(prose, language)
    facts = {
        "pasted failure": _FAILURE_OUTPUT.search(text, 0, _SEARCHED),
        "question": "?" in prose,
        "long": len(text) > 600,
        "after stop": context.after_interrupt or context.after_denial,
        "after edit": context.after_edit,
    }
    grams = [*words, *map(" ".join, pairwise(["^", *words, "$"]))]
    return Features(
        {name for name, holds in facts.items() if holds},
        set(_cues(words, language)),
        {code % BUCKETS for code in map(crc32, map(str.encode, grams))},
    )


def _cues(words: list[str], language: str) -> Iterator[str]:
    for number, (clause, end) in enumerate(_clauses(words)):
        for family, scope in _scoped(find_cues(clause, language)):
            grade = _GRADES.get(family)
            if scope:
                yield f"{scope} {grade or 'other'}"
                continue
            for name in (family, grade) if grade else (family,):
                yield name
                if number < _OPENING_CLAUSES:
                    yield f"opening {name}"
            if grade and end == "?":
                yield f"asked {grade}"


def _scoped(cues: list[Cue]) -> Iterator[tuple[str, str]]:
    """Each family, and what keeps it from being a report: "retry if it fails" reports nothing."""
    scope = ""
    for cue, following in pairwise([*cues, Cue("", 0, 0)]):
        # In Japanese and Korean, the "if" comes after what is supposed.
        if following.family == "conditions" and following.start - cue.end <= _CONDITION_REACH:
            yield cue.family, "supposes"
        else:
            yield cue.family, scope
        if cue.family in ("supposes", "orders"):
            scope = cue.family


def _clauses(words: list[str]) -> Iterator[tuple[list[str], str]]:
    start = 0
    for position, word in enumerate([*words, "."]):
        if word in _CLAUSE_ENDS:
            if position > start:
                yield words[start:position], word
            start = position + 1
