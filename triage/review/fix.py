"""`--fix`: a model revises the change in a temporary checkout, until the gates agree."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field

from gates.skill_review.edit_rules import check_edit
from gates.verdict import Change, TargetChange, Verdict
from skillmend_core.errors import SkillmendError
from skillmend_core.models import Question
from skillmend_core.run import Run
from skillmend_core.system.git import Git
from skillmend_core.targets.edit import BadEdit, Edit, edited_text
from skillmend_core.targets.target import mirror_paths
from skillmend_core.templates import render
from triage.editor import Editor
from triage.review.changed_files import MAX_DIFF_CHARACTERS, ChangedFiles
from triage.review.commits import snapshot
from triage.review.report import Report
from triage.review.reviewer import ReviewRun, open_review, review

ROUNDS = 3
# What a change is judged by.
_JUDGES = re.compile(r"^\.skillmend/|^skillmend\.toml$|(^|/)evals/")


class FileEdit(Edit):
    file: str = Field(description="One of the files shown, by its name there.")
    old: str = Field(description="Text that occurs exactly once in it.")


class Revision(BaseModel):
    edits: list[FileEdit] = Field(description="Empty only if no small, safe edit would do.")
    why_none: str = Field(description="If there is no edit, why. Else empty.")


class Unfinished(Exception):
    """A gate could not judge a revision. The run's summary says why."""


def fix(run: Run, failed: Report) -> Report:
    """The user's files are written only once a revision has passed."""
    with open_review(run, failed.scope) as first, run.git.worktree(failed.scope.head) as tree:
        if not (on_disk := {name: _read(run.git, name) for name in _editable(first.contents)}):
            return replace(failed, fix_note="No file was changed: a model may edit none of them.")
        against = failed.objections(each_once=False)
        prefix = render(__package__, "files", files=on_disk)
        text = render(__package__, "fix", intent=first.intent.text, against=against)
        editor = Editor(Question("edit", prefix, text), Revision, partial(_apply, first, on_disk))
        gate = WholeReview(first, tree, failed)
        try:
            draft, result = editor.edit_until_converged(run.askers[:1], [gate], ROUNDS - 1)
        except Unfinished:
            return replace(failed, fix_note="The revision is not judged yet, so no file changed.")
    if not result or result.why != "converged":
        why = draft.why_none or f"{ROUNDS} revisions did not pass."
        return replace(failed, fix_note=f"No file was changed. {why}", asked=True)
    revised = {name: new for name, (old, new) in result.change.files.items() if old != new}
    if any(_read(run.git, name) != on_disk[name] for name in revised):
        raise SkillmendError("Your files changed during the review. Run it again.")
    patch = _save_patch(run.git, failed.scope.head, gate.report.scope.head)
    for name, text in revised.items():
        _write(run.git, name, text)
    scope = replace(failed.scope, head=gate.report.scope.head)
    note = f"The revision is in {patch}. To undo it, give that file to `git apply -R`."
    # The models' answers are cached, and the checks have yet to run in the user's checkout.
    return replace(review(run, scope), fixed=sorted(revised), fix_note=note)


def _save_patch(git: Git, before: str, after: str) -> Path:
    """The two commits are temporary, and the user's own text may be in no other."""
    git.state_folder.mkdir(exist_ok=True)
    patch = git.state_folder / "last-fix.patch"
    git.run("diff-tree", "--patch", "--binary", f"--output={patch}", before, after)
    return patch


@dataclass
class WholeReview:
    """The whole review as one gate. Its changes lead from the user's files to the model's."""

    first: ReviewRun
    tree: Git
    report: Report

    def check(self, change: Change) -> Verdict:
        """What a model writes into a skill is held to the bot's rules."""
        for name, (_, new) in change.files.items():
            _write(self.tree, name, new)
        for each in self.first.contents.target_changes:
            edit = TargetChange.between(each.after, replace(each.after, root=self.tree.root), "")
            if edit.files and not (verdict := check_edit(edit, by_bot=True)).passed:
                return verdict
        return Verdict("skill-review", "pass", "")

    def judge(self, change: Change) -> Verdict:
        head = snapshot(self.tree, list(change.files))
        scope = replace(self.first.report.scope, head=head, in_checkout=False)
        self.report = review(self.first.run, scope)
        if not self.report.finished:
            raise Unfinished
        if not self.report.failures:
            return self.first.gates.publicity_review.judge(change)
        objections = tuple(self.report.objections(each_once=False))
        return replace(self.report.failures[0].verdict, result="revise", objections=objections)


def _apply(first: ReviewRun, on_disk: dict[str, str], revision: Revision) -> Change | None:
    texts = dict(on_disk)
    for edit in first.gates.asker.mask.restore_edits(revision.edits):
        if edit.file not in texts:
            raise BadEdit(f"{edit.file!r} is not one of the files shown.")
        texts[edit.file] = edited_text(texts[edit.file], edit)
    for change in first.contents.target_changes:
        for mirror in mirror_paths(change.after, first.run.settings.mirrors):
            for file in change.files:
                source, copy = change.after.repo_path(file), f"{mirror}/{file}"
                if source in texts and on_disk[source] == on_disk.get(copy):
                    texts[copy] = texts[source]
    files = {name: (on_disk[name], text) for name, text in texts.items()}
    return Change(files, "") if revision.edits else None


def _editable(contents: ChangedFiles) -> list[str]:
    """The change's own text files, those of skills first, for as long as they fit in a question."""
    own = {each.after.repo_path(file) for each in contents.target_changes for file in each.files}
    names, room = [], MAX_DIFF_CHARACTERS
    for entry in sorted(contents.entries, key=lambda entry: entry.name not in own):
        if entry.mode.startswith("100") and not _JUDGES.search(entry.name):
            texts = contents.texts_of(entry)
            if texts and len(texts[entry.name][1]) <= room:
                names.append(entry.name)
                room -= len(texts[entry.name][1])
    return names


def _read(git: Git, name: str) -> str:
    return (git.root / name).read_bytes().decode(errors="surrogateescape")


def _write(git: Git, name: str, text: str) -> None:
    (git.root / name).write_bytes(text.encode(errors="surrogateescape"))
