"""Logs, added up for each skill."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reflector.findings.phase import Phase, phase
from reflector.fixes.counts import Counts, Rate, count_uses
from reflector.fixes.snapshot import MergedFix
from reflector.logs.events import Use
from reflector.signals.model import Kind, Log, Signal

# How surely a signal means that someone was let down.
_GRAVITY: dict[Kind, int] = {
    "blame": 8,
    "repetition": 5,
    "correction": 4,
    "hook-loop": 4,
    "loop": 3,
    "subagent": 3,
    "denial": 2,
    "interrupt": 1,
}


class Trouble(NamedTuple):
    log: Log
    signal: Signal

    @property
    def use_id(self) -> str:
        return self.signal.use.id if self.signal.use else ""

    @property
    def timestamp(self) -> float:
        return self.signal.time.timestamp() if self.signal.time else 0


@dataclass(eq=False)
class Standing:
    """One skill in these logs."""

    name: str
    uses: dict[str, Use] = field(default_factory=dict)
    troubles: list[Trouble] = field(default_factory=list)

    @cached_property
    def troubled(self) -> set[str]:
        return {trouble.use_id for trouble in self.troubles}

    @property
    def rate(self) -> Rate:
        return Rate(len(self.uses), len(self.troubled))

    @property
    def per_use(self) -> float:
        return len(self.troubles) / len(self.uses)

    @property
    def kinds(self) -> list[tuple[Kind, int]]:
        return kinds_of(self.troubles)


@dataclass(frozen=True)
class Outcome:
    """One merged fix, and the uses in these logs that loaded its old or its new wording."""

    fix: MergedFix
    phases: dict[str, Phase]
    troubles: list[Trouble]

    @cached_property
    def own(self) -> Counts:
        troubled = {trouble.use_id for trouble in self.troubles}
        return self.fix.own | count_uses((p, use in troubled) for use, p in self.phases.items())

    @property
    def counts(self) -> Counts:
        return self.own + self.fix.others

    def troubles_in(self, when: Phase) -> list[Trouble]:
        return [trouble for trouble in self.troubles if self.phases[trouble.use_id] == when]


@dataclass(frozen=True)
class Overview:
    logs: list[Log]
    # The most trouble for each use first.
    skills: list[Standing]
    # Where no skill was in use.
    loose: list[Trouble]
    outcomes: list[Outcome]

    @property
    def uses(self) -> int:
        return sum(len(skill.uses) for skill in self.skills)

    @property
    def troubles(self) -> list[Trouble]:
        return [trouble for skill in self.skills for trouble in skill.troubles]

    @property
    def kinds(self) -> list[tuple[Kind, int]]:
        return kinds_of(self.troubles or self.loose)

    @property
    def skipped_lines(self) -> int:
        return sum(log.skipped_lines for log in self.logs)

    def worst(self, most: int) -> list[list[Trouble]]:
        """The signals of each of the uses, or else logs, that went worst, the gravest first."""
        groups: dict[str, list[Trouble]] = {}
        for trouble in self.troubles or self.loose:
            groups.setdefault(trouble.use_id or str(trouble.log.file), []).append(trouble)
        ranked = sorted(groups.values(), key=lambda group: -sum(map(_gravity, group)))
        return [sorted(group, key=_gravity, reverse=True) for group in ranked[:most]]


def survey(logs: Sequence[Log], fixes: Sequence[MergedFix]) -> Overview:
    by_name: dict[str, Standing] = {}

    def enter(use: Use) -> Standing:
        standing = by_name.setdefault(name_of(use), Standing(name_of(use)))
        standing.uses[use.id] = use
        return standing

    loose: list[Trouble] = []
    for log in logs:
        for use in log.uses:
            enter(use)
        for signal in log.signals:
            (enter(signal.use).troubles if signal.use else loose).append(Trouble(log, signal))
    skills = sorted(by_name.values(), key=lambda s: (-s.per_use, -len(s.uses), s.name))
    outcomes = [_outcome(fix, named) for fix in fixes if (named := _named(skills, fix))]
    return Overview([log for log in logs if log.client], skills, loose, outcomes)


def name_of(use: Use) -> str:
    return f"{use.plugin}:{use.skill}" if use.plugin else use.skill


def kinds_of(troubles: Iterable[Trouble]) -> list[tuple[Kind, int]]:
    return Counter(trouble.signal.kind for trouble in troubles).most_common()


def _gravity(trouble: Trouble) -> int:
    return _GRAVITY[trouble.signal.kind]


def _named(skills: Sequence[Standing], fix: MergedFix) -> list[Standing]:
    names = {name.lower() for name in fix.names}
    return [skill for skill in skills if skill.name.rpartition(":")[2].lower() in names]


def _outcome(fix: MergedFix, skills: Sequence[Standing]) -> Outcome:
    every = {u.id: phase(fix.wordings, u.texts) for s in skills for u in s.uses.values()}
    known: dict[str, Phase] = {use: when for use, when in every.items() if when != "unknown"}
    return Outcome(fix, known, [t for s in skills for t in s.troubles if t.use_id in known])
