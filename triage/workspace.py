"""Temporary checkouts, in which one target is edited."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from gates.skill_review.budget import charge
from gates.skill_review.size import Size
from gates.verdict import TargetChange
from gates.verify_diff.commands import run_command
from skillmend_core.errors import SkillmendError
from skillmend_core.project import Project
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from skillmend_core.targets.edit import Edit, apply_edits
from skillmend_core.targets.target import Target, mirror_paths


@dataclass(frozen=True)
class Workspace:
    """The target as it is at `tip`, and a second checkout for the change."""

    settings: Settings
    tip: str
    before: Target
    tree: Git

    def change(self, edits: Sequence[Edit], intent: str, title: str) -> TargetChange:
        """Edits always start from the tip, so a revision leaves nothing of the last try."""
        self.tree.reset(self.tip)
        after = edit_target(self.tree, self.before.path, edits, self.settings, title)
        return TargetChange.between(self.before, after, intent)


@contextmanager
def open_workspace(project: Project, path: str, tip: str | None = None) -> Iterator[Workspace]:
    tip = tip or project.base
    with ExitStack() as trees:
        old = project.root
        # The repository's checks may write where they run.
        if tip != project.base or project.settings.checks:
            old = trees.enter_context(project.git.worktree(tip)).root
        new = trees.enter_context(project.git.worktree(tip))
        yield Workspace(project.settings, tip, Target(old, path), new)


def edit_target(
    tree: Git, path: str, edits: Sequence[Edit], settings: Settings, title: str
) -> Target:
    """Apply the edits, and all that the repository wants to follow from an edit."""
    target = Target(tree.root, path)
    size = Size.of(target)
    apply_edits(target, edits)
    for mirror in mirror_paths(target, settings.mirrors):
        for edit in edits:
            copy = tree.root / mirror / edit.file
            if copy.resolve() == copy:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(target.folder / edit.file, copy)
    charge(Target(tree.root, path), size, settings.size)
    if settings.after_edit:
        _run_after_edit(settings.after_edit, target, title)
    return Target(tree.root, path)


def _run_after_edit(command: str, target: Target, title: str) -> None:
    about = {
        "SKILLMEND_SKILL": target.name,
        "SKILLMEND_SKILL_PATH": target.path,
        "SKILLMEND_TITLE": title,
    }
    code, output = run_command(command, target.root, about)
    if code:
        raise SkillmendError(
            f"after_edit exited with {code}. Fix it in skillmend.toml. It said: {output[-500:]}"
        )
