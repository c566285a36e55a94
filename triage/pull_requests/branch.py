"""One skill's branch, kept in line with the fixes that its issues record."""

from dataclasses import dataclass, field

from gates.verify_diff.evals import FOLDER, Eval, keep
from skillmend_core.errors import SkillmendError
from skillmend_core.forge import PullRequest
from skillmend_core.issues.markers import Fix
from skillmend_core.issues.state import PENDING, TrackedFinding
from skillmend_core.system.git import Git
from skillmend_core.targets.edit import BadEdit
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from triage.context import Desk
from triage.fix.workspace import edit_skill
from triage.pull_requests.commits import (
    BOT,
    History,
    commit_all,
    read_history,
    touch_the_same_files,
)
from triage.record import record


class Conflict(SkillmendError):
    """Only a person can say how their own commits should be combined with other changes."""


@dataclass
class Branch:
    desk: Desk
    # The skill's folder.
    path: str
    name: str
    pull: PullRequest | None = None
    tip: str | None = None
    cases: list[TrackedFinding] = field(default_factory=list)
    _histories: dict[str | None, History] = field(default_factory=lambda: {None: History()})

    @property
    def pending(self) -> list[tuple[TrackedFinding, Fix]]:
        """The fixes that belong on it, in the order of its commits."""
        order = list(self.history.fixes)
        cases = [case for case in self.cases if case.status in PENDING]
        cases.sort(key=lambda c: order.index(c.fix_key) if c.fix_key in order else len(order))
        return [(case, case.last.fix) for case in cases if case.last and case.last.fix]

    @property
    def history(self) -> History:
        project = self.desk.project
        if self.tip not in self._histories:
            self._histories[self.tip] = read_history(project.git, f"{project.base}..{self.tip}")
        return self._histories[self.tip]

    def update(self) -> None:
        """Rebuild it while it is ours alone. Once a person has committed, only add to it."""
        project, history, pending = self.desk.project, self.history, self.pending
        unwanted = history.fixes.keys() - {case.fix_key for case, _ in pending}
        behind = self.tip is not None and touch_the_same_files(project.git, project.base, self.tip)
        missing = [
            (c, f) for c, f in pending if c.status == "ready" and c.fix_key not in history.fixes
        ]
        if not (unwanted or behind or missing):
            return
        rebuild = self.tip is None or (not history.has_personal and (unwanted or behind))
        with project.git.worktree(project.base if rebuild or not self.tip else self.tip) as tree:
            if not rebuild:
                self._catch_up(tree, behind, unwanted)
            for case, fix in pending if rebuild else missing:
                self._commit(tree, case, fix)
            head = tree.run("rev-parse", "HEAD")
        if head not in (self.tip, project.base):
            known = self.desk.known(self.path)
            project.publisher.push(self.name, head, self.tip, project.base, known)
            self.tip = head

    def _commit(self, tree: Git, case: TrackedFinding, fix: Fix) -> None:
        project = self.desk.project
        title = "Mend a finding" if project.issues_more_private else fix.title
        try:
            skill = edit_skill(tree, self.path, fix.edits, project.settings, title)
        except BadEdit:
            tree.reset("HEAD")
            record(self.desk, case, "stale")
            return
        kept = fix.scenario and not project.issues_more_private
        keep(skill, case.ref, Eval.model_validate(fix.scenario) if kept else None)
        message = render(
            __package__,
            "commit",
            skill=skill.name,
            title=title,
            fix=fix,
            case=case,
            discreet=project.issues_more_private,
        )
        commit_all(tree, message, [f"{self.path}/{edit.file}" for edit in fix.edits])

    def _catch_up(self, tree: Git, behind: bool, unwanted: set[str]) -> None:
        merge = ("merge", "--no-ff", "-m", "Merge the default branch", self.desk.project.base)
        if behind and tree.call(*merge, env=BOT).returncode:
            raise Conflict("It conflicts with the default branch. Merge that into it by hand.")
        fixes = self.history.fixes
        for key in (key for key in reversed(fixes) if key in unwanted):
            ref, commit = key.partition("/")[0], fixes[key]
            tree.call("revert", "--no-commit", commit, env=BOT)
            # Later fixes add to the same file of scenarios, so git cannot take this one out.
            tree.call("checkout", "HEAD", "--", FOLDER)
            squashed = list(fixes.values()).count(commit) > 1
            if squashed or tree.run("ls-files", "--unmerged"):
                raise Conflict(f"The fix for {ref} cannot be dropped cleanly. Revert it by hand.")
            keep(Target(tree.root, self.path), ref, None)
            commit_all(tree, f"Drop the fix for {ref}\n\nThis reverts commit {commit}.\n", [])
