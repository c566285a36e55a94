"""A skill's uses and size over time, as shapes. Both axes run from 0 to 100."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil

from reflector.fixes.counts import Rate
from reflector.fixes.snapshot import MergedFix
from skillmend.report.fixes import FixResult
from skillmend.report.overview import TargetSummary
from skillmend_core.token_count import tokens

_FEWEST_BARS, _MOST_BARS = 14, 30


@dataclass
class Period:
    first: date
    middle: float
    rate: Rate
    # The most that was loaded, since an agent may read only a part.
    tokens: int = 0


@dataclass(frozen=True)
class Timeline:
    first: date
    last: date
    days: int
    width: float
    # Only those with a use.
    periods: list[Period]
    marks: list[tuple[float, MergedFix]]

    @property
    def most_uses(self) -> int:
        return max(period.rate.uses for period in self.periods)

    @property
    def sized(self) -> list[Period]:
        return [period for period in self.periods if period.tokens]


def timeline_of(summary: TargetSummary, fixes: Sequence[FixResult]) -> Timeline | None:
    dated = [(use.time.date(), use) for use in summary.target.uses.values() if use.time]
    if not dated:
        return None
    own = (each.fix for each in fixes if not each.phases.keys().isdisjoint(summary.target.uses))
    merges = [(fix.merged.date(), fix) for fix in own if fix.merged]
    dates = [day for day, _ in dated] + [day for day, _ in merges]
    last, span = max(dates), (max(dates) - min(dates)).days + 1
    days = ceil(span / _MOST_BARS)
    bars = max(ceil(span / days), _FEWEST_BARS)
    first = date.fromordinal(max(last.toordinal() + 1 - bars * days, 1))
    periods: dict[int, Period] = {}
    for day, use in sorted(dated, key=lambda each: each[0]):
        bar = (day - first).days // days
        empty = Period(first + timedelta(bar * days), (bar + 0.5) * 100 / bars, Rate())
        period = periods.setdefault(bar, empty)
        period.rate += Rate(1, int(use.id in summary.troubled))
        period.tokens = max(period.tokens, tokens(use.text or ""))
    marks = [(((day - first).days + 0.5) * 100 / (bars * days), fix) for day, fix in merges]
    return Timeline(first, last, days, 100 / bars, list(periods.values()), marks)
