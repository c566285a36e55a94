"""Catch up with what people have done to our pull requests since the last night."""

from collections.abc import Callable

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import PullRequest
from skillmend_core.issues.backlog import open_proposals
from skillmend_core.issues.markers import Fix, Notice
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import PENDING, Status
from skillmend_core.project import Project
from skillmend_core.publisher import TemplateText, Vouched
from skillmend_core.summary import Note
from skillmend_core.targets.target import Target
from triage.issues import notice_once, record
from triage.pull_requests.branch import Branch, Conflict
from triage.pull_requests.commits import History, changed_since, read_history, touch_the_same_files
from triage.pull_requests.feedback import answer_command, read_feedback
from triage.pull_requests.publish import publish

# How far back from a closed pull request's head its own commits are looked for.
_DEPTH = "--max-count=300"
# Tells a trim that skillmend closed from one that a person turned down.
_WITHDRAWN = Notice(key="withdrawn")


def sync_pull_requests(project: Project, is_mine: Callable[[str], bool]) -> dict[str, Branch]:
    """The branches that are still open, by their targets' paths."""
    by_name, by_path = dict[str, Branch](), dict[str, Branch]()
    for pull, header in open_proposals(project.trust):
        branch = Branch(project, header.skill, pull.branch, pull)
        if not header.trim:
            by_name[pull.branch] = branch
        elif is_mine(branch.path):
            branch.waits_for = f"the trim in pull request {pull.number}"
            by_path[branch.path] = branch
            with project.summary.noting(f"Pull request {pull.number}"):
                if not _keeps_trim(project, pull):
                    del by_path[branch.path]
    for tracked in project.backlog.findings:
        if (last := tracked.last) and last.status in PENDING:
            new = Branch(project, last.skill, last.branch)
            by_name.setdefault(last.branch, new).findings.append(tracked)
    for branch in (branch for branch in by_name.values() if is_mine(branch.path)):
        branch.waits_for = f"the trouble with the branch {branch.name} to be fixed"
        with project.summary.noting(f"The branch {branch.name}"):
            if _sync(branch):
                branch.waits_for = ""
        blocked = branch.path in by_path and by_path[branch.path].waits_for
        if (branch.tip or branch.waits_for) and not blocked:
            by_path[branch.path] = branch
    return by_path


def _sync(branch: Branch) -> bool:
    """False if it needs a person."""
    project, forge = branch.project, branch.project.forge
    branch.pull = branch.pull or forge.pull_request_from(branch.name)
    if branch.pull and branch.pull.state != "open":
        _settle(branch, branch.pull)
        return True
    branch.tip = forge.fetch(branch.name)
    if branch.tip is None and (
        branch.pull or any(f.status is Status.PROPOSED for f in branch.findings)
    ):
        raise SkillmendError(
            "The branch is missing, but its pull request was neither merged nor closed. "
            "Restore the branch under that name, or close the pull request."
        )
    command = read_feedback(branch)
    _check_that_all_are_known(branch)
    _respect_removals(branch)
    try:
        publish(branch)
    except Conflict as conflict:
        if branch.pull is None:
            raise
        text = TemplateText(__package__, "conflict", conflict=Vouched(str(conflict)))
        notice_once(project, branch.pull, f"conflict {branch.tip}", text, str(conflict))
        project.summary.waiting.append(Note(f"Pull request {branch.pull.number}", "a person"))
        return False
    if command:
        answer_command(branch, command)
    return True


def _settle(branch: Branch, pull: PullRequest) -> None:
    """A squash may lose the trailers, so they are read from the pull request's own head."""
    project = branch.project
    head = project.forge.fetch_pull_request(pull)
    history = read_history(project.git, _DEPTH, head)
    for tracked, fix in branch.pending:
        if tracked.status is Status.READY and tracked.fix_key not in history.fixes:
            record(project, tracked, Status.STALE)
        elif pull.state == "merged" and not _was_removed(branch, tracked, fix, history, head):
            record(project, tracked, Status.MERGED, pull.url)
        elif pull.closed_by_bot and not _was_removed(branch, tracked, fix, history, head):
            record(project, tracked, Status.STALE)
        else:
            record(project, tracked, Status.DECLINED, pull.url)


def _check_that_all_are_known(branch: Branch) -> None:
    """A fix is dropped when its issue is closed, but not because its issue could not be read."""
    findings = (*branch.findings, *branch.project.backlog.findings)
    for key in branch.history.fixes:
        ref = key.partition("/")[0]
        if not any(tracked.ref == ref and tracked.attempts for tracked in findings):
            forge, number = branch.project.forge, ref.partition(".")[0]
            if not number.isdecimal() or forge.issue(int(number)).state == "open":
                raise SkillmendError(
                    f"It has a fix for {ref}, whose record cannot be read. "
                    "Restore that issue and its comments, or close the pull request."
                )


def _respect_removals(branch: Branch) -> None:
    head = branch.tip or branch.project.base
    for tracked, fix in branch.pending:
        if _was_removed(branch, tracked, fix, branch.history, head):
            record(branch.project, tracked, Status.DECLINED)


def _was_removed(
    branch: Branch, tracked: TrackedFinding, fix: Fix, history: History, head: str
) -> bool:
    """Whether a person reverted or undid the fix, or rewrote the branch without it or its file."""
    if tracked.fix_key in history.reverted:
        return True
    git, commit = branch.project.git, history.fixes.get(tracked.fix_key)
    if tracked.status is Status.READY or (commit and not history.has_personal):
        return False
    with git.worktree(head) as tree:
        target = Target(tree.root, branch.path)
        if not target.exists:
            return not commit
        if not fix.is_left_out(target.texts):
            return False
        start = f"{commit}^" if commit else git.query("merge-base", head, branch.project.base)
        paths = {edit.file: target.repo_path(edit.file) for edit in fix.edits}
        had = git.files_at(start or head, paths.values())
        before = {file: had.get(path, b"").decode(errors="replace") for file, path in paths.items()}
        return not fix.is_reworded(before, target.texts)


def was_withdrawn(project: Project, trim: PullRequest) -> bool:
    """Version 0.1.0 left no notice, but it withdrew a trim only when its files had changed."""
    if project.publisher.find(trim, _WITHDRAWN):
        return True
    if trim.state != "closed":
        return False
    # Git prunes the commits of a local branch that a person has deleted.
    head = project.git.commit_of(project.forge.fetch_pull_request(trim))
    return head is not None and changed_since(project.git, head, project.base)


def _keeps_trim(project: Project, pull: PullRequest) -> bool:
    """A trim accounts for one exact text. When that changes, an untouched trim is withdrawn."""
    head = project.forge.fetch_pull_request(pull)
    if not touch_the_same_files(project.git, project.base, head):
        return True
    if read_history(project.git, f"{project.base}..{head}").has_personal:
        return True
    project.publisher.post_notice(pull, _WITHDRAWN, TemplateText(__package__, "withdrawn"))
    project.publisher.withdraw(pull)
    return False
