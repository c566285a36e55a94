"""How an attempt ended."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from gates.verdict import TargetChange
from skillmend_core.issues.markers import Evidence, Fix, Status
from skillmend_core.targets.edit import Edit
from skillmend_core.targets.excerpt import all_text
from skillmend_core.templates import brief
from triage.context import Crew
from triage.loop import LoopResult

MAX_NOTES = 6


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str = ""
    objections: Sequence[str] = ()
    fix: Fix | None = None
    size: int = 0


def failure(ending: LoopResult[TargetChange]) -> Outcome:
    [verdict] = ending.verdicts
    how = "stopped the edit" if ending.why == "fatal" else "still objects"
    said = [f"{verdict.gate} {how}: {verdict.summary}."]
    others = (earlier for earlier in ending.history if earlier.gate != verdict.gate)
    said += dict.fromkeys(f"{v.gate} sent back an earlier draft: {v.summary}." for v in others)
    return Outcome("failed", " ".join(said), verdict.shown_objections)


def describe_fix(
    crew: Crew,
    ending: LoopResult[TargetChange],
    title: str,
    problem: str,
    edits: Sequence[Edit],
    evidence: Evidence,
    scenario: dict[str, JsonValue] | None = None,
) -> Fix:
    known = all_text(ending.change.before)

    def fit(text: str, limit: int) -> str:
        return brief(crew.project.publisher.masked(" ".join(text.split()), known), limit)

    verdicts: dict[str, str] = {}
    for verdict in ending.verdicts:
        sent_back = dict.fromkeys(v.summary for v in ending.history if v.gate == verdict.gate)
        earlier = f" (it sent back an earlier draft: {'; '.join(sent_back)})" if sent_back else ""
        verdicts[verdict.gate] = (verdict.summary or "nothing to run") + earlier
    tally = crew.asker.tally
    return Fix(
        title=fit(title, 72).rstrip(".") or "Mend the skill",
        problem=fit(problem, 700),
        edits=list(edits),
        evidence=evidence,
        verdicts=verdicts,
        warnings=[fit(text, 400) for v in ending.verdicts for text in v.warnings],
        notes=[fit(text, 600) for v in ending.verdicts for text in v.notes][:MAX_NOTES],
        scenario=scenario,
        growth=sum(len(new) - len(old) for old, new in ending.change.files.values()),
        model=", ".join(asker.model.name for asker in crew.askers) if tally.calls else "",
        calls=tally.calls,
        tokens=tally.tokens,
    )
