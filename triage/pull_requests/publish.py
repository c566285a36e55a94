"""The pull request that presents a branch."""

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import Issue, PullRequest
from skillmend_core.issues.markers import Fix, Notice, PullRequestHeader
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.summary import PullRequestLine
from skillmend_core.targets.target import Target
from skillmend_core.templates import brief, count, inert, render
from triage.context import Desk
from triage.pull_requests.branch import Branch
from triage.record import record


def deliver(branch: Branch) -> None:
    """Make the branch and its pull request say what the issues' records say. Safe to repeat."""
    desk, project, tip = branch.desk, branch.desk.project, branch.tip
    branch.update()
    if branch.pull and branch.tip != tip:
        _require_open(desk, branch.pull)
    if not (fixes := branch.pending):
        _leave(branch)
        return
    skill = Target(project.root, branch.path)
    body = render(
        "triage",
        "pull_request",
        fixes=fixes,
        discreet=project.issues_more_private,
        reference=project.forge.issue_reference,
        closes=_settled_by([case for case, _ in fixes], desk.backlog.cases),
    )
    title = _title(skill, [fix for _, fix in fixes], project.issues_more_private)
    marker = PullRequestHeader(skill=branch.path)
    branch.pull = propose(desk, branch.name, branch.pull, title, marker, body, branch.tip != tip)
    for case, _ in fixes:
        if case.status == "ready":
            record(desk, case, "proposed", branch.pull.url if branch.pull else "")


def _require_open(desk: Desk, pull: PullRequest) -> None:
    """A commit that arrives after the merge is not merged."""
    if desk.project.forge.pull_request(pull.number).state != "open":
        raise SkillmendError(f"{pull.url} was merged or closed during this run. Run again.")


def _leave(branch: Branch) -> None:
    """With no fix left, the pull request is closed, unless a person's changes are in it."""
    project, personal = branch.desk.project, branch.history.has_personal
    if branch.pull is None:
        branch.tip = branch.tip if personal else None
        return
    keep = personal and project.git.run("diff", "--name-only", f"{project.base}...{branch.tip}")
    text = render(__package__, "emptied", keep=keep)
    if keep:
        title = inert(f"{brief(Target(project.root, branch.path).name, 64)}: A person's changes")
        marker = PullRequestHeader(skill=branch.path)
        branch.pull = propose(branch.desk, branch.name, branch.pull, title, marker, text, False)
    else:
        project.publisher.post(branch.pull, Notice(key="emptied"), text)
        project.publisher.withdraw(branch.pull)
        branch.pull = branch.tip = None


def propose(
    desk: Desk,
    branch: str,
    old: PullRequest | None,
    title: str,
    marker: PullRequestHeader,
    body: str,
    pushed: bool,
) -> PullRequest | None:
    known = desk.known(marker.skill)
    pull = desk.project.publisher.propose(branch, old, title, marker, body, known)
    if pushed or pull != old or old is None:
        earlier = desk.summary.pull_requests.get(branch)
        status = earlier.status if earlier else "updated" if old else "opened"
        number, url = (pull.number, pull.url) if pull else (None, "")
        desk.summary.pull_requests[branch] = PullRequestLine(branch, number, title, url, status)
    return pull


def _title(skill: Target, fixes: list[Fix], discreet: bool) -> str:
    unproven = sum(fix.evidence.kind == "reviewed" for fix in fixes)
    if len(fixes) == 1 and not discreet:
        what, mark = fixes[0].title, " (unproven)"
    else:
        what, mark = f"Mend {count(len(fixes), 'finding')}", f" ({unproven} unproven)"
    return inert(f"{brief(skill.name, 64)}: {what}{mark if unproven else ''}")


def _settled_by(fixed: list[TrackedFinding], cases: list[TrackedFinding]) -> list[int]:
    """The issues that a merge would leave with nothing open."""
    numbers = {case.thread.number for case in fixed if isinstance(case.thread, Issue)}
    unsettled = {c.thread.number for c in cases if not (c.is_settled or c in fixed)}
    return sorted(numbers - unsettled)
