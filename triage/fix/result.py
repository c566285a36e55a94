"""How an attempt ends: with a fix, or with the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

from gates.suite import Gates
from gates.verdict import TargetChange
from skillmend_core.issues.markers import Evidence, Fix
from skillmend_core.issues.status import Status
from skillmend_core.publisher import masked
from skillmend_core.targets.edit import Edit
from skillmend_core.targets.excerpt import all_text
from skillmend_core.templates import brief
from triage.loop import LoopResult

MAX_NOTES = 6


@dataclass(eq=False)
class NoFix(Exception):
    """A verdict, unlike a SkillmendError."""

    status: Status
    reason: str = ""
    objections: Sequence[str] = ()
    # With NO_ROOM: the target's tokens.
    size: int = 0


def stopped_by_gate(result: LoopResult[TargetChange]) -> NoFix:
    [verdict] = result.verdicts
    how = "stopped the edit" if result.why == "fatal" else "still objects"
    said = [f"{verdict.gate} {how}: {verdict.summary}."]
    others = (earlier for earlier in result.history if earlier.gate != verdict.gate)
    said += dict.fromkeys(f"{v.gate} sent back an earlier draft: {v.summary}." for v in others)
    return NoFix(Status.FAILED, " ".join(said), verdict.shown_objections)


def describe_fix(
    gates: Gates,
    result: LoopResult[TargetChange],
    title: str,
    problem: str,
    edits: Sequence[Edit],
    evidence: Evidence,
) -> Fix:
    known, tally = all_text(result.change.before), gates.asker.tally

    def fit(text: str, limit: int) -> str:
        return brief(masked(gates.scanner, " ".join(text.split()), known), limit)

    verdicts: dict[str, str] = {}
    for verdict in result.verdicts:
        sent_back = dict.fromkeys(v.summary for v in result.history if v.gate == verdict.gate)
        earlier = f" (it sent back an earlier draft: {'; '.join(sent_back)})" if sent_back else ""
        verdicts[verdict.gate] = (verdict.summary or "nothing to run") + earlier
    return Fix(
        title=fit(title, 72).rstrip(".") or "Fix a finding",
        problem=fit(problem, 700),
        edits=list(edits),
        evidence=evidence,
        verdicts=verdicts,
        warnings=[fit(text, 400) for v in result.verdicts for text in v.warnings],
        notes=[fit(text, 600) for v in result.verdicts for text in v.notes][:MAX_NOTES],
        growth=sum(len(new) - len(old) for old, new in result.change.files.values()),
        model=", ".join(asker.model.name for asker in gates.askers) if tally.calls else "",
        calls=tally.calls,
        tokens=tally.tokens,
    )
