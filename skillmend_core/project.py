"""A skills repository at one commit of its default branch, with its forge."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import Forge
from skillmend_core.forge.connect import connect, no_commit
from skillmend_core.issues.backlog import Backlog, Trust, load_backlog
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.publisher import Publisher
from skillmend_core.run import Run
from skillmend_core.settings import Settings
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import TargetsByName, find_targets, target_called
from skillmend_core.targets.excerpt import all_text
from skillmend_core.targets.target import Target


@dataclass(frozen=True)
class Project:
    run: Run
    base: str
    # A temporary checkout of `base`, and the targets in it.
    root: Path
    targets: list[Target]
    publisher: Publisher

    @property
    def git(self) -> Git:
        return self.run.git

    @property
    def settings(self) -> Settings:
        return self.run.settings

    @property
    def summary(self) -> Summary:
        return self.run.summary

    @cached_property
    def backlog(self) -> Backlog:
        """The open issues' findings, read once."""
        return load_backlog(self.trust, self.targets)

    @property
    def trust(self) -> Trust:
        return self.publisher.trust

    @property
    def forge(self) -> Forge:
        """For reading. Writes go through the publisher."""
        return self.trust.forge

    @property
    def issues_more_private(self) -> bool:
        """Whether issues are more private than the skills, so that their text must stay there."""
        visibility = self.forge.visibility()
        return visibility.issues_private and not visibility.skills_private

    def target(self, path: str) -> Target:
        return Target(self.root, path)

    def known(self, path: str) -> str:
        """The target's published text. To repeat it leaks nothing."""
        return all_text(self.target(path)) if path else ""

    def targets_of(self, tracked: TrackedFinding) -> list[Target]:
        return tracked.candidates(self._by_name)

    @cached_property
    def _by_name(self) -> TargetsByName:
        return TargetsByName(self.targets)

    def target_called(self, name: str) -> Target:
        """By its name, or its path from the repository's root or the working folder."""
        return target_called(self.targets, name, self.git.root)


@contextmanager
def open_project(run: Run) -> Iterator[Project]:
    git, summary, connection = run.git, run.summary, connect(run.git)
    forge, base, settings = connection.forge, connection.base, connection.settings
    run.adopt(settings)
    withheld = summary.withheld if run.dry_run else None
    publisher = Publisher(Trust(forge, settings), git, run.scanner(), withheld)
    with git.worktree(base) as tree:
        targets = find_targets(tree.root, settings)
        project = Project(run, base, tree.root, targets, publisher)
        summary.issues_more_private = project.issues_more_private
        try:
            yield project
        finally:
            # After a signal, other threads go on, and would judge files that are being deleted.
            publisher.closed = True


def newest_tip(git: Git) -> str:
    """The forge's default branch or, offline, that branch as this clone last knew it."""
    with suppress(SkillmendError):
        return connect(git).base
    if commit := git.default_tip():
        return commit
    raise no_commit(git.default_branch)


@contextmanager
def run_lock(git: Git, progress: Callable[[str], None]) -> Iterator[None]:
    """One run at a time in a repository. A killed run's lock ends with it."""
    git.state_folder.mkdir(exist_ok=True)
    lock = FileLock(git.state_folder / "run.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another run in this repository to end.")
        held = lock.acquire()
    with held:
        yield
