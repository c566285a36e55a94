"""The evidence for a model's fix: show the problem before the edit, and test the edit after."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import JsonValue

from gates.suite import Gates
from gates.verdict import TargetChange
from gates.verify_diff.comparison import contest
from gates.verify_diff.evals import Eval
from gates.verify_diff.gate import VerifyDiff
from gates.verify_diff.reproduce import Reproduction, reproduce
from skillmend_core.issues.backlog import load_backlog
from skillmend_core.issues.markers import Evidence
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.project import Project
from skillmend_core.targets.edit import Edit
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from triage.fix.result import NoFix


@dataclass(frozen=True)
class Proof:
    gates: Gates
    tracked: TrackedFinding
    found: Reproduction

    @classmethod
    def begin(cls, gates: Gates, tracked: TrackedFinding, target: Target, intent: str) -> "Proof":
        """Raises NoFix if nothing shows the problem, and nothing else earns an edit."""
        if tracked.is_request:
            proof = cls(gates, tracked, Reproduction())
        else:
            proof = cls(gates, tracked, reproduce(gates.simulator, gates.scanner, target, intent))
        if not proof.found.held_out:
            proof._why_unproven()
            gates.reviewers.qualify()
        return proof

    def verify_diff(self, project: Project, path: str) -> VerifyDiff:
        """The gate, with this finding's guiding scenario."""
        guide = self.found.guide[0] if self.found.guide else None
        more = _evals_on_issues(project, path) if project.issues_more_private else []
        return replace(
            self.gates.verify_diff, guide=guide, more_evals=more, replaces=self.tracked.ref
        )

    def finish(
        self, change: TargetChange, edits: Sequence[Edit]
    ) -> tuple[Evidence, dict[str, JsonValue] | None]:
        """The evidence and the test to keep. Raises NoFix if the edit fails its proof."""
        if not (held_out := self.found.held_out):
            return Evidence(kind="reviewed", detail=self._why_unproven()), None
        score = contest(self.gates.simulator, held_out, change.before, change.after)
        if not score.won:
            raise NoFix(Status.FAILED, render(__package__, "no_proof", score=score, edits=edits))
        wording = [edit.new for edit in edits if edit.new.strip()]
        kept = Eval.of(held_out, change.before, self.tracked.ref, wording)
        return (
            Evidence(kind="simulated", old=score.holder, new=score.challenger, plays=score.pairs),
            kept.model_dump(mode="json", exclude_unset=True),
        )

    def _why_unproven(self) -> str:
        """The reason to edit although no scenario failed. Raises NoFix if there is none."""
        tracked, passed = self.tracked, bool(self.found.passes)
        tried = "The present text passed every scenario" if passed else "It cannot be simulated"
        if tracked.is_request:
            return "A maintainer asked for this change in review."
        if not self.gates.settings.allow_unproven:
            raise NoFix(Status.UNREPRODUCED, f"{tried}, and allow_unproven is off.")
        if not passed:
            return "The problem cannot be simulated in one turn."
        if (logs := len(tracked.logs)) > 1:
            return f"The old text passed in simulation, but the trouble is in {logs} logs."
        if tracked.requests:
            return "The old text passed in simulation, but a maintainer asked."
        raise NoFix(Status.UNREPRODUCED, f"{tried}, and the trouble was seen once.")


def _evals_on_issues(project: Project, path: str) -> list[Eval]:
    """Scenarios that were too private to commit."""
    findings = load_backlog(project.trust, project.skills, closed_too=True).findings
    fixes = (each.merged.fix for each in findings if each.merged and each.merged.skill == path)
    return [Eval.model_validate(fix.scenario) for fix in fixes if fix and fix.scenario]
