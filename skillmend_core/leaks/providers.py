"""Tokens that are known by their provider's pattern. The patterns come from kingfisher."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from skillmend_core.leaks.engine import Engine
from skillmend_core.leaks.rule import Hit, Looks
from skillmend_core.leaks.values import RANDOM_CUE, as_token, follows_digest_name, is_random

RULES_FILE = Path(__file__).with_name("provider_rules.json")
_RUN = re.compile(r"[\w+/-]{16,}+", re.ASCII)
_MIXED = re.compile(RANDOM_CUE)
_SURROUNDINGS = 100
# Many patterns start and end only at a space or a quote, and others need the punctuation.
_PUNCTUATION = re.compile(r"(?a)[.:](?![A-Za-z0-9/])|[,)*\]<>|&!?~}(\[\x80-\xff]|\b_|_\b")


class _Provider:
    def __init__(self, name: str, keywords: list[str], pattern: str, group: int) -> None:
        self.name, self.keywords, self._pattern, self._group = name, keywords, pattern, group

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self._pattern, re.ASCII)

    def spans(self, text: str) -> set[tuple[int, int]]:
        return {
            match.span(self._group if match[self._group] else 0)
            for match in self._compiled.finditer(text)
        }


def provider_tokens(text: str, start: int, end: int) -> Iterator[Hit]:
    """Tokens are random, so the patterns run only around a run that looks it."""
    for first, last in _around_random_runs(text, start, end):
        region = text[first:last]
        engine, by_keyword = _providers()
        keywords = engine.find(region.encode("latin-1").lower())
        forms = {region, _PUNCTUATION.sub(" ", region)} if keywords else ()
        for provider in {provider for keyword in keywords for provider in by_keyword[keyword]}:
            for left, right in {span for form in forms for span in provider.spans(form)}:
                value = region[left:right]
                if follows_digest_name(text, first + left):
                    continue
                if is_random(value, 0.25) and (looks := as_token(value)) is not Looks.HARMLESS:
                    yield Hit(first + left, first + right, "credential", provider.name, looks)


def _around_random_runs(text: str, start: int, end: int) -> list[list[int]]:
    regions: list[list[int]] = []
    for run in _RUN.finditer(text, start, end):
        if follows_digest_name(text, run.start()) or not _MIXED.search(run[0]):
            continue
        if is_random(run[0][-24:]) or (len(run[0]) > 24 and is_random(run[0])):
            if not regions or regions[-1][1] < run.start() - _SURROUNDINGS:
                regions.append([max(0, run.start() - _SURROUNDINGS), 0])
            regions[-1][1] = run.end() + _SURROUNDINGS
    return regions


@cache
def _providers() -> tuple[Engine, dict[str, list[_Provider]]]:
    by_keyword = defaultdict(list)
    for provider in (_Provider(**rule) for rule in json.loads(RULES_FILE.read_bytes())):
        for keyword in provider.keywords:
            by_keyword[re.escape(keyword)].append(provider)
    return Engine(by_keyword), by_keyword
