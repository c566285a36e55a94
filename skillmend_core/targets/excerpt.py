"""The one place that chooses what a model is shown of a target."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from itertools import chain, groupby, zip_longest

from rapidfuzz.distance import Indel

from skillmend_core.errors import UsageError
from skillmend_core.targets.sections import Passage, byte_size, passages, relevance, terms
from skillmend_core.targets.target import Target
from skillmend_core.templates import fence

# Sizes are in bytes. The largest leaves room for the rest of a 64 KB question.
USUAL_SIZE, LARGEST_SIZE = 32_000, 54_000
# What one request for more may add, and one search in it.
_REQUEST_SIZE, _SEARCH_HITS = 16_000, 4
# Kept for the opening and closing lines.
_FRAME = 500
# Of the other targets, so many are searched, and so much is shown.
_RELATED_TARGETS, _RELATED_SIZE = 10, 4_000


@dataclass(frozen=True)
class Excerpt:
    """An outline of a target's files, and as many of its passages as fit, the likeliest first."""

    target: Target
    ranked: tuple[Passage, ...]
    size: int

    @cached_property
    def shown(self) -> frozenset[Passage]:
        if self._fits(self.ranked, self.size):
            return frozenset(self.ranked)
        room = self.size - _FRAME - byte_size(self._outline)
        return frozenset(_fitting(self.ranked, room))

    @property
    def is_whole(self) -> bool:
        return len(self.shown) == len(self.ranked)

    def show(self) -> str:
        """The text for a prompt."""
        target, texts = self.target, self._texts()
        parts = [f"Here is the {target.noun} `{target.name}`."]
        if not self.is_whole:
            parts.append(f"Only parts of it are shown. This is its outline:\n{self._outline}")
        for file, text in texts.items():
            parts += _blocks(file, text, self._by_file.get(file, []), self.shown)
        if others := [file for file in target.files if file not in texts]:
            parts.append(f"Its other files, not shown: {_listed(others, _FRAME // 2)}")
        return "\n\n".join(parts) + "\n"

    def covering(self, edited: Target) -> "Excerpt":
        """Also the passages that an edit changed, so that a reviewer sees both sides of it."""
        changed: list[Passage] = []
        for file, text in self.target.texts.items():
            if (new := edited.texts.get(file, "")) != text:
                touched = {
                    at
                    for step in Indel.opcodes(_pieces(file, text), _pieces(file, new))
                    if step.tag != "equal"
                    for at in range(step.src_start - 1, step.src_end + 1)
                }
                own = (passage for passage in self.ranked if passage.file == file)
                changed += [p for p in own if not touched.isdisjoint(_span(p))]
        return self._with_first(changed)

    def with_more(self, sections: Sequence[str], searches: Sequence[str]) -> "Excerpt":
        """Also what was asked for. Asking again for a long section gives its next part."""
        wanted = [self._section(name) for name in sections] + list(map(self._search, searches))
        unseen = ([p for p in found if p not in self.shown] for found in wanted)
        in_turn = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*unseen))))
        return self._with_first(list(_fitting(in_turn, _REQUEST_SIZE)), in_turn)

    def _with_first(self, first: Sequence[Passage], last: Iterable[Passage] = ()) -> "Excerpt":
        added = sum(_cost(passage) for passage in first if passage not in self.shown)
        if not added:
            return self
        kept = (passage for passage in self.ranked if passage in self.shown)
        ranked = tuple(dict.fromkeys([*first, *kept, *self.ranked, *last]))
        return replace(self, ranked=ranked, size=min(self.size + added, LARGEST_SIZE))

    def _section(self, name: str) -> list[Passage]:
        """By `file#heading`, by a file's name or by a heading."""
        file, _, title = (part.strip(" `#") for part in name.partition("#"))
        file = file.removeprefix("./")
        if file not in self.target.files:
            file, title = "", title or file
        elif all(passage.file != file for passage in self.ranked):
            text = self.target.read(file)
            return [] if "\0" in text else list(passages(file, text))
        title = title.rpartition(" > ")[2].replace("`", "").casefold()
        inside = [passage for passage in self.ranked if file in ("", passage.file)]
        exact = [p for p in inside if title in map(str.casefold, p.headings)]
        return exact or [p for p in inside if title in " ".join(p.headings).casefold()]

    def _search(self, words: str) -> list[Passage]:
        scores, phrase = relevance(self.ranked, words), words.casefold()
        exact = {passage for passage in self.ranked if phrase in passage.text.casefold()}
        hits = [p for p in self.ranked if p not in self.shown and (scores[p] or p in exact)]
        return sorted(hits, key=lambda p: (p not in exact, -scores[p]))[:_SEARCH_HITS]

    def _texts(self) -> Mapping[str, str]:
        """Its Markdown, and any script that was asked for."""
        asked = sorted(self._by_file.keys() - self.target.texts.keys())
        return self.target.texts | {file: self.target.read(file) for file in asked}

    @cached_property
    def _by_file(self) -> dict[str, list[Passage]]:
        files = defaultdict(list)
        for passage in sorted(self.ranked, key=lambda passage: passage.start):
            files[passage.file].append(passage)
        return dict(files)

    @staticmethod
    def _fits(everything: Sequence[Passage], size: int) -> bool:
        labels = sum(byte_size(file) + 40 for file in {passage.file for passage in everything})
        return sum(passage.size for passage in everything) + labels + _FRAME <= size

    @cached_property
    def _outline(self) -> str:
        """Files come before headings, and the deepest headings are the first to be left out."""
        lines: dict[tuple[str, ...], tuple[int, str]] = {}
        for file, text in self.target.texts.items():
            lines[file,] = 0, f"{file} ({byte_size(text) // 1000 + 1} KB)"
            for headings in (p.headings for p in passages(file, text) if p.headings):
                rank = len(headings) * 2 - 3 * (file == self.target.main_file) + 2
                lines[file, *headings] = rank, " " * len(headings) + headings[-1]
        room, kept = min(self.size, USUAL_SIZE) // 5, set()
        for key in sorted(lines, key=lambda key: lines[key][0]):
            if (room := room - byte_size(lines[key][1]) - 1) >= 0:
                kept.add(key)
        rest = [f"({len(lines) - len(kept):,} more headings or files)"] * (room < 0)
        return fence("\n".join([line for key, (_, line) in lines.items() if key in kept] + rest))


def choose_excerpt(target: Target, topic: str, size: int = USUAL_SIZE) -> Excerpt:
    """The topic is whatever is known of the problem: the finding, a command, an error."""
    everything = [p for file, text in target.texts.items() for p in passages(file, text)]
    scores = relevance(everything, topic)
    # The opening says what the target is for. Ties keep the order of the text, main file first.
    ranked = sorted(everything, key=lambda p: (p is not everything[0], -scores[p]))
    return Excerpt(target, tuple(ranked), min(size, LARGEST_SIZE))


def related_passages(target: Target, neighbours: Sequence[Target], topic: str) -> str:
    """What other targets say on the topic. Only instructions apply while those are in use."""
    texts = {}
    for other in neighbours if target.kind == "instructions" else ():
        # One that cannot be read is reported in its own turn.
        with suppress(OSError, UsageError):
            if other.kind != "instructions":
                texts[other.repo_path(other.main_file)] = other.body
    nearest = nlargest(_RELATED_TARGETS, texts, key=lambda file: closeness(topic, texts[file]))
    scores = relevance([p for file in nearest for p in passages(file, texts[file])], topic)
    ranked = sorted(filter(scores.get, scores), key=scores.__getitem__, reverse=True)
    return "\n\n".join(f"{_label(p)}\n{fence(p.text)}" for p in _fitting(ranked, _RELATED_SIZE))


def _fitting(wanted: Iterable[Passage], room: int) -> Iterator[Passage]:
    for passage in wanted:
        if (cost := _cost(passage)) <= room:
            room -= cost
            yield passage


def _cost(passage: Passage) -> int:
    """With the label and the fence that it gets when its neighbours are not shown."""
    return passage.size + byte_size(_label(passage)) + 30


def _label(passage: Passage) -> str:
    under = f", under “{' > '.join(passage.headings[-2:])}”" if passage.headings else ""
    return f"Part of `{passage.file}`{under}:"


def _span(passage: Passage) -> range:
    return range(passage.start, passage.start + len(passage.pieces))


def _pieces(file: str, text: str) -> list[str]:
    return [piece for passage in passages(file, text) for piece in passage.pieces]


def _blocks(file: str, text: str, own: list[Passage], shown: frozenset[Passage]) -> Iterator[str]:
    """Each run of shown passages as it is in the file."""
    language = "markdown" if file.lower().endswith(".md") else ""
    if shown.issuperset(own):
        yield f"File `{file}`:\n{fence(text, language)}"
        return
    for is_shown, group in groupby(own, shown.__contains__):
        if is_shown:
            run = list(group)
            yield f"{_label(run[0])}\n{fence(''.join(p.text for p in run), language)}"


def _listed(names: Sequence[str], room: int) -> str:
    kept = [name for name in names if (room := room - byte_size(name) - 2) >= 0]
    return ", ".join(kept + [f"{len(names) - len(kept):,} more"] * (room < 0))


def all_text(target: Target) -> str:
    return "\n".join([target.path, *target.texts, *target.texts.values()])


def closeness(topic: str, text: str) -> float:
    """The share of the topic's terms that the text has."""
    wanted = set(terms(topic))
    return len(wanted.intersection(terms(text))) / max(len(wanted), 1)
