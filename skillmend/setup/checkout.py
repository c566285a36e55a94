"""The settings in the user's checkout, which count only once they are on the default branch."""

from skillmend_core.settings import FILE, Settings, parse_settings
from skillmend_core.system.git import Git


def working_settings(git: Git) -> Settings:
    file = git.root / FILE
    return parse_settings(Settings, file.read_bytes(), FILE) if file.exists() else Settings()
