"""A fix that code writes. Its evidence is a check that fails before and passes after."""

from gates.suite import Gates
from skillmend_core.issues.markers import Evidence, Fix
from skillmend_core.issues.status import Status
from skillmend_core.targets.edit import BadEdit
from skillmend_core.targets.fault_descriptions import describe
from skillmend_core.targets.mechanical import Fault, edits_for_fault
from triage.fix.result import NoFix, describe_fix, stopped_by_gate
from triage.loop import LoopResult
from triage.workspace import Workspace


def fix_fault(gates: Gates, fault: Fault, workspace: Workspace) -> Fix:
    """The fix comes from the target's own text. The issue only says which fault is meant."""
    if not (edits := edits_for_fault(workspace.before, fault)):
        raise NoFix(Status.REJECTED, "Already addressed: the check that found it now passes.")
    title, problem, check = describe(fault)
    try:
        change = workspace.change(edits, problem, title)
    except BadEdit as bad:
        raise NoFix(Status.FAILED, f"The edit cannot be applied: {bad}") from None
    if edits_for_fault(change.after, fault):
        raise NoFix(Status.FAILED, "The check still fails after the edit.")
    verdicts = [gate.check(change) for gate in gates.in_order(author="code")]
    if against := [verdict for verdict in verdicts if not verdict.passed]:
        raise stopped_by_gate(LoopResult("fatal", change, against[:1], []))
    result = LoopResult("converged", change, verdicts, [])
    return describe_fix(
        gates, result, title, problem, edits, Evidence(kind="replayed", detail=check)
    )
