"""Uses with and without a fix's problem, and what can be told from them."""

from collections.abc import Iterable
from math import hypot, sqrt
from typing import Literal

from msgspec import Struct

from reflector.findings.phase import Phase

ENOUGH_USES = 10
_RECURRENCES, _AS_COMMON = 3, 0.8
# For 95% intervals.
_Z = 1.96

Result = Literal["too few to tell", "less trouble", "more trouble", "no clear change"]


class Rate(Struct, frozen=True):
    uses: int = 0
    troubled: int = 0

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.uses + other.uses, self.troubled + other.troubled)

    @property
    def is_enough(self) -> bool:
        return self.uses >= ENOUGH_USES

    @property
    def share(self) -> float:
        return self.troubled / max(self.uses, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which holds for small counts and for shares of 0 and 1."""
        middle = self.troubled + _Z**2 / 2
        reach = _Z * sqrt(self.troubled * (1 - self.share) + _Z**2 / 4)
        scale = self.uses + _Z**2
        return max((middle - reach) / scale, 0), min((middle + reach) / scale, 1)


class Counts(Struct, frozen=True):
    before: Rate = Rate()
    after: Rate = Rate()

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.before + other.before, self.after + other.after)

    def __or__(self, other: "Counts") -> "Counts":
        """The fuller of two counts of one machine's logs, since clients purge old ones.

        Of two counts of as many uses, the right-hand one holds: it is the newer.
        """
        before = max(other.before, self.before, key=lambda rate: rate.uses)
        return Counts(before, max(other.after, self.after, key=lambda rate: rate.uses))

    @property
    def change(self) -> tuple[float, float]:
        """Newcombe's interval for the share after, less the share before."""
        old, new = self.before.share, self.after.share
        (old_low, old_high), (new_low, new_high) = self.before.interval, self.after.interval
        return (
            new - old - hypot(new - new_low, old_high - old),
            new - old + hypot(new_high - new, old - old_low),
        )

    @property
    def is_unchanged(self) -> bool:
        """Whether enough uses show the problem about as often as before the fix, or more."""
        recurs = self.after.troubled >= _RECURRENCES
        as_common = self.after.share >= _AS_COMMON * self.before.share
        return recurs and as_common and self.result in ("no clear change", "more trouble")

    @property
    def result(self) -> Result:
        if not (self.before.is_enough and self.after.is_enough):
            return "too few to tell"
        low, high = self.change
        return "less trouble" if high < 0 else "more trouble" if low > 0 else "no clear change"


def count_uses(uses: Iterable[tuple[Phase, bool]]) -> Counts:
    """From each use's phase, and whether it had the problem."""
    rates = {"before": Rate(), "after": Rate(), "unknown": Rate()}
    for phase, troubled in uses:
        rates[phase] += Rate(1, int(troubled))
    return Counts(rates["before"], rates["after"])
