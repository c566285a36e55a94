"""The forge that the settings choose."""

from skillmend_core.forge import Forge
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git


def open_forge(git: Git, settings: Settings) -> Forge:
    """Sends no request and writes no file."""
    if settings.forge == "github":
        from skillmend_core.forge.github import GitHubForge

        return GitHubForge(git, settings.issues_repo)
    from skillmend_core.forge.local import LocalForge

    return LocalForge(git)
