"""Prose that a target holds twice. Examples repeat their code for good reason."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress, count, groupby
from operator import sub

from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.markup import markdown
from skillmend_core.targets.sections import words
from skillmend_core.targets.target import Target
from skillmend_core.token_count import tokens

_MIN_TOKENS, _MIN_WORDS = 25, 3
# Replacing is several times quicker than a pattern that looks behind.
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")
_FILLER = "a an the to of in on for and is are be you your please always must should make sure"


def passages(target: Target) -> Iterator[Problem]:
    # Most files have none, and this way of finding that out is much the quicker.
    if not any(_runs(_sentences(markdown.rough_paragraphs(target.body)))):
        return
    blocks = [block for block in target.document(target.main_file).blocks if block.is_prose]
    lines = [block.line for block in blocks for _ in _sentences([block.plain])]
    for at, passage in _runs(_sentences(block.plain for block in blocks)):
        message = f"The passage {quoted(passage)} repeats an earlier one. Keep one."
        yield warning(target.main_file, lines[at], "repeated-passage", message)


def lines(target: Target) -> Iterator[Problem]:
    """Instructions are read in every session, so even a short sentence may be there only once."""
    seen, filler = set(), set(words(_FILLER))
    for file in target.texts:
        for block in target.document(file).blocks:
            for sentence in _sentences([block.plain] if block.is_prose else []):
                said = [word for word in words(sentence) if word not in filler]
                # A lead-in or a label belongs to its section.
                if len(said) < _MIN_WORDS or re.search(r"[:：]$", sentence):
                    continue
                if (key := tuple(said)) in seen:
                    message = f"{quoted(sentence)} repeats an earlier line. Keep one."
                    yield warning(file, block.line, "repeated-line", message)
                seen.add(key)


def _sentences(paragraphs: Iterable[str]) -> list[str]:
    prose = "\n".join(paragraphs)
    for end in _SENTENCE_ENDS:
        prose = prose.replace(end, f"{end[0]}\n")
    return list(filter(None, map(str.strip, prose.split("\n"))))


def _runs(sentences: list[str]) -> Iterator[tuple[int, str]]:
    """Each repeated passage, and where it starts."""
    first: dict[str, int] = {}
    originals = map(first.setdefault, map(str.lower, sentences), count())
    # Sentences that repeat in a row lie at the same distance from their originals.
    distances = list(map(sub, count(), originals))
    repeats = compress(count(), distances)
    for _, run in groupby(enumerate(repeats), lambda each: (each[1] - each[0], distances[each[1]])):
        places = [at for _, at in run]
        passage = " ".join(sentences[at] for at in places)
        # A drawn line or box is layout.
        if tokens(passage) >= _MIN_TOKENS and 2 * sum(map(str.isalnum, passage)) > len(passage):
            yield places[0], passage
