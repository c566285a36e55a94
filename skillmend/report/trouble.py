"""The signals in logs, with what a model has since decided about them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reflector.signals.corrections.features import TurnContext, features_of
from reflector.signals.corrections.weights import shipped_weights
from reflector.signals.judgments import Judgment
from reflector.signals.model import Kind, Log, Signal

_CANDIDATES = 40
# How surely a signal means that someone was let down.
_WEIGHT: dict[Kind, int] = {
    "blame": 8,
    "repetition": 5,
    "correction": 4,
    "turn": 4,
    "hook-loop": 4,
    "loop": 3,
    "subagent": 3,
    "denial": 2,
    "interrupt": 1,
}


class JudgedSignal(NamedTuple):
    log: Log
    signal: Signal
    judgment: Judgment

    @property
    def use_id(self) -> str:
        return self.signal.use.id if self.signal.use else ""

    @property
    def is_confirmed(self) -> bool:
        return bool(self.judgment.trouble)

    @property
    def kind(self) -> str:
        return "complaint" if self.signal.kind == "turn" else self.signal.kind

    @property
    def timestamp(self) -> float:
        return self.signal.time.timestamp() if self.signal.time else 0

    @property
    def is_telling(self) -> bool:
        """People stop an agent for many reasons. With no word of why, that shows no problem."""
        signal = self.signal
        refused = signal.denial is not None and signal.denial.by == "user"
        silent = signal.kind == "interrupt" or (
            refused and "\nUser refused: " not in signal.excerpt
        )
        return self.is_confirmed or not silent

    @property
    def weight(self) -> tuple[bool, int, float]:
        return self.is_confirmed, _WEIGHT[self.signal.kind], self.timestamp


def troubles_in(logs: Iterable[Log], judgments: Mapping[str, Judgment]) -> Iterator[JudgedSignal]:
    """A model's choice of the owner replaces the guess. It may find trouble in a plain turn too."""
    for log in logs:
        flagged = {signal.id for signal in log.signals}
        turns = (turn for turn in log.turns if turn.id in judgments and turn.id not in flagged)
        for signal in (*log.signals, *(turn for turn in turns if judgments[turn.id].trouble)):
            if (judgment := judgments.get(signal.id)) is None:
                yield JudgedSignal(log, signal, Judgment())
            else:
                uses = (use for use in (signal.use, *signal.loaded) if use)
                owner = next((use for use in uses if use.id == judgment.use), None)
                yield JudgedSignal(log, replace(signal, use=owner), judgment)


def kinds_of(troubles: Iterable[JudgedSignal]) -> list[tuple[str, int]]:
    return Counter(trouble.kind for trouble in troubles).most_common()


def sessions_of(troubles: Iterable[JudgedSignal]) -> int:
    return len({trouble.log.conversation for trouble in troubles})


def clearest(troubles: Sequence[JudgedSignal]) -> JudgedSignal:
    """The best example among the weightiest: words that surely complain, and are quickly read."""

    def clarity(trouble: JudgedSignal) -> tuple[bool, int, bool, float]:
        words = trouble.signal.excerpt.rpartition("\nUser: ")[2]
        score = shipped_weights().score(features_of(words, TurnContext())) if words.strip() else 0
        return *trouble.weight[:2], 20 <= len(words) <= 200, score

    return max(by_weight(troubles)[:_CANDIDATES], key=clarity)


def by_weight(troubles: Iterable[JudgedSignal]) -> list[JudgedSignal]:
    return sorted(troubles, key=lambda trouble: trouble.weight, reverse=True)
