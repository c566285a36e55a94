"""The gate: the guiding test must pass, and no kept test may regress."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from gates.verdict import TargetChange, Verdict, quotes
from gates.verify_diff.commands import CheckCommands
from gates.verify_diff.comparison import regression
from gates.verify_diff.evals import Eval, kept_evals, own_evals
from gates.verify_diff.tester import PlannedRun, Test, Tester
from gates.verify_diff.writer import Scenarios
from skillmend_core.errors import SkillmendError
from skillmend_core.models import Question
from skillmend_core.sandbox import BrokenSandbox, NoSandbox
from skillmend_core.sandbox.probe import open_sandbox
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.targets.excerpt import choose_excerpt, closeness
from skillmend_core.templates import count, render


@dataclass(frozen=True)
class VerifyDiff:
    tester: Tester
    commands: CheckCommands
    guide: Test | None = None
    # Tests that are kept outside the repository.
    more_evals: Sequence[Eval] = ()
    # The identities of the tests whose fix this change replaces.
    replaces: Collection[str] = ()
    # How many of the kept tests are run.
    replays: int = 3

    def check(self, change: TargetChange) -> Verdict:
        return self.commands.verdict(lambda: change.before.root, change.after.root)

    def guide_fails(self, change: TargetChange) -> list[str]:
        """The objection, if it does."""
        if not self.guide:
            return []
        [outcome] = self.tester.run([PlannedRun(self.guide, change.after)])
        objection = render(__package__, "failed", test=self.guide, outcome=outcome)
        return [] if outcome.passed else [objection]

    def judge(self, change: TargetChange) -> Verdict:
        tests, skipped = self._kept(change)
        tests += [("The new description", test) for test in self._trigger_scenarios(change)]
        failed, *regressed = run_in_threads(
            partial(self.guide_fails, change),
            *(partial(self._regresses, name, test, change) for name, test in tests),
        )
        if objections := (*failed, *(each for found in regressed for each in found)):
            summary = "the guiding test still fails" if failed else "another test regressed"
            return Verdict("verify-diff", "revise", summary, objections)
        parts = ["the guiding test passes"] if self.guide else []
        parts += [f"no regression in {count(len(tests), 'other test')}"] if tests else []
        parts = parts or ["nothing to run"]
        parts += [f"{count(len(skipped), 'test')} skipped"] if skipped else []
        return Verdict("verify-diff", "pass", ", ".join(parts), notes=skipped)

    def _regresses(self, name: str, test: Test, change: TargetChange) -> list[str]:
        found = regression(self.tester, test, change.before, change.after)
        return [render(__package__, "regressed", name=name, test=test)] * (found == "confirmed")

    def _kept(self, change: TargetChange) -> tuple[list[tuple[str, Test]], tuple[str, ...]]:
        """One test of each of the nearest fixes, and a note on each that cannot be run."""
        tests, skipped = [], []
        for entry in self._evals(change):
            if obstacle := self.tester.obstacle(entry.tests):
                if entry.tests:
                    _refuse_broken_sandbox(entry)
                skipped.append(f"{entry.name} was skipped. {obstacle}")
            else:
                tests.append((entry.name, entry.tests[0]))
        return tests[: self.replays], tuple(skipped)

    def _evals(self, change: TargetChange) -> list[Eval]:
        """From the old tree, nearest first, so that deleting a test is no way around it."""
        remaining = kept_evals(change.after)
        evals = [
            entry
            for entry in (*kept_evals(change.before), *self.more_evals, *own_evals(change.before))
            if entry.identity not in self.replaces
            and (entry in (*remaining, *self.more_evals) or not _was_reverted(entry, change))
        ]
        changed = change.lines("+-")
        return sorted(evals, key=lambda entry: -closeness(changed, entry.model_dump_json()))

    def _trigger_scenarios(self, change: TargetChange) -> list[Test]:
        description = change.after.description
        if change.before.description in ("", description):
            return []
        text = render(__package__, "trigger", description=description)
        question = Question("scenario", choose_excerpt(change.before, description).show(), text)
        written = self.tester.asker.ask(question, Scenarios).scenarios
        return [s.model_copy(update={"kind": "trigger"}) for s in written[:1] if s.criteria]


def _refuse_broken_sandbox(entry: Eval) -> None:
    """Having no sandbox is stated in the verdict, but a fault in one must not let an edit pass."""
    try:
        open_sandbox()
    except BrokenSandbox as error:
        raise SkillmendError(f"{entry.name} could not be run. {error}") from error
    except NoSandbox:
        return


def _was_reverted(entry: Eval, change: TargetChange) -> bool:
    wording = entry.skillmend.wording if entry.skillmend else []
    return not all(quotes(text, *change.after.texts.values()) for text in wording)
