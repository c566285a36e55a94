"""A target's files cut into sections and short passages, and those ranked by a topic."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from skillmend_core.markup import markdown
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.targets.kinds import is_for_people

_PASSAGE_BYTES = 1_200
# A line, or where a line is long, a part of it that ends with a sentence or at least a word.
_PIECE = re.compile(r".{0,600}\n|.{100,600}(?:[.;!?] |[。；！？])|.{100,600} |.{1,600}")
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ations?|ing|ed|es|e|s|ly)$")
# BM25's usual constants.
_K1, _B = 1.2, 0.75


@dataclass(frozen=True, eq=False)
class Passage:
    file: str
    # The headings that it is under, the outermost first.
    headings: tuple[str, ...]
    # Where it starts among the pieces of its file.
    start: int
    pieces: tuple[str, ...]

    @cached_property
    def text(self) -> str:
        return "".join(self.pieces)

    @cached_property
    def size(self) -> int:
        return byte_size(self.text)

    @cached_property
    def terms(self) -> Counter[str]:
        return Counter(terms(self.text))


def byte_size(text: str) -> int:
    return len(text.encode(errors="replace"))


@lru_cache(maxsize=512)
def passages(file: str, text: str) -> tuple[Passage, ...]:
    """Joined, they are the text. None runs past a heading, and few end inside a block."""
    titles, starts = _structure(text) if file.lower().endswith(".md") else ({}, set())
    found: list[Passage] = []
    trail: list[tuple[int, str]] = []
    pieces: list[str] = []
    line, size = 1, 0

    def close() -> None:
        if pieces:
            start = found[-1].start + len(found[-1].pieces) if found else 0
            found.append(Passage(file, tuple(title for _, title in trail), start, tuple(pieces)))
            pieces.clear()

    for piece in _PIECE.findall(text):
        heading = titles.pop(line, None)
        at_block = line in starts and pieces and pieces[-1].endswith("\n")
        if heading or size > _PASSAGE_BYTES * (1 if at_block else 2):
            close()
            size = 0
        if heading:
            trail = [*(above for above in trail if above[0] < heading[0]), heading]
        pieces.append(piece)
        size += byte_size(piece)
        line += piece.endswith("\n")
    close()
    return tuple(found)


def _structure(text: str) -> tuple[dict[int, tuple[int, str]], set[int]]:
    """Each heading's level and title by its line, and the lines on which blocks start."""
    blocks = markdown.parse_from(text, read_frontmatter(text).body_start).blocks
    titles = {b.line: (b.level, b.plain[:100]) for b in blocks if b.level}
    return titles, {block.line for block in blocks}


def words(text: str) -> list[str]:
    """Word stems, or single characters in the scripts that have no spaces."""
    return list(map(_stem, _WORD.findall(text.lower())))


def terms(text: str) -> Iterator[str]:
    """Its words, and each pair of neighbours. A character by itself says too little."""
    units = words(text)
    yield from (unit for unit in units if len(unit) > 1 or unit.isascii())
    yield from map(" ".join, pairwise(units))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def relevance(candidates: Sequence[Passage], topic: str) -> dict[Passage, float]:
    """From 0, for no word in common. A passage also gains from its section and its headings."""
    wanted = set(terms(topic))
    by_section = defaultdict(list)
    for passage in candidates:
        by_section[passage.file, passage.headings].append(passage)
    sections = list(by_section.values())
    own = dict(zip(candidates, _bm25([[p.terms] for p in candidates], wanted), strict=True))
    bodies = _bm25([[p.terms for p in section] for section in sections], wanted)
    names = [[Counter(terms(" ".join([file, *headings[-2:]])))] for file, headings in by_section]
    scores = {}
    for section, body, name in zip(sections, bodies, _bm25(names, wanted), strict=True):
        weight = 0.5 if is_for_people(section[0].file) else 1
        scores.update({p: weight * (own[p] + 0.5 * body + 0.5 * name) for p in section})
    return scores


def _bm25(documents: Sequence[Sequence[Counter[str]]], wanted: set[str]) -> list[float]:
    """Scaled so that the best scores 1. A document is given as the term counts of its parts."""
    hits: list[Counter[str]] = []
    for parts in documents:
        hits.append(Counter())
        for part in parts:
            hits[-1].update({term: part[term] for term in wanted & part.keys()})
    lengths = [sum(part.total() for part in parts) for parts in documents]
    usual = sum(lengths) / max(len(lengths), 1) or 1
    spread = Counter(term for found in hits for term in found)
    rarity = {t: math.log(1 + (len(hits) - n + 0.5) / (n + 0.5)) for t, n in spread.items()}
    # fsum does not depend on the order of a set, which differs between runs.
    scores = [
        math.fsum(
            rarity[term] * n / (n + _K1 * (1 - _B + _B * length / usual))
            for term, n in found.items()
        )
        for found, length in zip(hits, lengths, strict=True)
    ]
    best = max(scores, default=0) or 1
    return [score / best for score in scores]
