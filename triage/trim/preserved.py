"""Commands, paths and numbers must survive a trim."""

import re
from collections.abc import Iterator

from skillmend_core.markup.markdown import parse
from triage.trim.cuts import lines_of

_CODE_SPAN = re.compile(r"`([^`\n]+)`")
# ASCII, since Chinese, Japanese and Korean words touch what they quote.
_BARE = re.compile(
    r"https?://[\w%&#=?+:@~./-]*[\w/]"
    r"|(?<![\w./<-])(?:(?:~|\.\.?)?/[\w.-]+/[\w./-]*\w|[\w-][\w./-]*(?<!\.)\.[a-z]{1,5}\b"
    r"(?<!e\.g)(?<!i\.e)|\.[a-z][\w.-]*\w|--[a-z][\w-]*|\$[A-Z]\w+|v\d+(?:\.\d+)*\b)",
    re.ASCII,
)
_LINKED_FOLDERS = re.compile(r"(?<=\]\()(?!\w+:)[^\s)]*/")
_NUMBER = re.compile(r"(?<![\d.,A-Za-z])\d+(?:[.,]\d+)*")
_ORDINAL = re.compile(r"^[\s#*>]*\d+(?:\.\d+)*[.)]\s", re.M)


def lost(old: str, new: str) -> list[str]:
    """What the old text has that the new one has nowhere."""
    numbers, literals = set(_numbers(new)), set(_literals(new))
    flat = " ".join(new.split())
    unmatched = (text for text in _literals(old) if text not in literals)
    missing = [text for text in unmatched if not _has(flat, " ".join(text.split()))]
    return list(dict.fromkeys(missing + [n for n in _numbers(old) if n not in numbers]))


def _has(text: str, literal: str) -> bool:
    """`make deploy-prod` is not `make deploy`."""
    end = r"(?![\w-])" if literal[-1:].isalnum() else ""
    return literal in text and bool(re.search(re.escape(literal) + end, text, re.ASCII))


def _literals(text: str) -> Iterator[str]:
    for fence in (block.fence for block in parse(text).blocks if block.fence):
        lines = map(str.strip, fence.text.split("\n"))
        yield from (line for line in lines if re.match(r"(?!#|//).*\w", line))
    prose = "".join(line for line, is_code in lines_of(text) if not is_code)
    yield from _CODE_SPAN.findall(prose)
    # A moved link is spelt from its new place, so its file's name is what must survive.
    yield from _BARE.findall(_LINKED_FOLDERS.sub("", prose))


def _numbers(text: str) -> list[str]:
    return _NUMBER.findall(_ORDINAL.sub("", text))
