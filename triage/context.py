"""What every part of a night has to hand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from gates.publicity_review.gate import PublicityReview
from gates.skill_review.gate import SkillReview
from gates.skill_review.reviewers import Reviewers
from gates.verdict import Gate, TargetChange
from gates.verify_diff.commands import Commands
from gates.verify_diff.gate import VerifyDiff
from gates.verify_diff.simulator import Simulator
from skillmend_core.issues.backlog import Backlog
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.models.asker import Asker, Tally
from skillmend_core.project import Project
from skillmend_core.summary import Summary
from skillmend_core.targets.excerpt import all_text
from skillmend_core.targets.target import Target


@dataclass(frozen=True)
class Desk:
    project: Project
    # The user's model, then their second one if they have one.
    askers: Sequence[Asker]
    summary: Summary
    backlog: Backlog = field(default_factory=Backlog)
    today: date = field(default_factory=date.today)

    def crew(self, topic: str, attempt: int = 0) -> "Crew":
        tally = Tally()
        return Crew(self.project, [asker.about(topic, attempt, tally) for asker in self.askers])

    def crew_for(self, case: TrackedFinding) -> "Crew":
        return self.crew(f"finding {case.ref}", case.attempt_number)

    def known(self, path: str) -> str:
        """The skill's published text, which may be repeated."""
        return all_text(Target(self.project.root, path)) if path else ""


@dataclass(frozen=True)
class Crew:
    """The models at work on one change. They share a tally."""

    project: Project
    askers: Sequence[Asker]

    @property
    def asker(self) -> Asker:
        return self.askers[0]

    @property
    def simulator(self) -> Simulator:
        return Simulator(self.asker, self.project.skills)

    @property
    def panel(self) -> Reviewers:
        return Reviewers([self.askers[0], self.askers[-1]], self.project.settings.review)

    @property
    def verify_diff(self) -> VerifyDiff:
        return VerifyDiff(self.simulator, Commands(self.project.settings.checks))

    @property
    def skill_review(self) -> SkillReview:
        return SkillReview(self.panel, self.simulator, self.project.settings.size)

    @property
    def publicity_review(self) -> PublicityReview:
        return PublicityReview(self.project.publisher.scanner, self.asker)

    def gates(self, verify_diff: VerifyDiff) -> list[Gate[TargetChange]]:
        return [verify_diff, self.skill_review, self.publicity_review]
