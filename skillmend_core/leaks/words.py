"""The user's private words, however a name or a path spells them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

_PARTS = re.compile(r"[\s_./-]+|(?<=[a-z])(?=[A-Z])")


def word_patterns(words: Iterable[str]) -> list[re.Pattern[str]]:
    """`Blue Heron` also matches blue_heron, blue-heron and BlueHeron."""
    forms = {unicodedata.normalize(form, word) for word in words for form in ("NFC", "NFD", "NFKC")}
    spellings = {
        r"[\s_./-]{0,3}".join(re.escape(part) for part in _PARTS.split(form) if part)
        for form in forms
    }
    return [re.compile(spelling, re.IGNORECASE) for spelling in sorted(spellings) if spelling]


def whole_words(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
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
