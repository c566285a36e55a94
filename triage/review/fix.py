"""`--fix`: a model revises the change in a temporary checkout, until the gates agree."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from gates.publicity_review.gate import PublicityReview
from gates.skill_review.edit_rules import guard
from gates.verdict import Change, TargetChange, Verdict
from skillmend_core.errors import SkillmendError
from skillmend_core.models import Question
from skillmend_core.system.git import Git
from skillmend_core.targets.edit import BadEdit, Edit, edited_text
from skillmend_core.targets.target import mirror_paths
from skillmend_core.templates import count, render
from triage.fix.editor import TRIES_TO_APPLY
from triage.loop import converge
from triage.review.changed_files import MAX_DIFF_CHARACTERS, ChangedFiles
from triage.review.commits import snapshot
from triage.review.masking import mask, masked_change
from triage.review.report import Report
from triage.review.reviewer import Reviewer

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


def fix(reviewer: Reviewer, failed: Report) -> Report:
    """The user's files are written only once a revision has passed."""
    with reviewer.open(failed.target) as first, reviewer.git.worktree(failed.target.head) as tree:
        on_disk = {name: _read(reviewer.git, name) for name in _editable(first.contents)}
        fixer = Fixer(reviewer, first.contents, tree, first.intent.text, failed)
        try:
            start = Change({name: (text, text) for name, text in on_disk.items()}, "")
            ending = converge(start, [fixer], fixer.revise)
        except Unfinished:
            return replace(failed, fix_note="The revision is not judged yet, so no file changed.")
    if ending.why != "converged":
        why = fixer.why_none or f"{count(len(ending.history), 'revision')} did not pass."
        return replace(failed, fix_note=f"No file was changed. {why}")
    revised = {name: new for name, (old, new) in ending.change.files.items() if old != new}
    if any(_read(reviewer.git, name) != on_disk[name] for name in revised):
        raise SkillmendError("Your files changed during the review. Run it again.")
    for name, text in revised.items():
        _write(reviewer.git, name, text)
    target = replace(failed.target, head=fixer.report.target.head)
    note = f"To see the revision: git diff {failed.target.head[:12]} {target.head[:12]}"
    # The models' answers are cached, and the checks have yet to run in the user's checkout.
    return replace(reviewer.review(target), fixed=sorted(revised), fix_note=note)


@dataclass
class Fixer:
    """The whole review as one gate. Its changes lead from the user's files to the model's."""

    reviewer: Reviewer
    original: ChangedFiles
    tree: Git
    intent: str
    report: Report
    why_none: str = ""
    rounds: int = 0

    def check(self, change: Change) -> Verdict:
        """What a model writes into a skill is held to the bot's rules."""
        if not change.diff:
            return _as_verdict(self.report)
        for name, (_, new) in change.files.items():
            _write(self.tree, name, new)
        for each in self.original.skill_changes:
            edit = TargetChange.between(each.after, replace(each.after, root=self.tree.root), "")
            if edit.files and not (verdict := guard(edit, by_bot=True)).passed:
                return verdict
        return Verdict("skill-review", "pass", "")

    def judge(self, change: Change) -> Verdict:
        head = snapshot(self.tree, list(change.files))
        self.report = self.reviewer.review(
            replace(self.original.target, head=head, in_checkout=False)
        )
        if not self.report.finished:
            raise Unfinished
        if self.report.failures:
            return _as_verdict(self.report)
        publicity = PublicityReview(self.reviewer.scanner, self.reviewer.askers[0])
        return publicity.judge(masked_change(change, ""))

    def revise(self, change: Change, verdict: Verdict) -> Change | None:
        if self.rounds == ROUNDS or not change.files:
            return None
        self.rounds += 1
        shown = {name: mask(new) for name, (_, new) in change.files.items()}
        prefix, fault = render(__package__, "files", files=shown), ""
        objections = [mask(objection) for objection in verdict.objections]
        for sample in range(TRIES_TO_APPLY):
            text = render(__package__, "fix", intent=self.intent, against=objections, fault=fault)
            question = Question("edit", prefix, text, self.rounds * TRIES_TO_APPLY + sample)
            revision = self.reviewer.askers[0].ask(question, Revision)
            if not revision.edits:
                self.why_none = revision.why_none
                return None
            try:
                return self._applied(change, revision.edits)
            except BadEdit as bad:
                fault = str(bad)
        self.why_none = f"The model's edits did not apply: {fault}"
        return None

    def _applied(self, change: Change, edits: Sequence[Edit]) -> Change:
        files = dict(change.files)
        for edit in edits:
            if edit.file not in files:
                raise BadEdit(f"{edit.file!r} is not one of the files shown.")
            old, text = files[edit.file]
            files[edit.file] = old, edited_text(text, edit)
        for source, copy in self._mirrored():
            if source in files and copy in files and files[source][0] == files[copy][0]:
                files[copy] = files[source]
        return Change(files, "")

    def _mirrored(self) -> list[tuple[str, str]]:
        return [
            (posixpath.normpath(f"{change.after.path}/{file}"), f"{mirror}/{file}")
            for change in self.original.skill_changes
            for mirror in mirror_paths(change.after, self.reviewer.settings.mirrors)
            for file in change.files
        ]


def _editable(contents: ChangedFiles) -> list[str]:
    """The change's own text files, those of skills first, for as long as they fit in a question."""
    homes = tuple(f"{change.after.path}/" for change in contents.skill_changes)
    names, room = [], MAX_DIFF_CHARACTERS
    for entry in sorted(contents.entries, key=lambda entry: not entry.name.startswith(homes)):
        if entry.mode.startswith("100") and not _JUDGES.search(entry.name):
            texts = contents.texts_of(entry)
            if texts and len(texts[entry.name][1]) <= room:
                names.append(entry.name)
                room -= len(texts[entry.name][1])
    return names


def _as_verdict(report: Report) -> Verdict:
    objections = tuple(report.objections(each_once=False))
    return replace(report.failures[0].verdict, result="revise", objections=objections)


def _read(git: Git, name: str) -> str:
    return (git.root / name).read_bytes().decode(errors="surrogateescape")


def _write(git: Git, name: str, text: str) -> None:
    (git.root / name).write_bytes(text.encode(errors="surrogateescape"))
