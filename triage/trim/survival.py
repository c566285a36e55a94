"""Commands, paths and numbers must survive a trim."""

import re
from collections.abc import Iterator

from triage.trim.cuts import passages

_BLOCK = re.compile(r"^[ \t]*(`{3,}|~{3,})[^\n`]*\n(.*?)^[ \t]*\1", re.S | re.M)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_PATH = re.compile(
    r"https?://[^\s)>\]]*[\w/]|(?<![\w.-])[\w-][\w./-]*\.[a-z]{1,5}\b(?<!e\.g)(?<!i\.e)"
)
_NUMBER = re.compile(r"(?<![\d.,A-Za-z])\d+(?:[.,]\d+)*")
_ORDINAL = re.compile(r"^[\s#*>]*\d+(?:\.\d+)*[.)]\s", re.M)


def lost(old: str, new: str) -> list[str]:
    """What the old text has that the new one has nowhere."""
    numbers = set(_numbers(new))
    flat = " ".join(new.split())
    missing = [text for text in _literals(old) if " ".join(text.split()) not in flat]
    return list(dict.fromkeys(missing + [n for n in _numbers(old) if n not in numbers]))


def _literals(text: str) -> Iterator[str]:
    for passage in passages(text):
        for block in _BLOCK.finditer(passage):
            lines = map(str.strip, block[2].split("\n"))
            yield from (line for line in lines if re.match(r"(?!#|//).*\w", line))
        prose = _BLOCK.sub("", passage)
        yield from _CODE_SPAN.findall(prose)
        # A moved link is spelt from its new place, so its file's name is what must survive.
        yield from (p if "://" in p else p.rpartition("/")[2] for p in _PATH.findall(prose))


def _numbers(text: str) -> list[str]:
    return _NUMBER.findall(_ORDINAL.sub("", text))
