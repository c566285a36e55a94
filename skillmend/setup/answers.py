"""What init needs to know, and what it finds out by itself."""

import json
import os
from datetime import time
from enum import StrEnum
from importlib.metadata import distribution
from pathlib import Path

from pydantic import BaseModel

from skillmend_core.forge.github.address import parse_remote
from skillmend_core.settings import FILE, Settings, UserSettings, parse_settings, read_toml
from skillmend_core.system.git import Git


class ForgeName(StrEnum):
    LOCAL = "local"
    GITHUB = "github"


class Nightly(StrEnum):
    NONE = "none"
    SINGLE = "single"
    MATRIX = "matrix"


class Answers(BaseModel):
    forge: ForgeName
    issues_repo: str | None = None
    model: str = "none"
    hook: bool = True
    file_publicly: bool = False
    stop_hook: bool = False
    pre_push_hook: bool = False
    workflow: Nightly = Nightly.NONE
    review_workflow: bool = False
    # None for the same as `model`.
    workflow_model: str | None = None
    source: str = ""
    # Not on the hour, when GitHub's queue is longest.
    at: time = time(3, 17)

    @property
    def wants_workflows(self) -> bool:
        return self.workflow != Nightly.NONE or self.review_workflow


def working_settings(git: Git) -> Settings:
    """Those in the checkout. They apply only once they are on the default branch."""
    file = git.root / FILE
    return parse_settings(Settings, file.read_bytes(), FILE) if file.exists() else Settings()


def names_forge(git: Git) -> bool:
    file = git.root / FILE
    return file.exists() and "forge" in read_toml(file.read_bytes(), FILE)


def likely_forge(git: Git) -> ForgeName:
    """Another host may be GitLab or Gitea, which must not be sent a GitHub token."""
    origin = parse_remote(git.origin_url() or "")
    named = os.environ.get("GITHUB_API_URL")
    if origin and (named or "github" in origin.host.split(".") or origin.host.endswith(".ghe.com")):
        return ForgeName.GITHUB
    return ForgeName.LOCAL


def installed_source() -> str:
    return source_from(distribution("skillmend").read_text("direct_url.json") or "{}")


def source_from(direct_url: str) -> str:
    """OWNER/NAME@COMMIT, if the installer recorded a repository on github.com."""
    match json.loads(direct_url):
        case {"url": str(url), "vcs_info": {"commit_id": str(commit)}} as record:
            address = parse_remote(url)
            if address and address.host == "github.com":
                return f"{Path(address.repository, record.get('subdirectory', ''))}@{commit}"
    return ""


def is_listed(git: Git, user: UserSettings) -> bool:
    return any(is_repository(git, path) for path in user.repositories)


def is_repository(git: Git, listed: Path | str) -> bool:
    return Path(listed).expanduser().resolve() == git.root.resolve()
