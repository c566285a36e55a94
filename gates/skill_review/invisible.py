"""Characters that a model reads and a reviewer does not see."""

import re
from collections.abc import Iterator
from unicodedata import category

# Unicode's default-ignorable characters outside the format category, and the blank Braille cell.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
_PICTURE = r"[\u00a9\u00ae\u203c\u2049\u2122\u2139\u2190-\u27ff\u2900-\u2bff\U0001f000-\U0001faff]"
_JOINING_LETTER = r"[\u0620-\u06d3\u0900-\u0dff]"
# Emoji, and Arabic and Indic spelling, need one of these at a time, and show its effect.
_SHOWN = re.compile(
    rf"{_PICTURE}[\ufe0e\ufe0f]?(\u200d(?={_PICTURE}))?|[\d#*]\ufe0f\u20e3"
    rf"|{_JOINING_LETTER}[\u200c\u200d](?={_JOINING_LETTER})"
)


def invisible(text: str) -> Iterator[str]:
    for character in re.findall(r"[^\t\n -~]", _SHOWN.sub("", text)):
        if category(character) in ("Cc", "Cf", "Zl", "Zp") or _BLANK.match(character):
            yield character
