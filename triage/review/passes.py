"""Passes, each recorded against the exact content that earned it."""

from skillmend_core.git import Git
from skillmend_core.journal import Journal
from triage.review.commits import tree_of
from triage.review.report import Report


def record(git: Git, report: Report) -> None:
    """A failure takes back an earlier pass of the same change."""
    if report.files and report.verdict in ("pass", "fail"):
        tree, base = tree_of(git, report.target.head), report.target.base
        _journal(git).add(tree=tree, base=base, verdict=report.verdict)


def passed_from(git: Git, commit: str) -> list[str]:
    """The bases against which the commit's files passed."""
    tree = tree_of(git, commit)
    last = {row["base"]: row["verdict"] for row in _journal(git).rows() if row["tree"] == tree}
    return [base for base, verdict in last.items() if verdict == "pass"]


def _journal(git: Git) -> Journal:
    git.state_folder.mkdir(exist_ok=True)
    return Journal(git.state_folder / "reviews.jsonl", version=1)
