"""A fix that a model writes: reproduce the failure, edit until the gates agree, then prove it."""

from pydantic import BaseModel, Field

from gates.skill_review.budget import Size, is_spent, room
from gates.skill_review.gate import OVER_BUDGET
from gates.suite import Gates
from gates.verdict import TargetChange
from skillmend_core.issues.markers import Fix
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.models import Question
from skillmend_core.project import Project
from skillmend_core.targets.edit import BadEdit, Edit
from skillmend_core.targets.excerpt import references_for, show_skill
from skillmend_core.templates import brief, render
from triage.editor import Editor
from triage.fix.proof import Proof
from triage.fix.result import NoFix, describe_fix, stopped_by_gate
from triage.workspace import Workspace

MAX_EDIT_CHARACTERS = 12_000


class Draft(BaseModel):
    title: str = Field(description="A commit subject: imperative, under 60 characters.")
    edits: list[Edit] = Field(description="Empty only if no small, safe edit would do.")
    why_none: str = Field(description="If there is no edit, why. Else empty.")


def fix_wording(
    project: Project,
    gates: Gates,
    tracked: TrackedFinding,
    workspace: Workspace,
    problem: str,
    intent: str,
) -> Fix:
    target = workspace.before
    no_room = NoFix(Status.NO_ROOM, size=Size.of(target).total)
    if is_spent(target, gates.settings.size):
        raise no_room
    proof = Proof.begin(gates, tracked, target, intent)
    editor = fix_editor(workspace, intent, proof.found.guide, tracked)
    in_order = gates.in_order(proof.verify_diff(project, target.path))
    draft, result = editor.edit_until_converged(gates.askers, in_order)
    if result is None:
        raise NoFix(Status.FAILED, f"The editor found no small, safe edit: {draft.why_none}")
    if result.why != "converged":
        raise no_room if result.verdicts[0].summary == OVER_BUDGET else stopped_by_gate(result)
    evidence, test = proof.finish(result.change, draft.edits)
    fix = describe_fix(gates, result, draft.title, problem, draft.edits, evidence)
    return fix.model_copy(update={"scenario": test})


def fix_editor(
    workspace: Workspace, intent: str, guide: object = None, tracked: TrackedFinding | None = None
) -> Editor[Draft, TargetChange]:
    """`guide` is a run in which the old text went wrong, for the template."""
    target, tried = workspace.before, (Status.MERGED, Status.DECLINED, Status.FAILED)
    earlier = [a for a in tracked.attempts if a.status in tried] if tracked else []
    free = room(target, workspace.settings.size)
    text = render(__package__, "edit", intent=intent, guide=guide, earlier=earlier, room=free)
    failed = tracked.merged.fix if tracked and tracked.merged else None

    def apply(draft: Draft) -> TargetChange | None:
        if not draft.edits:
            return None
        if sum(len(edit.old + edit.new) for edit in draft.edits) > MAX_EDIT_CHARACTERS:
            raise BadEdit("The edit is far too long. Quote only the sentences that change.")
        change = workspace.change(draft.edits, intent, brief(draft.title, 72))
        if failed and failed.is_in(target.texts) and failed.is_in(change.after.texts):
            raise BadEdit("The earlier fix's wording is still there. Replace or revert it.")
        return change

    shown = show_skill(target, references_for(target, intent))
    return Editor(Question("edit", shown, text), Draft, apply)
