"""Did a merged fix hold?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reflector.findings.phase import Phase, phase
from reflector.fixes.counts import Counts, count_uses
from reflector.fixes.snapshot import MergedFix
from skillmend.report.targets import UsedTarget
from skillmend.report.trouble import Trouble


@dataclass(frozen=True)
class FixResult:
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


def fix_results(
    fixes: Sequence[MergedFix], targets: Sequence[UsedTarget], troubles: Sequence[Trouble]
) -> list[FixResult]:
    """For the fixes to targets that these logs used."""
    results = []
    for fix in fixes:
        if named := [target for target in targets if any(map(target.is_called, fix.names))]:
            every = {u.id: phase(fix.wordings, u.texts) for t in named for u in t.uses.values()}
            known: dict[str, Phase] = {u: when for u, when in every.items() if when != "unknown"}
            results.append(FixResult(fix, known, [t for t in troubles if t.use_id in known]))
    return results
