"""Whether commits may be pushed. It runs no gate: it looks for a recorded pass."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import Scanner, documents
from skillmend_core.leaks.survey import Survey
from skillmend_core.settings import load_settings, load_user_settings
from skillmend_core.system.git import Git
from triage.review.commits import empty_commit, fork_point, parent_of, snapshot, tree_of
from triage.review.passes import passed_from

_SCANNED_COMMITS = 250


def require_passes(folder: Path, remote: str, sources: Sequence[str]) -> None:
    """Raises, with the command to run."""
    if not sources:
        return
    if not (git := Git.find(folder)):
        raise SkillmendError("Its folder is no git checkout. Write the folder's plain path.")
    settings = load_settings(git)
    for commit in dict.fromkeys(_commits(git, sources)):
        if not (new := git.run("rev-list", commit, "--not", f"--remotes={remote}").split()):
            continue
        fork = fork_point(git, commit)
        bases = passed_from(git, commit, settings.checks)
        same = fork != commit and tree_of(git, fork) == tree_of(git, commit)
        if not (same or any(_leaves_nothing_out(git, base, fork, remote) for base in bases)):
            raise SkillmendError(_remedy(git, fork, commit))
        _refuse_buried_credentials(git, Scanner(settings.leaks), new[:_SCANNED_COMMITS])


def _commits(git: Git, sources: Sequence[str]) -> Iterator[str]:
    for source in sources:
        for name in git.run("rev-parse", source).split() if source.startswith("--") else [source]:
            if not (commit := git.commit_of(name)):
                raise SkillmendError("It names something that is no commit here. Name the branch.")
            yield commit


def _leaves_nothing_out(git: Git, base: str, fork: str, remote: str) -> bool:
    """A pass of the last commit, or of some paths, says nothing of the rest."""
    if not git.commit_of(base):
        return False
    if tree_of(git, base) in (tree_of(git, fork), tree_of(git, empty_commit(git))):
        return True
    return not git.run("rev-list", "-1", base, "--not", fork, f"--remotes={remote}")


def _remedy(git: Git, fork: str, commit: str) -> str:
    base = parent_of(git, commit) if fork == commit else fork
    if commit == git.commit_of("HEAD") and base == fork:
        is_clean = tree_of(git, snapshot(git)) == tree_of(git, commit)
        command = "skillmend review" if is_clean else f"skillmend review {commit[:12]}"
    else:
        command = f"skillmend review {base[:12]}..{commit[:12]}"
    if load_user_settings().model.lower() == "none":
        command += " --model MODEL"
    return (
        f"The checks and the review have not passed on exactly the content of {commit[:12]}. "
        f"Run this, then push again:\n  {command}"
    )


def _refuse_buried_credentials(git: Git, scanner: Scanner, commits: Sequence[str]) -> None:
    """A review sees only the last state, and a push publishes each commit on the way to it."""
    for commit in commits:
        survey = Survey()
        # A merge adds what its other side has, and those commits are scanned on their own.
        if not git.commit_of(f"{commit}^2"):
            survey.add(scanner, documents.between(git, parent_of(git, commit), commit))
        if files := sorted(f for f, leak in survey.leaks if leak.category == "credential"):
            raise SkillmendError(
                f"Commit {commit[:12]} adds a credential in {files[0]}, and history is published "
                "too. Take it out of that commit with `git rebase -i`, or add it to leaks.allow."
            )
