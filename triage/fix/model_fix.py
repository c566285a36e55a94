"""A fix that a model writes: reproduce the failure, edit until the gates agree, then prove it."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from gates.skill_review.budget import Size, is_spent, room
from gates.skill_review.gate import OVER_BUDGET
from gates.verdict import TargetChange
from gates.verify_diff.comparison import contest
from gates.verify_diff.evals import Eval
from gates.verify_diff.reproduce import Reproduction, reproduce
from skillmend_core.issues.backlog import load_backlog
from skillmend_core.issues.markers import Evidence
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.models import Question
from skillmend_core.project import Project
from skillmend_core.targets.edit import BadEdit, Edit
from skillmend_core.targets.excerpt import references_for, show_skill
from skillmend_core.templates import brief, render
from triage.context import Crew
from triage.fix.editor import EditRequest, edit_until_converged
from triage.fix.outcome import Outcome, describe_fix, failure
from triage.fix.workspace import Workspace
from triage.loop import LoopResult

MAX_EDIT_CHARACTERS = 12_000


class Draft(BaseModel):
    title: str = Field(description="A commit subject: imperative, under 60 characters.")
    edits: list[Edit] = Field(description="Empty only if no small, safe edit would do.")
    why_none: str = Field(description="If there is no edit, why. Else empty.")


def mend_wording(
    crew: Crew, case: TrackedFinding, space: Workspace, problem: str, intent: str
) -> Outcome:
    skill, settings = space.before, space.settings
    if is_spent(skill, settings.size):
        return _no_room(space)
    found = Reproduction()
    if not case.comments:
        found = reproduce(crew.simulator, crew.project.publisher.scanner, skill, intent)
    if not found.held_out:
        if not (excuse := _why_unproven(case, found, settings.allow_unproven)):
            return Outcome("unreproduced", _why_it_waits(found, settings.allow_unproven))
        crew.panel.qualify()
    verify = replace(
        crew.verify_diff,
        guide=found.guide[0] if found.guide else None,
        more_evals=_evals_on_issues(crew.project, skill.path),
        replaces=case.ref,
    )
    task = fix_brief(space, intent, found, case)
    draft, ending = edit_until_converged(crew.askers, task, crew.gates(verify))
    if ending is None:
        return Outcome("failed", f"The editor found no small, safe edit: {draft.why_none}")
    if ending.why != "converged":
        return _no_room(space) if _is_too_big(ending) else failure(ending)
    fix = partial(describe_fix, crew, ending, draft.title, problem, draft.edits)
    if not found.held_out:
        return Outcome("ready", fix=fix(Evidence(kind="reviewed", detail=excuse)))
    score = contest(crew.simulator, found.held_out, skill, ending.change.after)
    if not score.won:
        return Outcome("failed", render(__package__, "no_proof", score=score, edits=draft.edits))
    proof = Evidence(kind="proven", old=score.holder, new=score.challenger, plays=score.pairs)
    kept = Eval.of(found.held_out, skill, case.ref, [e.new for e in draft.edits if e.new.strip()])
    return Outcome("ready", fix=fix(proof, kept.model_dump(mode="json", exclude_unset=True)))


def fix_brief(
    space: Workspace, intent: str, found: Reproduction, case: TrackedFinding | None = None
) -> EditRequest[Draft]:
    skill = space.before
    tried = ("merged", "declined", "failed")
    text = render(
        __package__,
        "edit",
        intent=intent,
        guide=found.guide,
        earlier=[a for a in case.attempts if a.status in tried] if case else [],
        room=room(skill, space.settings.size),
    )
    failed = case.merged.fix if case and case.merged else None

    def apply(draft: Draft) -> TargetChange | None:
        if not draft.edits:
            return None
        if sum(len(edit.old + edit.new) for edit in draft.edits) > MAX_EDIT_CHARACTERS:
            raise BadEdit("The edit is far too long. Quote only the sentences that change.")
        change = space.change(draft.edits, intent, brief(draft.title, 72))
        if failed and failed.is_in(skill.texts) and failed.is_in(change.after.texts):
            raise BadEdit("The earlier fix's wording is still there. Replace or revert it.")
        return change

    return EditRequest(
        Question("edit", show_skill(skill, references_for(skill, intent)), text), Draft, apply
    )


def _why_unproven(case: TrackedFinding, found: Reproduction, allowed: bool) -> str:
    """The ground, if there is one, for going on without a failing scenario."""
    if case.comments:
        return "A maintainer asked for this change in review."
    if not allowed:
        return ""
    if not found.passes:
        return "The problem cannot be simulated in one turn."
    if len(case.logs) > 1:
        return f"The old text passed in simulation, but the trouble is in {len(case.logs)} logs."
    return "The old text passed in simulation, but a maintainer asked." if case.requests else ""


def _why_it_waits(found: Reproduction, allowed: bool) -> str:
    tried = "The present text passed every scenario" if found.passes else "It cannot be simulated"
    return f"{tried}, and " + (
        "the trouble was seen once." if allowed else "allow_unproven is off."
    )


def _is_too_big(ending: LoopResult[TargetChange]) -> bool:
    return ending.verdicts[0].summary == OVER_BUDGET


def _no_room(space: Workspace) -> Outcome:
    return Outcome("no-room", size=Size.of(space.before).total)


def _evals_on_issues(project: Project, path: str) -> list[Eval]:
    """Scenarios that were too private to commit."""
    if not project.issues_more_private:
        return []
    merged = (c.merged for c in load_backlog(project.trust, project.skills, closed_too=True).cases)
    fixes = (attempt.fix for attempt in merged if attempt and attempt.skill == path)
    return [Eval.model_validate(fix.scenario) for fix in fixes if fix and fix.scenario]
