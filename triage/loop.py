"""The convergence loop. It serves fixes, trims and `review --fix`."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Generic, Literal, TypeVar

from gates.verdict import Change, Gate, GateName, Verdict
from skillmend_core.errors import AnswerPending, SkillmendError

MAX_ROUNDS, MAX_REVISIONS = 3, 6
REVISIONS_IN_A_ROUND: dict[GateName, int] = {
    "verify-diff": 3,
    "skill-review": 3,
    "publicity-review": 2,
}

C = TypeVar("C", bound=Change)


@dataclass(frozen=True)
class LoopResult(Generic[C]):
    why: Literal["converged", "fatal", "out of revisions", "gave up"]
    change: C
    # Each gate's pass if it converged. Else the one verdict that stands against it.
    verdicts: list[Verdict]
    # The verdicts that led to a revision.
    history: list[Verdict]


def converge(
    change: C,
    gates: Sequence[Gate[C]],
    revise: Callable[[C, Verdict], C | None],
    revisions: int = MAX_REVISIONS,
) -> LoopResult[C]:
    cache = VerdictCache(gates)
    history: list[Verdict] = []
    for round_number in range(1, MAX_ROUNDS + 1):
        asked: Counter[GateName] = Counter()
        for gate in gates:
            while not (verdict := cache.verdict(gate, change)).passed:
                asked[verdict.gate] += 1
                if verdict.result == "fatal":
                    return LoopResult("fatal", change, [verdict], history)
                # An edit in the last round could not be followed by a round without one.
                if (
                    round_number == MAX_ROUNDS
                    or len(history) == revisions
                    or asked[verdict.gate] > REVISIONS_IN_A_ROUND[verdict.gate]
                ):
                    return LoopResult("out of revisions", change, [verdict], history)
                if (revised := revise(change, verdict)) is None:
                    return LoopResult("gave up", change, [verdict], history)
                change = revised
                history.append(verdict)
        if not asked:
            break
    return LoopResult("converged", change, [cache.verdict(gate, change) for gate in gates], history)


@dataclass
class VerdictCache(Generic[C]):
    """Runs every free check before any paid one, and judges no text twice."""

    gates: Sequence[Gate[C]]
    _given: dict[tuple[Callable[[C], Verdict], str], Verdict] = field(default_factory=dict)

    def verdict(self, gate: Gate[C], change: C) -> Verdict:
        """This gate's verdict, unless any gate's free check fails."""
        checks = [self._once(each.check, change) for each in self.gates]
        if failed := [check for check in checks if not check.passed]:
            return min(failed, key=lambda check: check.result != "fatal")
        try:
            check, judged = self._once(gate.check, change), self._once(gate.judge, change)
        except AnswerPending:
            # The other gates' questions go out in the same handoff round.
            for other in (other for other in self.gates if other is not gate):
                with suppress(SkillmendError):
                    self._once(other.judge, change)
            raise
        if not judged.passed:
            return judged
        return replace(
            check,
            summary="; ".join(filter(None, (check.summary, judged.summary))),
            notes=check.notes + judged.notes,
        )

    def _once(self, half: Callable[[C], Verdict], change: C) -> Verdict:
        if (half, change.diff) not in self._given:
            self._given[half, change.diff] = half(change)
        return self._given[half, change.diff]
