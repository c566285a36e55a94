"""Catch up with what people have done to our pull requests since the last night."""

from collections.abc import Callable
from dataclasses import dataclass, field

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import PullRequest
from skillmend_core.issues.markers import Fix, PullRequestHeader, read_marker
from skillmend_core.issues.state import PENDING, TrackedFinding
from skillmend_core.project import Project
from skillmend_core.summary import Note
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from triage.context import Desk
from triage.notices import notice_once
from triage.pull_requests.branch import Branch, Conflict
from triage.pull_requests.commits import BRANCH_PREFIX, History, read_history, touch_the_same_files
from triage.pull_requests.feedback import answer_command, read_feedback
from triage.pull_requests.publish import deliver
from triage.record import record

# How far back from a closed pull request's head its own commits are looked for.
_DEPTH = "--max-count=300"


@dataclass
class Standing:
    """By each skill's path."""

    branches: dict[str, Branch] = field(default_factory=dict)
    # Skills that cannot take a fix tonight, and what they wait for.
    blocked: dict[str, str] = field(default_factory=dict)


def open_proposals(project: Project) -> list[tuple[PullRequest, PullRequestHeader]]:
    ours = (
        pull
        for pull in project.forge.pull_requests()
        if pull.branch.startswith(BRANCH_PREFIX) and not pull.from_fork
    )
    marked = ((pull, read_marker(pull.body, trusted=False)) for pull in ours)
    return [
        (p, m) for p, m in marked if isinstance(m, PullRequestHeader) and project.trust(p.author)
    ]


def follow(desk: Desk, is_mine: Callable[[str], bool]) -> Standing:
    standing, branches = Standing(), {}
    for pull, proposal in open_proposals(desk.project):
        if not proposal.trim:
            branches[pull.branch] = Branch(desk, proposal.skill, pull.branch, pull)
        elif is_mine(proposal.skill):
            standing.blocked[proposal.skill] = f"the trim in pull request {pull.number}"
            with desk.summary.noting(f"Pull request {pull.number}"):
                if not _keeps_trim(desk.project, pull):
                    del standing.blocked[proposal.skill]
    for case in desk.backlog.cases:
        if case.last and case.status in PENDING:
            name = case.last.branch
            branches.setdefault(name, Branch(desk, case.last.skill, name)).cases.append(case)
    for branch in (branch for branch in branches.values() if is_mine(branch.path)):
        followed = False
        with desk.summary.noting(f"The branch {branch.name}"):
            followed = _follow(branch)
        if not followed:
            standing.blocked[branch.path] = f"the branch {branch.name} to be put right"
        elif branch.tip:
            standing.branches[branch.path] = branch
    return standing


def _follow(branch: Branch) -> bool:
    desk, forge = branch.desk, branch.desk.project.forge
    branch.pull = branch.pull or forge.pull_request_from(branch.name)
    if branch.pull and branch.pull.state != "open":
        _settle(branch, branch.pull)
        return True
    branch.tip = forge.fetch(branch.name)
    command = read_feedback(branch)
    _check_that_all_are_known(branch)
    _respect_removals(branch)
    try:
        deliver(branch)
    except Conflict as conflict:
        if branch.pull is None:
            raise
        text = render(__package__, "conflict", conflict=str(conflict))
        notice_once(desk, branch.pull, f"conflict {branch.tip}", text, str(conflict))
        desk.summary.waiting.append(Note(f"Pull request {branch.pull.number}", "a person"))
        return False
    if command:
        answer_command(branch, command)
    return True


def _settle(branch: Branch, pull: PullRequest) -> None:
    """A squash may lose the trailers, so they are read from the pull request's own head."""
    desk, project = branch.desk, branch.desk.project
    head = project.forge.fetch_pull_request(pull)
    history = read_history(project.git, _DEPTH, head)
    for case, fix in branch.pending:
        if case.status == "ready" and case.fix_key not in history.fixes:
            record(desk, case, "stale")
        elif pull.state == "merged" and not _was_removed(branch, case, fix, history, head):
            record(desk, case, "merged", pull.url)
        else:
            record(desk, case, "declined", pull.url)


def _check_that_all_are_known(branch: Branch) -> None:
    """A fix is dropped when its issue is closed, but not because its issue could not be read."""
    cases = (*branch.cases, *branch.desk.backlog.cases)
    for key in branch.history.fixes:
        ref = key.partition("/")[0]
        if not any(case.ref == ref and case.attempts for case in cases):
            forge, number = branch.desk.project.forge, ref.partition(".")[0]
            if not number.isdecimal() or forge.issue(int(number)).state == "open":
                raise SkillmendError(
                    f"It has a fix for {ref}, whose record cannot be read. "
                    "Restore that issue and its comments, or close the pull request."
                )


def _respect_removals(branch: Branch) -> None:
    head = branch.tip or branch.desk.project.base
    for case, fix in branch.pending:
        if _was_removed(branch, case, fix, branch.history, head):
            record(branch.desk, case, "declined")


def _was_removed(
    branch: Branch, case: TrackedFinding, fix: Fix, history: History, head: str
) -> bool:
    """Whether a person reverted the fix, or left it out when they rewrote the branch."""
    if case.fix_key in history.reverted:
        return True
    if case.status == "ready" or case.fix_key in history.fixes:
        return False
    with branch.desk.project.git.worktree(head) as tree:
        return fix.is_left_out(Target(tree.root, branch.path).texts)


def _keeps_trim(project: Project, pull: PullRequest) -> bool:
    """A trim accounts for one exact text. When that changes, an untouched trim is withdrawn."""
    head = project.forge.fetch_pull_request(pull)
    if not touch_the_same_files(project.git, project.base, head):
        return True
    if read_history(project.git, f"{project.base}..{head}").has_personal:
        return True
    project.publisher.withdraw(pull)
    return False
