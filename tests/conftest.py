"""Every test gets a scratch HOME and a clean environment."""

import os

import pytest
from hypothesis import settings

from tests.support.repos import make_repo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

pytest_plugins = "tests.support.forges"

KEPT = ("PATH", "LANG", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


@pytest.fixture
def repo(tmp_path):
    """A git repository on `main` with one skill, `deploy`."""
    return make_repo(tmp_path / "repo")
