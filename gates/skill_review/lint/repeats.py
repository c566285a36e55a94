"""Passages of prose that SKILL.md holds twice. Examples repeat their code for good reason."""

import re
from collections.abc import Iterator
from itertools import groupby

from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.size import tokens
from skillmend_core.targets.target import Target

_MIN_TOKENS = 25
_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})")
_MARKER = re.compile(r"\s*(?:[-*+>]|\d{1,9}[.)])\s+")
# Replacing is several times quicker than a pattern that looks behind.
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")


def repeated_passages(skill: Target) -> Iterator[Problem]:
    first: dict[str, int] = {}
    sentences = _sentences(skill)
    # Sentences that repeat in a row lie at the same distance from their originals.
    distances = [at - first.setdefault(text.lower(), at) for at, (_, text) in enumerate(sentences)]
    for distance, run in groupby(zip(distances, sentences, strict=True), key=lambda pair: pair[0]):
        if not distance:
            continue
        lines, texts = zip(*(sentence for _, sentence in run), strict=True)
        if tokens(passage := " ".join(texts)) >= _MIN_TOKENS:
            message = f"The passage {quoted(passage)} repeats an earlier one. Keep one."
            yield warning(skill.main_file, lines[0], "repeated-passage", message)


def _sentences(skill: Target) -> list[tuple[int, str]]:
    paragraphs = _paragraphs(skill)
    prose = "\t".join(" ".join(words) for _, words in paragraphs)
    for end in _SENTENCE_ENDS:
        prose = prose.replace(end, f"{end[0]}\n")
    return [
        (line, sentence)
        for (line, _), paragraph in zip(paragraphs, prose.split("\t"), strict=False)
        for sentence in paragraph.split("\n")
        if sentence
    ]


def _paragraphs(skill: Target) -> list[tuple[int, list[str]]]:
    """By lines, since a full parse of every skill would double the time of a run."""
    found: list[tuple[int, list[str]]] = []
    fence, open_ = "", False
    first = skill.text.count("\n", 0, skill.header.body_start) + 1
    for number, line in enumerate(skill.body.split("\n"), first):
        mark = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if mark:
            fence = mark[1] if not fence else "" if mark[1].startswith(fence) else fence
        if mark or fence or not line or line.lstrip()[:1] in "#|":
            open_ = False
            continue
        marker = _MARKER.match(line)
        if marker or not open_:
            found.append((number, []))
        found[-1][1].extend(line[marker.end() if marker else 0 :].split())
        open_ = True
    return found
