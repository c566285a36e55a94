"""Passes, each recorded against the exact content that earned it."""

from collections.abc import Sequence

from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal
from skillmend_core.text import digest
from triage.review.commits import tree_of
from triage.review.report import Report


def record(git: Git, report: Report, checks: Sequence[str]) -> None:
    """A failure takes back an earlier pass of the same change."""
    if report.files and report.verdict in ("pass", "fail"):
        key = _key(git, report.scope.head, checks)
        _journal(git).add(content=key, base=report.scope.base, verdict=report.verdict)


def passed_from(git: Git, commit: str, checks: Sequence[str]) -> list[str]:
    """The bases against which the commit's files passed."""
    key = _key(git, commit, checks)
    last = {row["base"]: row["verdict"] for row in _journal(git).rows() if row["content"] == key}
    return [base for base, verdict in last.items() if verdict == "pass"]


def _key(git: Git, commit: str, checks: Sequence[str]) -> str:
    return f"{tree_of(git, commit)} {digest(*checks)}"


def _journal(git: Git) -> Journal:
    git.state_folder.mkdir(exist_ok=True)
    return Journal(git.state_folder / "reviews.jsonl", version=1)
