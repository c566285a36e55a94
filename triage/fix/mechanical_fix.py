"""A fix that code writes. Its evidence is a check that fails before and passes after."""

import re
from dataclasses import replace

from gates.verdict import Gate, TargetChange
from skillmend_core.errors import UsageError
from skillmend_core.issues.markers import Evidence
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.targets.edit import BadEdit
from skillmend_core.targets.fault_descriptions import describe
from skillmend_core.targets.mechanical import Fault, faults, mend
from skillmend_core.targets.target import Target
from triage.context import Crew
from triage.fix.outcome import Outcome, describe_fix, failure
from triage.fix.workspace import Workspace
from triage.loop import LoopResult

_CUES = {
    "frontmatter": r"(?=.*front.?matter).*(pars|invalid|broken|not valid)",
    "dead-link": r"(?=.*\blink).*(dead|broken|moved|renamed|not exist|no longer exists|not found)",
    "allowed-tools": r".*allowed.tools",
}


def fault_of(case: TrackedFinding, skill: Target) -> Fault | None:
    """The mechanical fault that the reflector recorded, or the one that a person's words name."""
    if case.report or case.comments:
        return case.report.fault if case.report else None
    text = case.finding.text
    rules = [rule for rule, cue in _CUES.items() if re.match(cue, text, re.I | re.S)]
    try:
        found = faults(skill) if rules else []
    except UsageError:
        # A skill that cannot be read fails in its own turn, and holds up no other.
        return None
    named = [
        fault
        for fault in found
        if fault.rule in rules
        and any(re.sub(r"^Bash\(|[ :]?\*?\)$", "", each) in text for each in fault.subjects)
    ]
    return named[0] if len(named) == 1 else None


def mend_fault(crew: Crew, fault: Fault, space: Workspace) -> Outcome:
    """The fix comes from the skill's own text. The issue only says which fault is meant."""
    if not (edits := mend(space.before, fault)):
        return Outcome("rejected", "Already addressed: the check that found it now passes.")
    title, problem, check = describe(fault)
    try:
        change = space.change(edits, problem, title)
    except BadEdit as bad:
        return Outcome("failed", f"The edit cannot be applied: {bad}")
    if mend(change.after, fault):
        return Outcome("failed", "The check still fails after the edit.")
    review = replace(crew.skill_review, author="code")
    gates: list[Gate[TargetChange]] = [crew.verify_diff, review, crew.publicity_review]
    verdicts = [gate.check(change) for gate in gates]
    if against := [verdict for verdict in verdicts if not verdict.passed]:
        return failure(LoopResult("fatal", change, against[:1], []))
    ending = LoopResult("converged", change, verdicts, [])
    evidence = Evidence(kind="replayed", detail=check)
    return Outcome("ready", fix=describe_fix(crew, ending, title, problem, edits, evidence))
