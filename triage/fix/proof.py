"""The evidence for a model's fix: show the problem before the edit, and test the edit after."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from gates.suite import Gates
from gates.verdict import TargetChange
from gates.verify_diff.comparison import Pair, compare
from gates.verify_diff.evals import Eval
from gates.verify_diff.gate import VerifyDiff
from gates.verify_diff.replay import KnownReplay, is_changed
from gates.verify_diff.reproduce import Reproduction, reproduce, write_held_out
from gates.verify_diff.task import Outcome, Task
from gates.verify_diff.tester import PlannedRun, Test
from gates.verify_diff.tried import TriedTest, save_tried, tried_file
from gates.verify_diff.writer import Writer
from skillmend_core.issues.backlog import load_backlog
from skillmend_core.issues.markers import Evidence
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.project import Project
from skillmend_core.publisher import masked
from skillmend_core.system.git import Git
from skillmend_core.targets.edit import Edit
from skillmend_core.targets.excerpt import all_text
from skillmend_core.targets.target import Target
from skillmend_core.templates import count, render
from triage.fix.result import NoFix

_NO_TASK = "No task in a sandbox could show this problem."
_BY_HAND = (
    "If the trouble goes on, edit the text by hand as the finding suggests. That is untested."
)


@dataclass(frozen=True)
class Proof:
    gates: Gates
    tracked: TrackedFinding
    writer: Writer
    found: Reproduction
    # Where the tests that were run are noted.
    log: Path

    @classmethod
    def begin(
        cls, gates: Gates, tracked: TrackedFinding, target: Target, problem: str, git: Git
    ) -> "Proof":
        """Raises NoFix if nothing shows the problem, and nothing else earns an edit."""
        logs = tracked.logs.values()
        model, client = _usual(log.model for log in logs), _usual(log.client for log in logs)
        writer = Writer(replace(gates.tester, model=model, client=client), target, problem)
        found = Reproduction() if tracked.is_request else reproduce(writer)
        proof = cls(
            gates, tracked, writer, found, tried_file(git, tracked.uid, tracked.attempt_number)
        )
        proof._note()
        if not found.guide:
            proof._why_unproven()
        elif not (gates.settings.allow_unproven or isinstance(found.guide[0], Task | KnownReplay)):
            why = writer.tester.no_tasks or _NO_TASK
            raise NoFix(
                Status.UNREPRODUCED,
                f"It can only be simulated, and allow_unproven is off. {why} {_BY_HAND}",
            )
        return proof

    def verify_diff(self, project: Project, path: str) -> VerifyDiff:
        """The gate, with this finding's guiding test."""
        return replace(
            self.gates.verify_diff,
            tester=self.writer.tester,
            guide=self.found.guide[0] if self.found.guide else None,
            more_evals=_evals_on_issues(project, path) if project.issues_more_private else [],
            replaces=kept_identities(self.tracked),
        )

    def held_out(self) -> list[Test]:
        """The editor never sees these, and their writer never sees the edit."""
        return write_held_out(self.writer, self.found)

    def finish(
        self, change: TargetChange, edits: Sequence[Edit], held_out: Sequence[Test]
    ) -> tuple[Evidence, dict[str, JsonValue] | None]:
        """The evidence and the tests to keep. Raises NoFix if the edit fails its proof."""
        if not self.found.guide:
            evidence = Evidence(
                kind="reviewed",
                detail=self._why_unproven(),
                reproduced=False if self.found.tasks else None,
                remedy="" if self.tracked.is_request else self.writer.tester.no_tasks,
            )
            return evidence, None
        guide, failure = self.found.guide
        if isinstance(guide, KnownReplay):
            evidence, tests = self._replayed(guide, failure, change)
        else:
            evidence, tests = self._compared(held_out, change, edits)
        kept = Eval.of(tests, change.before, self.tracked.ref, self.tracked.uid, edits)
        return evidence, kept.model_dump(mode="json", exclude_unset=True)

    def _replayed(
        self, replay: KnownReplay, failure: Outcome, change: TargetChange
    ) -> tuple[Evidence, list[Test]]:
        tester, before, after = self.writer.tester, change.before, change.after
        old, new = (replay.commands_in(text, tester.asker) for text in (before, after))
        if not is_changed(old, new, before, after):
            raise NoFix(
                Status.FAILED,
                f"The edit changed none of the commands, so it was dropped. {_BY_HAND}",
            )
        [outcome] = tester.run([PlannedRun(replay, after)])
        if not outcome.passed:
            raise NoFix(
                Status.FAILED, f"The commands still fail, so the edit was dropped. {_BY_HAND}"
            )
        evidence = Evidence(
            kind="replayed",
            detail=f"A run of the {after.noun}'s own commands, as written and with no agent,",
            before=self._publishable(failure),
            after=self._publishable(outcome),
            reproduced=True,
        )
        return evidence, [replay.knowing(after, new)]

    def _compared(
        self, held_out: Sequence[Test], change: TargetChange, edits: Sequence[Edit]
    ) -> tuple[Evidence, list[Test]]:
        tester, is_real = self.writer.tester, isinstance(held_out[0], Task)
        score = compare(tester, held_out, change.before, change.after)
        self._note(score.pairs)
        if not score.won:
            noun = "held-out task" if is_real else "held-out scenario"
            reason = render(__package__, "no_proof", score=score, noun=noun, edits=edits)
            raise NoFix(Status.FAILED, reason)
        shown = min(score.wins, key=lambda pair: pair.old.recovered)
        counts = Evidence(kind="simulated", old=score.old, new=score.new, plays=len(score.pairs))
        details: dict[str, object] = {"remedy": tester.no_tasks or _NO_TASK}
        if is_real and tester.agent:
            details = {
                "kind": "proven",
                "detail": _what_differed(score.wins),
                "agent": tester.agent.name,
                "model": shown.new.model,
                "before": self._publishable(shown.old),
                "after": self._publishable(shown.new),
                "reproduced": True,
            }
        return counts.model_copy(update=details), [pair.test for pair in score.wins]

    def _note(self, pairs: Sequence[Pair] = ()) -> None:
        screened = [TriedTest.of(test, outcome) for test, outcome in self.found.runs]
        save_tried(self.log, screened + [TriedTest.of(p.test, p.old, p.new) for p in pairs])

    def _publishable(self, outcome: Outcome) -> str:
        return masked(self.gates.scanner, outcome.summary, all_text(self.writer.target))

    def _why_unproven(self) -> str:
        """The reason to edit although no test failed. Raises NoFix if there is none."""
        tracked, tried = self.tracked, self.found.tried
        if tracked.is_request:
            return "A maintainer asked for this change in review."
        untestable = not tried and self.found.why_no_task != "no harm"
        if tasks := self.found.tasks:
            result = f"An agent got the outcome right with the old text in {count(tasks, 'task')}"
        elif tried:
            result = "The old text passed in simulation"
        elif untestable:
            result = "No task or scenario could show the problem"
        else:
            result = "A model found no way in which this makes the outcome worse"
        if not self.gates.settings.allow_unproven:
            raise NoFix(Status.UNREPRODUCED, f"{result}, and allow_unproven is off. {_BY_HAND}")
        if (logs := len(tracked.logs)) > 1:
            return f"{result}, but the trouble is in {logs} logs."
        if tracked.requests:
            return f"{result}, but a maintainer asked."
        if untestable:
            return f"{result}."
        raise NoFix(Status.UNREPRODUCED, f"{result}, and the trouble has not recurred in logs.")


def kept_identities(tracked: TrackedFinding) -> set[str]:
    """Those of the tests that the finding's fixes have brought."""
    stored = (attempt.fix.scenario for attempt in tracked.attempts if attempt.fix)
    return {Eval.model_validate(each).identity for each in stored if each}


def _what_differed(wins: Sequence[Pair]) -> str:
    """Said only where it is less than a better result."""
    if not (recovered := sum(pair.old.recovered for pair in wins)):
        return ""
    if recovered == len(wins):
        return (
            "In each task that only the new text passed, the edit just saves a failed call. With "
            "the old text the agent recovered from it, and the result was right too."
        )
    return (
        f"In {recovered} of the {len(wins)} tasks that differed, the edit only saves a failed "
        "call, from which the agent recovered."
    )


def _usual(names: Iterable[str]) -> str:
    counts = Counter(filter(None, names))
    return max(sorted(counts), key=counts.__getitem__, default="")


def _evals_on_issues(project: Project, path: str) -> list[Eval]:
    """Tests that were too private to commit."""
    findings = load_backlog(project.trust, project.targets, closed_too=True).findings
    fixes = (each.merged.fix for each in findings if each.merged and each.merged.skill == path)
    return [Eval.model_validate(fix.scenario) for fix in fixes if fix and fix.scenario]
