"""What a gate is given, and what it returns. "Could not check" is an exception, not a verdict."""

from dataclasses import dataclass
from difflib import unified_diff
from functools import cached_property
from typing import Literal, Protocol, TypeVar

from skillmend_core.targets.target import Target

GateName = Literal["verify-diff", "skill-review", "publicity-review"]


@dataclass(frozen=True)
class Change:
    """Some files' texts before and after. A file that does not exist is empty."""

    files: dict[str, tuple[str, str]]
    # What it is meant to do. Untrusted text.
    intent: str

    @cached_property
    def diff(self) -> str:
        return "\n".join(line for lines in self._diffs for line in lines)

    def lines(self, signs: str) -> str:
        """The lines that were added (`+`), removed (`-`) or both."""
        body = (line for lines in self._diffs for line in lines[2:])
        return "\n".join(line[1:] for line in body if line[0] in signs)

    @cached_property
    def _diffs(self) -> list[list[str]]:
        """Each starts with two lines that name its file."""
        return [
            list(unified_diff(old.split("\n"), new.split("\n"), f"a/{n}", f"b/{n}", lineterm=""))
            for n, (old, new) in self.files.items()
        ]


@dataclass(frozen=True)
class TargetChange(Change):
    """One skill in two checkouts. File names are relative to its folder."""

    before: Target
    after: Target

    @classmethod
    def between(cls, before: Target, after: Target, intent: str) -> "TargetChange":
        pairs = {
            name: (before.texts.get(name, ""), after.texts.get(name, ""))
            for name in {**before.texts, **after.texts}
        }
        changed = {name: (old, new) for name, (old, new) in pairs.items() if old != new}
        return cls(changed, intent, before, after)


@dataclass(frozen=True)
class Verdict:
    gate: GateName
    result: Literal["pass", "revise", "fatal"]
    # One short line for the pull request, written by code, with no model's or user's words.
    summary: str
    # These may hold a model's words. Objections block, warnings go to the top, notes go last.
    objections: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # The objections that say again, in the other reviewer's words, what one of the rest says.
    repeats: tuple[str, ...] = ()

    @property
    def shown_objections(self) -> list[str]:
        return [text for text in self.objections if text not in self.repeats]

    @property
    def passed(self) -> bool:
        return self.result == "pass"


C_contra = TypeVar("C_contra", bound=Change, contravariant=True)


class Gate(Protocol[C_contra]):
    def check(self, change: C_contra) -> Verdict:
        """The free half: no model."""

    def judge(self, change: C_contra) -> Verdict:
        """The paid half, for a change that passed every gate's `check`."""


def quotes(quote: str, *texts: str) -> bool:
    """Whether code can find a model's quotation, white space aside."""
    quote = " ".join(quote.split())
    return len(quote) > 2 and any(quote in " ".join(text.split()) for text in texts)
