"""The user's private words, however a name or a path spells them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_PARTS = re.compile(r"[\s_./-]+|(?<=[a-z])(?=[A-Z])")


class Spelling(NamedTuple):
    pattern: re.Pattern[str]
    # Looked for first, since a pattern that ignores case is slow.
    longest_part: str


def spellings_of(words: Iterable[str]) -> list[Spelling]:
    """`Blue Heron` also matches blue_heron, blue-heron and BlueHeron."""
    forms = {unicodedata.normalize(form, word) for word in words for form in ("NFC", "NFD", "NFKC")}
    return [
        Spelling(
            re.compile(r"[\s_./-]{0,3}".join(map(re.escape, parts)), re.IGNORECASE),
            _caseless(max(parts, key=len)),
        )
        for form in sorted(forms)
        if (parts := [part for part in _PARTS.split(form) if part])
    ]


def find_words(spellings: list[Spelling], text: str) -> Iterator[tuple[int, int]]:
    caseless = _caseless(text) if spellings else ""
    for pattern, longest_part in spellings:
        if longest_part in caseless:
            yield from _whole_words(pattern, text)


def _caseless(text: str) -> str:
    """Turkish has four forms of I, which a pattern takes as one."""
    return text.replace("İ", "i").replace("ı", "i").casefold()


def _whole_words(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while match := pattern.search(text, position):
        whole = _is_edge(text, match.start()) and _is_edge(text, match.end())
        if whole:
            yield match.span()
        position = match.end() if whole else match.start() + 1


def _is_edge(text: str, offset: int) -> bool:
    """Scripts with no letter case, such as Chinese, may have a word's edge anywhere."""
    left, right, following = (
        text[offset - 1 : offset],
        text[offset : offset + 1],
        text[offset + 1 : offset + 2],
    )
    if left.isdigit() and right.isdigit():
        return False
    if not all(side.islower() or side.isupper() for side in (left, right)):
        return True
    return right.isupper() and (left.islower() or following.islower())
