"""Run the gates on a target: every free check, and if they all pass, the paid ones."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from gates.publicity_review.gate import leak_verdict
from gates.skill_review.gate import GeneralReview, SkillReview
from gates.skill_review.reviewers import Reviewers
from gates.verdict import Change, TargetChange, Verdict
from gates.verify_diff.commands import Commands
from gates.verify_diff.gate import VerifyDiff
from gates.verify_diff.reproduce import reproduce
from gates.verify_diff.simulator import Simulator
from skillmend_core.errors import SkillmendError
from skillmend_core.forge.connect import open_forge
from skillmend_core.leaks import Scanner, documents
from skillmend_core.leaks.survey import Survey
from skillmend_core.models.asker import Asker, run_in_threads
from skillmend_core.settings import Settings
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git
from skillmend_core.templates import brief, count, render
from triage.review.changed_files import MAX_DIFF_CHARACTERS, ChangedFiles
from triage.review.intent import Intent, find_intent
from triage.review.masking import masked_change, masked_skill, masked_skill_change
from triage.review.report import Report, Result
from triage.review.scope import Scope

WHOLE = "the change"
NO_MODEL = "No model was asked, so only the static checks ran. Choose one with --model."
NOT_RUN = "The repository's checks were not run, because the code may be a stranger's."


@dataclass(frozen=True)
class Reviewer:
    git: Git
    settings: Settings
    scanner: Scanner
    # The user's model, then their second one if they have one.
    askers: Sequence[Asker]
    summary: Summary

    def review(self, target: Scope, ask: bool = True, *, narrow: bool = False) -> Report:
        with self.open(target, narrow=narrow) as examination:
            examination.check()
            if not ask and examination.report.files:
                examination.report.skipped.append(NO_MODEL)
            elif examination.report.finished and not examination.report.failures:
                examination.judge()
            return examination.report

    @contextmanager
    def open(self, target: Scope, *, narrow: bool = False) -> Iterator["ReviewRun"]:
        with ExitStack() as stack:
            contents = ChangedFiles(self.git, self.settings, target, stack, narrow)
            yield ReviewRun(self, contents, Report(target, len(contents.entries)))


@dataclass(frozen=True)
class ReviewRun:
    reviewer: Reviewer
    contents: ChangedFiles
    report: Report

    def check(self) -> None:
        if not self.report.files:
            return
        self._add(self._noting(WHOLE, self._leaks))
        for change in self.contents.skill_changes:
            self._add(self._noting(change.after.path, partial(self._skill_review.check, change)))
        # Last, since a check may write where it runs.
        if self._settings.checks and not self.report.target.trusted:
            self.report.skipped.append(NOT_RUN)
        elif self._settings.checks:
            self._add(self._noting(WHOLE, self._commands))

    def judge(self) -> None:
        others, jobs = self.contents.others, []
        for change in (change for change in self.contents.skill_changes if change.files):
            shown = masked_skill_change(change, self.intent.text)
            for gate in (self._verify, self._skill_review.judge):
                jobs.append(partial(self._noting, change.after.path, partial(gate, shown)))
        for part in others.parts:
            gate_on_part = partial(self._general, masked_change(part, self.intent.text))
            jobs.append(partial(self._noting, _names(list(part.files)), gate_on_part))
        if jobs:
            self.reviewer.summary.progress(f"Asking {self._asker.model.name}.")
        for result in run_in_threads(*jobs):
            self._add(result)
        if others.opaque:
            scanned = "binary, generated or secret, so only scanned"
            self._add(Result(_names(others.opaque), Verdict("publicity-review", "pass", scanned)))
        self.report.skipped += [
            f"No model read {name}: its diff is over {MAX_DIFF_CHARACTERS:,} characters."
            for name in others.too_large
        ]

    @cached_property
    def intent(self) -> Intent:
        forge = open_forge(self.reviewer.git, self._settings)
        return find_intent(forge, self.report.target.description)

    def _leaks(self) -> Verdict:
        target, survey = self.report.target, Survey()
        added = documents.between(self.reviewer.git, target.base, target.head)
        survey.add(self.reviewer.scanner, added)
        if survey.unread and not survey.leaks:
            file, reason = min(survey.unread.items())
            raise SkillmendError(f"{file} was not scanned. {reason}")
        return leak_verdict(sorted(survey.leaks, key=lambda found: (found[0], found[1].start)))

    def _commands(self) -> Verdict:
        contents, target = self.contents, self.report.target
        after = contents.git.root if target.in_checkout else contents.runnable(target.head)
        before = cache(partial(contents.runnable, target.base))
        return Commands(self._settings.checks).verdict(before, after)

    def _verify(self, change: TargetChange) -> Verdict:
        """The author saw no scenario and none is held out, so this is never a proof."""
        gate = VerifyDiff(self._stage, Commands(()))
        if not change.before.text:
            return Verdict("verify-diff", "pass", "a new skill has no old text to compare with")
        problem = render(__package__, "problem", change=change)
        found = reproduce(self._stage, self.reviewer.scanner, change.before, problem, 1, 1)
        if not found.failures:
            return _prefixed("no failure of the old text was reproduced", gate.judge(change))
        guided = replace(gate, guide=found.failures[0][0])
        # Only an issue says what must get better. A guess from the diff cannot block.
        if self.intent.from_issue or not guided.guide_fails(change):
            verdict = guided.judge(change)
            return _prefixed("not a proof", verdict) if verdict.passed else verdict
        return _prefixed("a scenario fails on both texts", gate.judge(change))

    def _general(self, change: Change) -> Verdict:
        return GeneralReview(self._panel).judge(change)

    def _noting(self, subject: str, gate: Callable[[], Verdict]) -> Result | None:
        with self.reviewer.summary.noting(subject):
            return Result(subject, gate())
        return None

    def _add(self, result: Result | None) -> None:
        if result:
            self.report.results.append(result)
        else:
            self.report.finished = False

    @property
    def _settings(self) -> Settings:
        return self.reviewer.settings

    @property
    def _asker(self) -> Asker:
        return self.reviewer.askers[0]

    @cached_property
    def _stage(self) -> Simulator:
        return Simulator(self._asker, [masked_skill(skill) for skill in self.contents.skills])

    @property
    def _panel(self) -> Reviewers:
        return Reviewers([self._asker, self.reviewer.askers[-1]], self._settings.review)

    @property
    def _skill_review(self) -> SkillReview:
        return SkillReview(self._panel, self._stage, self._settings.size, author="person")


def _prefixed(words: str, verdict: Verdict) -> Verdict:
    return replace(verdict, summary=f"{words}; {verdict.summary}")


def _names(files: Sequence[str]) -> str:
    more = f" and {count(len(files) - 3, 'other file')}" if files[3:] else ""
    return brief(", ".join(files[:3]), 300) + more
