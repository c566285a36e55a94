"""The three gates, wired once for fixes, trims and reviews."""

from collections.abc import Sequence
from dataclasses import dataclass

from gates.publicity_review.gate import PublicityReview
from gates.skill_review.gate import Author, SkillReview
from gates.skill_review.reviewers import Reviewers
from gates.verdict import Gate, TargetChange
from gates.verify_diff.commands import CheckCommands
from gates.verify_diff.gate import VerifyDiff
from gates.verify_diff.tester import Tester
from skillmend_core.leaks import Scanner
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Tally
from skillmend_core.run import Run
from skillmend_core.settings import Settings
from skillmend_core.targets.target import Target


@dataclass(frozen=True)
class Gates:
    askers: Sequence[Asker]
    settings: Settings
    scanner: Scanner
    # The repository's targets, among which an agent chooses which to load.
    neighbours: Sequence[Target] = ()

    @classmethod
    def of(cls, run: Run, neighbours: Sequence[Target], topic: str, attempt: int = 0) -> "Gates":
        """For one change. Its models share a tally of calls and tokens."""
        tally = Tally()
        askers = [asker.about(topic, attempt, tally) for asker in run.askers]
        return cls(askers, run.settings, run.scanner(), neighbours)

    @property
    def asker(self) -> Asker:
        return self.askers[0]

    @property
    def tester(self) -> Tester:
        return Tester(self.asker, self.neighbours)

    @property
    def reviewers(self) -> Reviewers:
        return Reviewers([self.asker, self.askers[-1]], self.settings.review, self.neighbours)

    @property
    def verify_diff(self) -> VerifyDiff:
        return VerifyDiff(self.tester, CheckCommands(self.settings.checks))

    def skill_review(self, author: Author = "model") -> SkillReview:
        return SkillReview(
            self.reviewers, self.tester, self.settings.size, author, self.settings.lint
        )

    @property
    def publicity_review(self) -> PublicityReview:
        return PublicityReview(self.scanner, self.asker)

    def in_order(
        self, verify_diff: Gate[TargetChange] | None = None, author: Author = "model"
    ) -> list[Gate[TargetChange]]:
        return [verify_diff or self.verify_diff, self.skill_review(author), self.publicity_review]
