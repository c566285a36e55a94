"""From a skill to the pull request that shrinks it."""

from dataclasses import replace

from pydantic import BaseModel, Field

from gates.skill_review.budget import room
from gates.skill_review.size import Size, limit_of
from gates.suite import Gates
from gates.verdict import TargetChange
from skillmend_core.errors import SkillmendError
from skillmend_core.issues.backlog import open_proposals
from skillmend_core.issues.markers import Evidence, Fix
from skillmend_core.models import Question
from skillmend_core.project import Project
from skillmend_core.publisher import TemplateText, Vouched
from skillmend_core.settings import SizeBudget
from skillmend_core.targets.edit import BadEdit, Edit
from skillmend_core.targets.excerpt import all_text
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from skillmend_core.text import digest
from skillmend_core.token_count import tokens
from triage.editor import Editor
from triage.fix.result import describe_fix, stopped_by_gate
from triage.pull_requests.branch import Branch
from triage.pull_requests.commits import branch_name, commit_all
from triage.pull_requests.publish import propose
from triage.pull_requests.sync import was_withdrawn
from triage.trim.cuts import Cut, edits_for, split
from triage.trim.preserved import lost
from triage.workspace import Workspace, open_workspace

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


class TrimTexts(BaseModel):
    """All that models wrote for a trim's pull request."""

    fix: Fix
    cuts: list[Cut]


def trim(project: Project, target: Target) -> None:
    branch = Branch(project, target.path)
    last_part = f"trim-{digest(all_text(target))[:8]}"
    branch.name = branch_name(target.name, last_part, project.forge.branch_prefix())
    earlier = project.forge.pull_request_from(branch.name)
    if earlier and earlier.state == "open":
        project.summary.progress(f"A trim of this text is already open: {earlier.url}")
        return
    if earlier and not earlier.closed_by_bot and not was_withdrawn(project, earlier):
        fate = "turned down" if earlier.state == "closed" else "merged and then undone"
        raise NoTrim(f"A trim of this very text was {fate}: {earlier.url}. Trim it by hand.")
    for pull, header in open_proposals(project.trust):
        if header.skill == target.path:
            raise SkillmendError(f"A skill has one pull request. Merge or close {pull.url} first.")
    branch.tip = project.forge.fetch(branch.name)
    if branch.history.has_personal:
        raise NoTrim(f"The branch {branch.name} has a person's commits. Propose it by hand.")
    file = _file_to_trim(target, project.settings.size)
    gates, title = Gates.of(project.run, project.targets, f"trim {target.path}"), f"Trim {file}"
    with open_workspace(project, target.path) as workspace:
        in_order = gates.in_order(replace(gates.verify_diff, replays=REPLAYS))
        draft, result = _editor(gates, workspace, file, title).edit_until_converged(
            gates.askers, in_order
        )
        if result is None:
            raise NoTrim("The editor found nothing to spare. Raise the size budget, or split it.")
        if result.why != "converged":
            raise NoTrim(f"No trim passed. {stopped_by_gate(result).reason} Trim it by hand.")
        edits = _edits(gates, target, file, draft)
        after = workspace.change(edits, _INTENT, title).after
        fix = describe_fix(gates, result, title, "", [], Evidence(kind="reviewed"))
        said = project.publisher.screen(
            TrimTexts(fix=fix, cuts=draft.cuts), gates.asker, all_text(target)
        )
        body = _body(target, after, file, said.cuts, said.fix)
        saving, name = _saving(target, after, file), Vouched(target.name)
        subject = TemplateText(__package__, "title", name=name, file=Vouched(file), saving=saving)
        files = [after.repo_path(edit.file) for edit in edits]
        branch.push(commit_all(workspace.tree, project.publisher.fill(subject), files))
    propose(branch, subject, body, pushed=True, trim=True)


def _file_to_trim(target: Target, budget: SizeBudget) -> str:
    excess = Size.of(target).over(limit_of(target, budget))
    if excess.references and not excess.main:
        others = (name for name in target.texts if name != target.main_file)
        return max(others, key=lambda name: len(target.texts[name]))
    return target.main_file


def _edits(gates: Gates, target: Target, file: str, draft: Cuts) -> list[Edit]:
    """A cut's text may keep a masked value. The gates refuse one that the old text lacks."""
    restore = gates.asker.mask.restore
    return edits_for(
        target, file, [c.model_copy(update={"text": restore(c.text)}) for c in draft.cuts]
    )


def _editor(
    gates: Gates, workspace: Workspace, file: str, title: str
) -> Editor[Cuts, TargetChange]:
    target = workspace.before

    def apply(draft: Cuts) -> TargetChange | None:
        if not draft.cuts:
            return None
        change = workspace.change(_edits(gates, target, file, draft), _INTENT, title)
        if missing := lost(target.texts[file], "\n".join(change.after.texts.values())):
            raise BadEdit(f"These must survive letter for letter, and are gone: {missing[:40]}")
        if _saving(target, change.after, file) < LEAST_SAVING:
            raise BadEdit(f"It saves under {LEAST_SAVING:.0%}. Cut more, or give no cuts.")
        return change

    head, parts = split(target, file)
    prefix = render(__package__, "numbered", target=target, file=file, head=head, parts=parts)
    text = render(
        __package__, "trim", kind=target.kind, file=file, room=room(target, workspace.settings.size)
    )
    return Editor(Question("trim", prefix, text), Cuts, apply)


def _saving(before: Target, after: Target, file: str) -> float:
    return 1 - tokens(after.texts[file]) / max(tokens(before.texts[file]), 1)


def _body(before: Target, after: Target, file: str, cuts: list[Cut], fix: Fix) -> TemplateText:
    head, parts = split(before, file)
    lines = [head.count("\n") + 1]
    for part in parts:
        lines.append(lines[-1] + part.count("\n"))
    return TemplateText(
        "triage",
        "trim_request",
        file=Vouched(file),
        sizes=[(tokens(s.texts[file]), Size.of(s).total) for s in (before, after)],
        kept=len(parts) - sum(cut.last - cut.first + 1 for cut in cuts),
        passages=len(parts),
        cuts=[
            (lines[c.first - 1], lines[c.last] - 1, c) for c in sorted(cuts, key=lambda c: c.first)
        ],
        fix=fix,
        issues_more_private=False,
    )
