"""One target's branch, kept in line with the fixes that its issues record."""

from dataclasses import dataclass, field

from gates.verify_diff.evals import FOLDER, Eval, keep
from skillmend_core.errors import SkillmendError
from skillmend_core.forge import PullRequest
from skillmend_core.issues.markers import Fix
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import PENDING, Status
from skillmend_core.project import Project
from skillmend_core.system.git import Git
from skillmend_core.targets.edit import BadEdit
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from triage.fix.proof import kept_identities
from triage.issues import record
from triage.pull_requests.commits import (
    BOT,
    History,
    commit_all,
    read_history,
    touch_the_same_files,
)
from triage.workspace import edit_target


class Conflict(SkillmendError):
    """Only a person can say how their own commits should be combined with other changes."""


@dataclass
class Branch:
    project: Project
    # The target's path.
    path: str
    name: str = ""
    pull: PullRequest | None = None
    tip: str | None = None
    findings: list[TrackedFinding] = field(default_factory=list)
    # What has to happen before it can take a fix. Empty if it can tonight.
    waits_for: str = ""
    _histories: dict[str | None, History] = field(default_factory=lambda: {None: History()})

    @property
    def pending(self) -> list[tuple[TrackedFinding, Fix]]:
        """The fixes that belong on it, in the order of its commits."""
        order = list(self.history.fixes)
        findings = [tracked for tracked in self.findings if tracked.status in PENDING]
        findings.sort(key=lambda c: order.index(c.fix_key) if c.fix_key in order else len(order))
        return [
            (tracked, tracked.last.fix) for tracked in findings if tracked.last and tracked.last.fix
        ]

    @property
    def is_full(self) -> bool:
        return len(self.pending) >= self.project.settings.night.fixes_per_pull_request

    @property
    def history(self) -> History:
        project = self.project
        if self.tip not in self._histories:
            self._histories[self.tip] = read_history(project.git, f"{project.base}..{self.tip}")
        return self._histories[self.tip]

    def update(self) -> None:
        """Rebuild it while it is ours alone. Once a person has committed, only add to it."""
        project, history, pending = self.project, self.history, self.pending
        unwanted = history.fixes.keys() - {tracked.fix_key for tracked, _ in pending}
        behind = self.tip is not None and touch_the_same_files(project.git, project.base, self.tip)
        missing = [
            (c, f)
            for c, f in pending
            if c.status is Status.READY and c.fix_key not in history.fixes
        ]
        if not (unwanted or behind or missing):
            return
        rebuild = self.tip is None or (not history.has_personal and (unwanted or behind))
        with project.git.worktree(project.base if rebuild or not self.tip else self.tip) as tree:
            if not rebuild:
                self._catch_up(tree, behind, unwanted)
            for tracked, fix in pending if rebuild else missing:
                self._commit(tree, tracked, fix)
            head = tree.run("rev-parse", "HEAD")
        self.push(head)

    def push(self, head: str) -> None:
        project = self.project
        if head not in (self.tip, project.base):
            project.publisher.push(
                self.name, head, self.tip, project.base, project.known(self.path)
            )
            self.tip = head

    def _commit(self, tree: Git, tracked: TrackedFinding, fix: Fix) -> None:
        project = self.project
        title = "Mend a finding" if project.issues_more_private else fix.title
        try:
            target = edit_target(tree, self.path, fix.edits, project.settings, title)
        except BadEdit:
            tree.reset("HEAD")
            record(self.project, tracked, Status.STALE)
            return
        kept = fix.scenario and not project.issues_more_private
        keep(target, Eval.model_validate(fix.scenario) if kept else None, kept_identities(tracked))
        values = {"title": title, "fix": fix, "issues_more_private": project.issues_more_private}
        message = render(__package__, "commit", name=target.name, tracked=tracked, **values)
        commit_all(tree, message, [target.repo_path(edit.file) for edit in fix.edits])

    def _catch_up(self, tree: Git, behind: bool, unwanted: set[str]) -> None:
        merge = ("merge", "--no-ff", "-m", "Merge the default branch", self.project.base)
        if behind and not tree.applies_cleanly(*merge, env=BOT):
            raise Conflict("It conflicts with the default branch. Merge that into it by hand.")
        fixes = self.history.fixes
        for key in (key for key in reversed(fixes) if key in unwanted):
            ref, commit = key.partition("/")[0], fixes[key]
            tree.applies_cleanly("revert", "--no-commit", commit, env=BOT)
            # Later fixes add to the same file of scenarios, so git cannot take this one out.
            if tree.run("ls-tree", "HEAD", "--", FOLDER):
                tree.run("checkout", "HEAD", "--", FOLDER)
            squashed = list(fixes.values()).count(commit) > 1
            if squashed or tree.run("ls-files", "--unmerged"):
                raise Conflict(f"The fix for {ref} cannot be dropped cleanly. Revert it by hand.")
            for tracked in (each for each in self.findings if each.ref == ref):
                keep(Target(tree.root, self.path), None, kept_identities(tracked))
            commit_all(tree, f"Drop the fix for {ref}\n\nThis reverts commit {commit}.\n", [])
