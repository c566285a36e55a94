"""The forge that the settings choose."""

from dataclasses import dataclass
from operator import attrgetter

from skillmend_core.errors import UsageError
from skillmend_core.forge import Forge
from skillmend_core.settings import Settings, load_settings, settings_at
from skillmend_core.system.git import Git

_FORGE_SETTINGS = attrgetter("forge", "issues_repo", "machine_logins")


@dataclass(frozen=True)
class Connection:
    forge: Forge
    # The newest commit of the default branch, and the settings in it.
    base: str
    settings: Settings


def connect(git: Git) -> Connection:
    """Fetch the default branch, and open the forge that its settings name. It makes no checkout."""
    known = _newest_known_settings(git)
    forge = open_forge(git, known)
    if not (base := forge.fetch(forge.default_branch())):
        raise no_commit(forge.default_branch())
    settings = settings_at(git, base) or known
    if _FORGE_SETTINGS(settings) != _FORGE_SETTINGS(known):
        forge = open_forge(git, settings)
    return Connection(forge, base, settings)


def _newest_known_settings(git: Git) -> Settings:
    """The local forge fetches nothing, but the user may have fetched a move to GitHub."""
    own = load_settings(git)
    if own.forge == "local" and len(set(tips := git.default_tips())) == 2:
        fetched = settings_at(git, tips[1]) if git.is_ancestor(*tips) else None
        if fetched and fetched.forge != "local":
            return fetched
    return own


def no_commit(branch: str) -> UsageError:
    return UsageError(f"The branch {branch} has no commit. Commit your skills to it first.")


def open_forge(git: Git, settings: Settings) -> Forge:
    """Sends no request and writes no file."""
    if settings.forge == "github":
        from skillmend_core.forge.github import GitHubForge

        return GitHubForge(git, settings.issues_repo, settings.machine_logins)
    from skillmend_core.forge.local import LocalForge

    return LocalForge(git)
