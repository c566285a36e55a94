"""The settings in the user's checkout, which count only once they are on the default branch."""

from skillmend_core.git import Git
from skillmend_core.settings import FILE, Settings, parse_settings


def working_settings(git: Git) -> Settings:
    file = git.root / FILE
    return parse_settings(Settings, file.read_bytes(), FILE) if file.exists() else Settings()
