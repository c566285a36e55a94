"""The pull request that presents a branch."""

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import Issue
from skillmend_core.issues.markers import Notice, PullRequestHeader
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import Status
from skillmend_core.publisher import TemplateText, Vouched
from skillmend_core.summary import PullRequestLine
from triage.issues import record
from triage.pull_requests.branch import Branch
from triage.pull_requests.diff import diff_block


def publish(branch: Branch) -> None:
    """Make the branch and its pull request say what the issues' records say. Safe to repeat."""
    project, tip = branch.project, branch.tip
    branch.update()
    # A commit that arrives after the merge is not merged.
    pull = branch.pull
    if pull and branch.tip != tip and project.forge.pull_request(pull.number).state != "open":
        raise SkillmendError(f"{pull.url} was merged or closed during this run. Run again.")
    if not (fixes := branch.pending):
        _close_if_empty(branch)
        return
    body = TemplateText(
        "triage",
        "pull_request",
        fixes=fixes,
        issues_more_private=project.issues_more_private,
        reference=Vouched(project.forge.issue_reference),
        diff_block=Vouched(diff_block),
        closes=_settled_by([tracked for tracked, _ in fixes], project.backlog.findings),
    )
    propose(branch, _title(branch), body, pushed=branch.tip != tip)
    for tracked, _ in fixes:
        if tracked.status is Status.READY:
            record(project, tracked, Status.PROPOSED, branch.pull.url if branch.pull else "")


def _close_if_empty(branch: Branch) -> None:
    """With no fix left, the pull request is closed, unless a person's changes are in it."""
    project, personal = branch.project, branch.history.has_personal
    if branch.pull is None:
        branch.tip = branch.tip if personal else None
        return
    keep = personal and project.git.run("diff", "--name-only", f"{project.base}...{branch.tip}")
    text = TemplateText(__package__, "emptied", keep=bool(keep))
    if keep:
        propose(branch, _title(branch), text, pushed=False)
    else:
        project.publisher.post_notice(branch.pull, Notice(key="emptied"), text)
        project.publisher.withdraw(branch.pull)
        branch.pull = branch.tip = None


def propose(
    branch: Branch, title: TemplateText, body: TemplateText, *, pushed: bool, trim: bool = False
) -> None:
    """Open the branch's pull request, or bring it up to date."""
    project, old, lines = branch.project, branch.pull, branch.project.summary.pull_requests
    header, known = PullRequestHeader(skill=branch.path, trim=trim), project.known(branch.path)
    pull = branch.pull = project.publisher.propose(branch.name, old, title, header, body, known)
    if pushed or pull != old or old is None:
        status = (
            lines[branch.name].status if branch.name in lines else "updated" if old else "opened"
        )
        number, url = (pull.number, pull.url) if pull else (None, "")
        shown = project.publisher.fill(title).strip()
        lines[branch.name] = PullRequestLine(branch.name, number, shown, url, status)


def _title(branch: Branch) -> TemplateText:
    return TemplateText(
        __package__,
        "title",
        name=Vouched(branch.project.target(branch.path).name),
        fixes=branch.pending,
        issues_more_private=branch.project.issues_more_private,
    )


def _settled_by(fixed: list[TrackedFinding], findings: list[TrackedFinding]) -> list[int]:
    """The issues that a merge would leave with nothing open."""
    numbers = {tracked.thread.number for tracked in fixed if isinstance(tracked.thread, Issue)}
    unsettled = {c.thread.number for c in findings if not (c.is_settled or c in fixed)}
    return sorted(numbers - unsettled)
