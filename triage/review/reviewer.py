"""Run the gates on a scope: every free check, and if they all pass, the paid ones."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from gates.publicity_review.gate import leak_verdict
from gates.suite import Gates
from gates.verdict import TargetChange, Verdict
from gates.verify_diff.commands import CheckCommands
from gates.verify_diff.reproduce import reproduce
from gates.verify_diff.writer import Writer
from skillmend_core.errors import SkillmendError
from skillmend_core.forge.connect import open_forge
from skillmend_core.leaks.survey import Survey
from skillmend_core.run import Run
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.templates import brief, count, render
from triage.review.changed_files import MAX_DIFF_CHARACTERS, ChangedFiles
from triage.review.intent import Intent, find_intent
from triage.review.report import GateResult, Report
from triage.review.scope import Scope

WHOLE = "the change"
NO_MODEL = "No model was asked, so only the static checks ran. Choose one with --model."
NOT_RUN = "The repository's checks were not run, because the code may be a stranger's."


def review(run: Run, scope: Scope, ask: bool = True) -> Report:
    with open_review(run, scope, narrow=not ask) as opened:
        opened.check()
        if not ask and opened.report.files:
            opened.report.skipped.append(NO_MODEL)
        elif opened.report.finished and not opened.report.failures:
            opened.judge()
        return opened.report


@contextmanager
def open_review(run: Run, scope: Scope, *, narrow: bool = False) -> Iterator["ReviewRun"]:
    with ExitStack() as stack:
        contents = ChangedFiles(run.git, run.settings, scope, stack, narrow)
        yield ReviewRun(run, contents, Report(scope, len(contents.entries)))


@dataclass(frozen=True)
class ReviewRun:
    run: Run
    contents: ChangedFiles
    report: Report

    def check(self) -> None:
        if not self.report.files:
            return
        self._add(self._noting(WHOLE, self._leaks))
        for change in self.contents.target_changes:
            check = partial(self.gates.skill_review("person").check, change)
            self._add(self._noting(change.after.path, check))
        # Last, since a check may write where it runs.
        if self.run.settings.checks and not self.report.scope.trusted:
            self.report.skipped.append(NOT_RUN)
        elif self.run.settings.checks:
            self._add(self._noting(WHOLE, self._commands))

    def judge(self) -> None:
        intent = None
        with self.run.summary.noting("The linked issue"):
            intent = self.intent.text
        if intent is None:
            self.report.finished = False
            return
        self.report.asked = True
        others, jobs = self.contents.others, []
        for change in (change for change in self.contents.target_changes if change.files):
            shown = replace(change, intent=intent)
            for gate in (self._verify, self.gates.skill_review("person").judge):
                jobs.append(partial(self._noting, change.after.path, partial(gate, shown)))
        for part in others.parts:
            gate_on_part = partial(self.gates.reviewers.judge_files, replace(part, intent=intent))
            jobs.append(partial(self._noting, _names(list(part.files)), gate_on_part))
        if jobs:
            self.run.summary.progress(f"Asking {self.gates.asker.model.name}.")
        for result in run_in_threads(*jobs):
            self._add(result)
        if others.opaque:
            scanned = "binary, generated or secret, so only scanned"
            self._add(
                GateResult(_names(others.opaque), Verdict("publicity-review", "pass", scanned))
            )
        self.report.skipped += [
            f"No model read {name}: its diff is over {MAX_DIFF_CHARACTERS:,} characters."
            for name in others.too_large
        ]

    @cached_property
    def intent(self) -> Intent:
        forge = open_forge(self.run.git, self.run.settings)
        return find_intent(forge, self.report.scope.description, self.gates.asker.mask)

    def _leaks(self) -> Verdict:
        survey = Survey()
        survey.add(self.run.scanner(), self.contents.added())
        if survey.unread and not survey.leaks:
            file, reason = min(survey.unread.items())
            raise SkillmendError(f"{file} was not scanned. {reason}")
        return leak_verdict(sorted(survey.leaks, key=lambda found: (found[0], found[1].start)))

    def _commands(self) -> Verdict:
        contents, scope = self.contents, self.report.scope
        after = contents.git.root if scope.in_checkout else contents.runnable(scope.head)
        before = cache(partial(contents.runnable, scope.base))
        return CheckCommands(self.run.settings.checks).verdict(before, after)

    def _verify(self, change: TargetChange) -> Verdict:
        """The author may have tuned the text, and no test is held out, so this is never a proof."""
        gate = self.gates.verify_diff
        if not change.before.text:
            return Verdict("verify-diff", "pass", "a new skill has no old text to compare with")
        problem = render(__package__, "problem", change=change)
        found = reproduce(Writer(gate.tester, change.before, problem), wanted=1)
        if not found.guide:
            return _prefixed("no failure of the old text was reproduced", gate.judge(change))
        guided = replace(gate, guide=found.guide[0])
        # Only an issue says what must get better. A guess from the diff cannot block.
        if self.intent.from_issue or not guided.guide_fails(change):
            verdict = guided.judge(change)
            return _prefixed("not a proof", verdict) if verdict.passed else verdict
        return _prefixed("a test fails on both texts", gate.judge(change))

    def _noting(self, subject: str, gate: Callable[[], Verdict]) -> GateResult | None:
        with self.run.summary.noting(subject):
            return GateResult(subject, gate())
        return None

    def _add(self, result: GateResult | None) -> None:
        if result:
            self.report.results.append(result)
        else:
            self.report.finished = False

    @cached_property
    def gates(self) -> Gates:
        return Gates.of(self.run, self.contents.targets, "review")


def _prefixed(words: str, verdict: Verdict) -> Verdict:
    return replace(verdict, summary=f"{words}; {verdict.summary}")


def _names(files: Sequence[str]) -> str:
    more = f" and {count(len(files) - 3, 'other file')}" if files[3:] else ""
    return brief(", ".join(files[:3]), 300) + more
