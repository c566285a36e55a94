"""What a review found."""

from dataclasses import dataclass, field
from typing import Literal

from gates.verdict import Verdict
from triage.review.scope import Scope


@dataclass(frozen=True)
class GateResult:
    # A skill's folder, or words for the files that were judged.
    subject: str
    verdict: Verdict


@dataclass
class Report:
    scope: Scope
    files: int
    results: list[GateResult] = field(default_factory=list)
    # What was left out on purpose, and why. It makes a review partial.
    skipped: list[str] = field(default_factory=list)
    # False while something could not be checked, or waits for an answer.
    finished: bool = True
    # Whether it may hold a model's words.
    asked: bool = False
    # What `--fix` changed, or why it changed nothing.
    fixed: list[str] = field(default_factory=list)
    fix_note: str = ""

    @property
    def failures(self) -> list[GateResult]:
        return [result for result in self.results if not result.verdict.passed]

    def objections(self, *, each_once: bool) -> list[str]:
        return [
            f"{result.subject}: {text}"
            for result in self.failures
            for text in result.verdict.objections
            if not (each_once and text in result.verdict.repeats)
        ]

    @property
    def verdict(self) -> Literal["pass", "fail", "partial"] | None:
        if self.failures:
            return "fail"
        if not self.finished:
            return None
        return "partial" if self.skipped else "pass"
