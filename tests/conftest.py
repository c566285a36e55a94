"""Every test gets a scratch HOME and a clean environment."""

import os

import pytest
from hypothesis import settings

from skillmend_core.home import cache_folder
from tests.support.repos import make_repo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

pytest_plugins = "tests.support.forges"

KEPT = ("PATH", "LANG", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST")


@pytest.fixture(scope="session")
def compiled_rules(tmp_path_factory):
    """The leak scanner's cache. It takes long to fill, and is keyed on the rules."""
    return tmp_path_factory.mktemp("rules")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, compiled_rules):
    folder = tmp_path_factory.mktemp("home")
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # The scanner keeps nothing in a folder that is a symlink.
    own_rules = cache_folder("rules")
    link_rules(compiled_rules, own_rules)
    yield folder
    link_rules(own_rules, compiled_rules)


def link_rules(source, target):
    for file in source.glob("*.vscdb"):
        if not (target / file.name).exists():
            (target / file.name).hardlink_to(file)


@pytest.fixture
def repo(tmp_path):
    """A git repository on `main` with one skill, `deploy`."""
    return make_repo(tmp_path / "repo")
