"""Did a merged fix hold?"""

from collections.abc import Sequence
from dataclasses import dataclass

from reflector.findings.phase import Phase, phase
from reflector.fixes.counts import Counts
from reflector.fixes.snapshot import MergedFix
from skillmend.report.targets import UsedTarget
from skillmend.report.trouble import JudgedSignal
from skillmend_core.targets.kinds import is_instructions


@dataclass(frozen=True)
class FixResult:
    """One merged fix, and the uses in these logs that loaded its old or its new wording."""

    fix: MergedFix
    phases: dict[str, Phase]
    troubles: list[JudgedSignal]

    @property
    def counts(self) -> Counts:
        """Only `reflect` can tell the fix's problem from other trouble, so it does the counting."""
        return self.fix.own + self.fix.others

    def troubles_in(self, when: Phase) -> list[JudgedSignal]:
        return [trouble for trouble in self.troubles if self.phases[trouble.use_id] == when]


def fix_results(
    fixes: Sequence[MergedFix], targets: Sequence[UsedTarget], troubles: Sequence[JudgedSignal]
) -> list[FixResult]:
    """For the fixes to targets that these logs used."""
    results = []
    for fix in fixes:
        named = [target for target in targets if any(map(target.is_called, fix.names))]
        # Logs do not show the loading of an instructions file.
        if named or is_instructions(fix.names[0]):
            every = {u.id: phase(fix.wordings, u.texts) for t in named for u in t.uses.values()}
            known: dict[str, Phase] = {u: when for u, when in every.items() if when != "unknown"}
            own = [t for t in troubles if t.use_id in known and t.signal.id in fix.moments]
            results.append(FixResult(fix, known, own))
    return results
