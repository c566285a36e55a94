"""Credentials that kingfisher's rules know by their provider."""

import re
from collections.abc import Iterator

from skillmend_core.leaks.engine import Engine
from skillmend_core.leaks.rule import Hit, Looks
from skillmend_core.leaks.secrecy import as_token, is_random

# Kingfisher's rules take a third of a second to load, and seconds on a machine's first run. What
# they find is random, so they are asked only about the surroundings of a random-looking run.
_RUN = re.compile(r"[\w+/-]{16,}+", re.ASCII)
_SURROUNDINGS = 300
# Many of its rules start and end only at a space or a quote, and others need the punctuation.
_PUNCTUATION = re.compile(rb"[.:](?![A-Za-z0-9/])|[,)*\]<>|&!?~}(\[\x80-\xff]|\b_|_\b")
_KINGFISHER = Engine()
# Ours judge these with the placeholders that documentation uses.
_SUPERSEDED = (
    "generic-credential-uri",
    "curl-auth-header",
    "curl-auth-user",
    "private-key",
    "mongodb-connection-string",
)


def load() -> None:
    _KINGFISHER.find(b"")


def provider_tokens(text: str, lines: list[tuple[int, int]]) -> Iterator[Hit]:
    for offset, limit in _regions(text, lines):
        data = text[offset:limit].encode("latin-1")
        forms = {data, _PUNCTUATION.sub(b" ", data)}
        for rule, start, end in {found for form in forms for found in _KINGFISHER.find(form)}:
            looks = as_token(text[offset + start : offset + end])
            if rule not in _SUPERSEDED and looks is not Looks.HARMLESS:
                yield Hit(offset + start, offset + end, "credential", rule, looks)


def _regions(text: str, lines: list[tuple[int, int]]) -> list[list[int]]:
    regions: list[list[int]] = []
    for run in (run for line in lines for run in _RUN.finditer(text, *line)):
        if is_random(run[0][-24:]) or is_random(run[0]):
            if not regions or regions[-1][1] < run.start() - _SURROUNDINGS:
                regions.append([max(0, run.start() - _SURROUNDINGS), 0])
            regions[-1][1] = run.end() + _SURROUNDINGS
    return regions
