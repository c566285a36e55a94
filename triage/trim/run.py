"""From a skill to the pull request that shrinks it."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from gates.skill_review.budget import Size, room
from gates.verdict import TargetChange
from skillmend_core.errors import SkillmendError
from skillmend_core.issues.finding import digest
from skillmend_core.issues.markers import Evidence, Fix, PullRequestHeader
from skillmend_core.models import Question
from skillmend_core.settings import SizeBudget
from skillmend_core.size import tokens
from skillmend_core.targets.edit import BadEdit
from skillmend_core.targets.excerpt import all_text
from skillmend_core.targets.target import Target
from skillmend_core.templates import inert, render
from triage.context import Desk
from triage.fix.editor import EditRequest, edit_until_converged
from triage.fix.outcome import describe_fix, failure
from triage.fix.workspace import Workspace, open_workspace
from triage.pull_requests.commits import branch_name, commit_all, read_history
from triage.pull_requests.publish import propose
from triage.pull_requests.sync import open_proposals
from triage.trim.cuts import Cut, edits_for, split
from triage.trim.preserved import lost

LEAST_SAVING = 0.05
REPLAYS = 20
_INTENT = (
    "Shrink the skill without changing what an agent does: merge repetition, drop dead text, and "
    "move rare detail word for word into linked reference files. No instruction may be lost, and "
    "what every run needs, safeguards above all, must stay where it is read first."
)


class NoTrim(SkillmendError):
    """There will be no trim of this text. The message holds no model's words."""


class Cuts(BaseModel):
    cuts: list[Cut] = Field(description="Empty if nothing can be spared.")


def trim(desk: Desk, skill: Target) -> None:
    project = desk.project
    branch = branch_name(skill.name, f"trim-{digest(all_text(skill))[:8]}")
    if earlier := project.forge.pull_request_from(branch):
        if earlier.state != "open":
            raise NoTrim(f"A trim of this very text was turned down in {earlier.url}.")
        desk.summary.progress(f"A trim of this text is already open: {earlier.url}")
        return
    for pull, proposal in open_proposals(project):
        if proposal.skill == skill.path:
            raise SkillmendError(f"A skill has one pull request. Merge or close {pull.url} first.")
    file, crew = _file_to_trim(skill, project.settings.size), desk.crew(f"trim {skill.path}")
    title = f"Trim {file}"
    with open_workspace(project, skill.path, project.base) as space:
        gates = crew.gates(replace(crew.verify_diff, replays=REPLAYS))
        draft, ending = edit_until_converged(crew.askers, _brief(space, file, title), gates)
        if ending is None:
            raise NoTrim("The editor found nothing to spare. Raise the size budget, or split it.")
        if ending.why != "converged":
            raise NoTrim(f"No trim passed. {failure(ending).reason} Trim the skill by hand.")
        crew.panel.qualify()
        edits = edits_for(skill, file, draft.cuts)
        after = space.change(edits, _INTENT, title).after
        fix = describe_fix(crew, ending, title, "", [], Evidence(kind="reviewed"))
        body = _body(desk, skill, after, file, draft.cuts, fix)
        subject = inert(f"{skill.name}: {title} by {_saving(skill, after, file):.0%}")
        head = commit_all(space.tree, f"{subject}\n", [f"{skill.path}/{e.file}" for e in edits])
    tip = project.forge.fetch(branch)
    if tip and read_history(project.git, f"{project.base}..{tip}").has_personal:
        raise NoTrim(f"The branch {branch} has a person's commits. Open its pull request by hand.")
    project.publisher.push(branch, head, tip, project.base, all_text(skill))
    propose(
        desk,
        branch,
        None,
        subject,
        PullRequestHeader(skill=skill.path, trim=True),
        body,
        pushed=True,
    )


def _file_to_trim(skill: Target, budget: SizeBudget) -> str:
    excess = Size.of(skill).excess(budget)
    if excess.references and not excess.main:
        others = (name for name in skill.texts if name != skill.main_file)
        return max(others, key=lambda name: len(skill.texts[name]))
    return skill.main_file


def _brief(space: Workspace, file: str, title: str) -> EditRequest[Cuts]:
    skill, budget = space.before, space.settings.size
    head, parts = split(skill, file)
    prefix = render(__package__, "numbered", skill=skill, file=file, head=head, parts=parts)
    text = render(__package__, "trim", file=file, room=room(skill, budget))
    return EditRequest(Question("trim", prefix, text), Cuts, partial(_apply, space, file, title))


def _apply(space: Workspace, file: str, title: str, draft: Cuts) -> TargetChange | None:
    if not draft.cuts:
        return None
    skill = space.before
    change = space.change(edits_for(skill, file, draft.cuts), _INTENT, title)
    if missing := lost(skill.texts[file], "\n".join(change.after.texts.values())):
        raise BadEdit(f"These must survive letter for letter, and are gone: {missing[:40]}")
    if _saving(skill, change.after, file) < LEAST_SAVING:
        raise BadEdit(f"It saves under {LEAST_SAVING:.0%}. Cut more, or give no cuts.")
    return change


def _saving(before: Target, after: Target, file: str) -> float:
    return 1 - tokens(after.texts[file]) / max(tokens(before.texts[file]), 1)


def _body(desk: Desk, before: Target, after: Target, file: str, cuts: list[Cut], fix: Fix) -> str:
    head, parts = split(before, file)
    lines = [head.count("\n") + 1]
    for part in parts:
        lines.append(lines[-1] + part.count("\n"))
    body = render(
        "triage",
        "trim_request",
        file=file,
        sizes=[(tokens(s.texts[file]), Size.of(s).total) for s in (before, after)],
        kept=len(parts) - sum(cut.last - cut.first + 1 for cut in cuts),
        passages=len(parts),
        cuts=[
            (lines[c.first - 1], lines[c.last] - 1, c) for c in sorted(cuts, key=lambda c: c.first)
        ],
        fix=fix,
        discreet=False,
    )
    return desk.project.publisher.masked(body, all_text(before))
