"""Whether commits may be pushed. It runs no gate: it looks for a recorded pass."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import Leak, Scanner, documents
from skillmend_core.leaks.survey import Survey
from skillmend_core.settings import load_settings, load_user_settings
from skillmend_core.system.git import Git
from triage.review.commits import empty_commit, fork_point, parent_of, tree_of
from triage.review.messages import commit_messages, tag_message
from triage.review.passes import passed_from


def require_passes(folder: Path, remote: str, sources: Sequence[str]) -> None:
    """Raises, with the command to run."""
    if not sources:
        return
    if not (git := Git.find(folder)):
        raise SkillmendError(
            f"The push would run in {folder}, which is not a git checkout. "
            "Write that folder's path in the command, with no variables."
        )
    settings = load_settings(git)
    scanner = Scanner(settings.leaks, load_user_settings().private_words)
    for name, commit in dict(_commits(git, sources)).items():
        unpushed = (commit, "--not", f"--remotes={remote}")
        messages = [*tag_message(git, name), *commit_messages(git, *unpushed)]
        if leaks := _leaks_in(scanner, messages):
            raise SkillmendError(
                f"There is a leak ({leaks[0][1].category}) in {leaks[0][0]}. Reword it with "
                "`git rebase -i` or `git tag -f`, or add it to leaks.allow."
            )
        if git.run("rev-list", "-1", *unpushed):
            _require_pass(git, commit, remote, settings.checks)
            _refuse_credentials_in_history(git, scanner, unpushed)


def _require_pass(git: Git, commit: str, remote: str, checks: Sequence[str]) -> None:
    fork = fork_point(git, commit)
    same = fork != commit and tree_of(git, fork) == tree_of(git, commit)
    bases = passed_from(git, commit, checks)
    if not (same or any(_leaves_nothing_out(git, base, fork, remote) for base in bases)):
        raise SkillmendError(_remedy(git, fork, commit))


def _commits(git: Git, sources: Sequence[str]) -> Iterator[tuple[str, str]]:
    for source in sources:
        for name in git.run("rev-parse", source).split() if source.startswith("--") else [source]:
            if not (commit := git.commit_of(name)):
                raise SkillmendError("It names something that is no commit here. Name the branch.")
            yield name, commit


def _leaves_nothing_out(git: Git, base: str, fork: str, remote: str) -> bool:
    """A pass of the last commit, or of some paths, says nothing of the rest."""
    empty = empty_commit(git)
    if not git.commit_of(base):
        return False
    if tree_of(git, base) in (tree_of(git, fork), tree_of(git, empty)):
        return True
    return not git.run("rev-list", "-1", base, "--not", fork, f"--remotes={remote}")


def _remedy(git: Git, fork: str, commit: str) -> str:
    base = parent_of(git, commit) if fork == commit else fork
    if commit == git.commit_of("HEAD") and base == fork:
        is_clean = not git.run("--no-optional-locks", "status", "--porcelain", "-unormal")
        command = "skillmend review" if is_clean else f"skillmend review {commit[:12]}"
    else:
        command = f"skillmend review {base[:12]}..{commit[:12]}"
    if load_user_settings().model.lower() == "none":
        command += " --model MODEL"
    return (
        f"The checks and the review have not passed on exactly the content of {commit[:12]}. "
        f"Run this, then push again:\n  {command}"
    )


def _refuse_credentials_in_history(git: Git, scanner: Scanner, revisions: Sequence[str]) -> None:
    """A review sees only the last state, and a push publishes each commit on the way to it."""
    for row in git.run("rev-list", "--parents", *revisions).splitlines():
        commit, *parents = row.split()
        # What a merge takes from one of its parents is not the merge's own.
        added = set.intersection(
            *(
                set(_leaks_in(scanner, documents.between(git, parent, commit)))
                for parent in parents or [empty_commit(git)]
            )
        )
        if files := sorted(file for file, leak in added if leak.category == "credential"):
            raise SkillmendError(
                f"Commit {commit[:12]} adds a credential in {files[0]}, and history is published "
                "too. Take it out of that commit with `git rebase -i`, or add it to leaks.allow."
            )


def _leaks_in(scanner: Scanner, texts: Iterable[documents.Document]) -> list[tuple[str, Leak]]:
    survey = Survey()
    survey.add(scanner, texts)
    if survey.unread:
        file, reason = min(survey.unread.items())
        raise SkillmendError(f"{file} could not be scanned. {reason}")
    return sorted(survey.leaks, key=lambda found: (found[0], found[1].start))
