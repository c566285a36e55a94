"""A fix that a model writes: reproduce the failure, edit until the gates agree, then prove it."""

import re
from collections.abc import Sequence
from functools import partial

from pydantic import Field

from gates.skill_review.budget import is_spent, room
from gates.skill_review.gate import OVER_BUDGET
from gates.skill_review.size import Size
from gates.suite import Gates
from gates.verdict import TargetChange
from gates.verify_diff.task import Outcome
from gates.verify_diff.tester import Test
from skillmend_core.issues.markers import Fix
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.models import Question
from skillmend_core.project import Project
from skillmend_core.system.parallel import run_both
from skillmend_core.targets.edit import BadEdit, Edit
from skillmend_core.targets.excerpt import choose_excerpt, related_passages
from skillmend_core.targets.lookup import MayAskForMore
from skillmend_core.templates import brief, render
from triage.editor import Editor, unmasked
from triage.fix.decision import Accepted
from triage.fix.proof import Proof
from triage.fix.result import NoFix, describe_fix, stopped_by_gate
from triage.workspace import Workspace

MAX_EDIT_CHARACTERS = 12_000


class Draft(MayAskForMore):
    title: str = Field(description="A commit subject: imperative, under 60 characters.")
    edits: list[Edit] = Field(description="Empty only if no small, safe edit would do.")
    why_none: str = Field(description="If there is no edit, why. Else empty.")


def fix_wording(
    project: Project,
    gates: Gates,
    tracked: TrackedFinding,
    workspace: Workspace,
    accepted: Accepted,
) -> Fix:
    target = workspace.before
    no_room = NoFix(Status.NO_ROOM, size=Size.of(target).total)
    # A maintainer's request may well shorten the text, so the gate judges the edit itself.
    if not tracked.is_request and is_spent(target, gates.settings.size):
        raise no_room
    proof = Proof.begin(
        gates, tracked, target, f"{accepted.intent}\n{accepted.conditions}", project.git
    )
    editor = fix_editor(workspace, accepted, gates, proof.found.guide, tracked)
    in_order = gates.in_order(proof.verify_diff(project, target.path))
    edit = partial(editor.edit_until_converged, gates.askers, in_order)
    edited, held_out = run_both(edit, proof.held_out)
    draft, result = edited
    if result is None:
        raise NoFix(Status.FAILED, f"The editor found no small, safe edit: {draft.why_none}")
    if result.why != "converged":
        too_big = result.verdicts[0].summary == OVER_BUDGET and not tracked.is_request
        raise no_room if too_big else stopped_by_gate(result)
    edits = unmasked(draft.edits, gates.asker.mask, target)
    evidence, test = proof.finish(result.change, edits, held_out)
    fix = describe_fix(gates, result, draft.title, accepted.problem, edits, evidence)
    tally = gates.asker.tally
    return fix.model_copy(
        update={"scenario": test, "runs": tally.runs, "run_tokens": tally.run_tokens}
    )


def fix_editor(
    workspace: Workspace,
    accepted: Accepted,
    gates: Gates,
    guide: tuple[Test, Outcome] | None = None,
    tracked: TrackedFinding | None = None,
) -> Editor[Draft, TargetChange]:
    """`guide` is a run in which the old text went wrong."""
    target, tried = workspace.before, (Status.MERGED, Status.DECLINED, Status.FAILED)
    intent = accepted.intent
    earlier = [a for a in tracked.attempts if a.status in tried] if tracked else []
    text = render(
        __package__,
        "edit",
        target=target,
        intent=intent,
        guide=guide,
        earlier=earlier,
        room=room(target, workspace.settings.size),
        related=related_passages(target, gates.neighbours, intent),
    )
    failed = tracked.merged.fix if tracked and tracked.merged else None

    def apply(draft: Draft) -> TargetChange | None:
        if not draft.edits:
            return None
        if sum(len(edit.old + edit.new) for edit in draft.edits) > MAX_EDIT_CHARACTERS:
            raise BadEdit("The edit is far too long. Quote only the sentences that change.")
        edits = unmasked(draft.edits, gates.asker.mask, target)
        change = workspace.change(edits, intent, brief(draft.title, 72))
        if _has_unreviewed_words(edits, change):
            raise BadEdit("One edit removes words that another adds. Join them into one.")
        if failed and failed.is_in(target.texts) and failed.is_in(change.after.texts):
            raise BadEdit("The earlier fix's wording is still there. Replace or revert it.")
        return change

    # The branch may have other fixes, which the excerpt of the decision lacks.
    same = accepted.excerpt.target.texts == target.texts
    excerpt = accepted.excerpt if same else choose_excerpt(target, intent)
    return Editor(Question("edit", "", text), Draft, apply, excerpt)


def _has_unreviewed_words(edits: Sequence[Edit], change: TargetChange) -> bool:
    """The edits are published too, but the gates read only the text that results from them."""
    reviewed = "\n".join([*change.before.texts.values(), *change.after.texts.values()])
    return any(word not in reviewed for edit in edits for word in re.findall(r"\w+", edit.new))
