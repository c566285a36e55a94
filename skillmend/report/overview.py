"""Logs, added up: the problems that recur, and each target's and each project's trouble."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from reflector.fixes.counts import Rate
from reflector.fixes.snapshot import MergedFix
from reflector.logs.events import Use
from reflector.signals.judgments import Judgment
from reflector.signals.model import Log
from reflector.signals.recurring import (
    FEWEST_SESSIONS,
    Occurrence,
    Recurring,
    find_recurring,
    oldest_first,
)
from skillmend.report.fixes import FixResult, fix_results
from skillmend.report.targets import UsedTarget, group_uses
from skillmend.report.trouble import JudgedSignal, by_weight, sessions_of, troubles_in
from skillmend_core.errors import UsageError

# Signals that no model has read may be about different things, so they count for less.
_GUESSED = 0.5
# So does a failure that no instruction can prevent.
_MACHINE = 0.75


@dataclass(eq=False)
class TargetSummary:
    target: UsedTarget
    troubles: list[JudgedSignal] = field(default_factory=list)
    # The ids of the uses with a signal, or with a failure that recurs.
    troubled: set[str] = field(default_factory=set)
    failures: int = 0

    @property
    def rate(self) -> Rate:
        return Rate(len(self.target.uses), len(self.troubled))


@dataclass(frozen=True)
class RecurringProblem:
    """Seen in several sessions: either one call that fails, or signals in one target's job."""

    target: UsedTarget | None
    recurring: Recurring | None = None
    # The weightiest first.
    troubles: Sequence[JudgedSignal] = ()
    # From the model that confirmed the signals.
    title: str = ""

    @property
    def sessions(self) -> int:
        return self.recurring.sessions if self.recurring else sessions_of(self.troubles)

    @property
    def times(self) -> int:
        return len(self.recurring.occurrences if self.recurring else self.troubles)

    @property
    def confirmed(self) -> int:
        return sum(trouble.is_confirmed for trouble in self.troubles)

    @property
    def evidence(self) -> tuple[float, bool, bool, int]:
        weight = 1 if self.recurring or self.title else _GUESSED
        if self.recurring and self.recurring.is_about_the_machine:
            weight = _MACHINE
        has_remedy = bool(self.recurring and self.recurring.example.failure.worked)
        return self.sessions * weight, has_remedy, self.target is not None, self.times


@dataclass(frozen=True)
class Overview:
    logs: list[Log]
    # By a log's working folder.
    projects: Mapping[str, str]
    # Those with trouble in the most uses come first.
    targets: list[TargetSummary]
    # Also the signals that a model found to be no trouble.
    signals: list[JudgedSignal]
    recurring: list[Recurring]
    fixes: list[FixResult]

    @property
    def uses(self) -> int:
        return sum(len(summary.target.uses) for summary in self.targets)

    @property
    def skipped_lines(self) -> int:
        return sum(log.skipped_lines for log in self.logs)

    def target_of(self, use: Use | None) -> UsedTarget | None:
        return self._by_use.get(use.id) if use else None

    @cached_property
    def _by_use(self) -> dict[str, UsedTarget]:
        return {use: each.target for each in self.targets for use in each.target.uses}

    @cached_property
    def problems(self) -> list[RecurringProblem]:
        """Those with the most evidence come first."""
        found = self._failures()
        for summary in self.targets:
            by_title: defaultdict[str, list[JudgedSignal]] = defaultdict(list)
            for trouble in by_weight(each for each in summary.troubles if each.is_telling):
                by_title[trouble.judgment.problem].append(trouble)
            found += (
                RecurringProblem(summary.target, None, own, title)
                for title, own in by_title.items()
            )
        recur = (problem for problem in found if problem.sessions >= FEWEST_SESSIONS)
        return sorted(recur, key=lambda problem: problem.evidence, reverse=True)

    def _failures(self) -> list[RecurringProblem]:
        """A target's failure is one problem, in however many projects it occurs."""
        by_target: defaultdict[tuple[UsedTarget | None, str], dict[str, Occurrence]]
        by_target = defaultdict(dict)
        for log in self.logs:
            for failure in log.failures:
                key = self.target_of(failure.use), failure.signature
                by_target[key][failure.id] = Occurrence(log, failure)
        found: dict[object, RecurringProblem] = {}
        for each in self.recurring:
            if target := self.target_of(each.use):
                own = by_target[target, each.signature]
                own |= {occurrence.failure.id: occurrence for occurrence in each.occurrences}
                everywhere = replace(each, occurrences=oldest_first(own.values()))
                found[target, each.signature] = RecurringProblem(target, everywhere)
            else:
                found[each.project, each.signature] = RecurringProblem(None, each)
        return list(found.values())

    def projects_of(self, recurring: Recurring) -> list[str]:
        return sorted({self.projects[each.log.cwd] for each in recurring.occurrences})

    def targets_of(self, recurring: Recurring) -> list[UsedTarget]:
        """Those in whose jobs it occurred."""
        targets = (self.target_of(each.failure.use) for each in recurring.occurrences)
        return list(dict.fromkeys(filter(None, targets)))

    @cached_property
    def unowned(self) -> list[tuple[str, list[JudgedSignal]]]:
        """The trouble that belongs to no target, for each project. The most sessions first."""
        by_project: defaultdict[str, list[JudgedSignal]] = defaultdict(list)
        for trouble in by_weight(_real(self.signals)):
            if not trouble.signal.use:
                by_project[self.projects[trouble.log.cwd]].append(trouble)
        return sorted(by_project.items(), key=lambda each: (-sessions_of(each[1]), -len(each[1])))


def survey(
    logs: Sequence[Log],
    projects: Mapping[str, str],
    judgments: Mapping[str, Judgment],
    fixes: Sequence[MergedFix],
    only: str | None = None,
) -> Overview:
    """With `only`, all but the targets of that name is left out."""
    targets, signals = group_uses(logs, projects), list(troubles_in(logs, judgments))
    recurring = find_recurring(logs, projects)
    if only is not None:
        targets = _called(only, targets)
        uses = {use for target in targets for use in target.uses}
        signals = [trouble for trouble in signals if trouble.use_id in uses]
        recurring = [each for each in recurring if each.use and each.use.id in uses]
    summaries = _summaries(targets, _real(signals), recurring)
    results = fix_results(fixes, targets, _real(signals))
    read = [log for log in logs if log.client]
    return Overview(read, projects, summaries, signals, recurring, results)


def _real(signals: Iterable[JudgedSignal]) -> list[JudgedSignal]:
    return [trouble for trouble in signals if trouble.judgment.trouble is not False]


def _called(name: str, targets: Sequence[UsedTarget]) -> list[UsedTarget]:
    if found := [target for target in targets if target.is_called(name)]:
        return found
    raise UsageError(
        f"No skill, command or agent called {name} was used in these logs. "
        "Leave out --skill to see those that were."
    )


def _summaries(
    targets: Sequence[UsedTarget], troubles: Sequence[JudgedSignal], recurring: Sequence[Recurring]
) -> list[TargetSummary]:
    summaries = [TargetSummary(target) for target in targets]
    by_use = {use: summary for summary in summaries for use in summary.target.uses}
    for trouble in troubles:
        if summary := by_use.get(trouble.use_id):
            summary.troubles.append(trouble)
            summary.troubled.add(trouble.use_id)
    for each in recurring:
        if each.use and (summary := by_use.get(each.use.id)):
            uses = (occurrence.failure.use for occurrence in each.occurrences)
            own = [use.id for use in uses if use and use.id in summary.target.uses]
            summary.troubled.update(own)
            summary.failures += len(own)
    return sorted(
        summaries,
        key=lambda s: (-s.rate.troubled, -s.rate.share, -s.rate.uses, s.target.label),
    )
