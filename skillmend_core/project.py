"""A skills repository at one commit of its default branch, with its forge."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.forge import Forge
from skillmend_core.forge.connect import open_forge
from skillmend_core.issues.backlog import Trust
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.leaks import Scanner
from skillmend_core.publisher import Publisher
from skillmend_core.settings import Settings, UserSettings, load_settings, settings_at
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git
from skillmend_core.targets.target import SKILL_FILE, Target, find_skills


@dataclass(frozen=True)
class Project:
    git: Git
    settings: Settings
    base: str
    # A temporary checkout of `base`, and the skills in it.
    root: Path
    skills: list[Target]
    publisher: Publisher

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

    def targets(self, case: TrackedFinding) -> list[Target]:
        """Most findings give a skill's plain name, which spares a search through them all."""
        return case.targets(self._by_name.get(case.finding.skill.lower(), self.skills))

    @cached_property
    def _by_name(self) -> dict[str, list[Target]]:
        named = defaultdict(list)
        for skill in self.skills:
            named[skill.name.lower()].append(skill)
        return named

    def skill_called(self, name: str) -> Target:
        """By its name, or its folder from the repository's root or the working folder."""
        folder = Path(name.removesuffix(SKILL_FILE))
        places = (self.git.root / folder).resolve(), folder.resolve()
        found = [s for s in self.skills if self.git.root / s.path in places]
        found = found or [s for s in self.skills if s.name.lower() == name.lower()]
        if len(found) != 1:
            choices = ", ".join(s.path for s in (found or self.skills)[:20]) or "(it has none)"
            raise UsageError(
                f"{name} is not one skill of the default branch. Give one of {choices}."
            )
        return found[0]


@contextmanager
def open_project(
    git: Git, user: UserSettings, summary: Summary, *, dry_run: bool = False
) -> Iterator[Project]:
    local = load_settings(git)
    forge = open_forge(git, local)
    if not (base := forge.fetch(forge.default_branch())):
        raise _no_commit(forge.default_branch())
    settings = settings_at(git, base) or local
    scanner = Scanner(settings.leaks, user.private_words)
    publisher = Publisher(
        Trust(forge, settings), git, scanner, summary.withheld if dry_run else None
    )
    with git.worktree(base) as tree:
        skills = own_skills(tree.root, settings)
        project = Project(git, settings, base, tree.root, skills, publisher)
        summary.discreet = project.issues_more_private
        try:
            yield project
        finally:
            # After a signal, other threads go on, and would judge files that are being deleted.
            publisher.closed = True


def newest_tip(git: Git, settings: Settings) -> str:
    """The forge's default branch or, offline, that branch as this clone last knew it."""
    with suppress(SkillmendError):
        forge = open_forge(git, settings)
        if commit := forge.fetch(forge.default_branch()):
            return commit
    if commit := git.default_tip():
        return commit
    raise _no_commit(git.default_branch)


def _no_commit(branch: str) -> UsageError:
    return UsageError(f"The branch {branch} has no commit. Commit your skills to it first.")


def own_skills(root: Path, settings: Settings) -> list[Target]:
    skills = [
        skill
        for skill in find_skills(root, settings.mirrors)
        if not any(fnmatch(f"{skill.path}/", f"{p.strip('/')}/*") for p in settings.exclude)
    ]
    for skill in skills:
        if (shown := skill.path.encode(errors="replace").decode()) != skill.path:
            raise UsageError(f"The name of {shown} is not UTF-8. Rename it, or `exclude` it.")
    return skills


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
