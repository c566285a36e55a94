"""Every test gets a scratch HOME and a clean environment."""

import os
from contextlib import suppress

import pytest
from hypothesis import settings

from skillmend_core.system.home import cache_folder
from tests.support import repos

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

pytest_plugins = ("tests.support.forges", "tests.support.sandbox")

KEPT = ("PATH", "LANG", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST")


def pytest_addoption(parser):
    explained = "start the installed program for each command, instead of forking one"
    parser.addoption("--installed", action="store_true", help=explained)


def pytest_configure(config):
    repos.ALWAYS_INSTALLED = config.getoption("--installed")


def pytest_itemcollected(item):
    """The forges' own tests show that they behave alike, so elsewhere GitHub's turn is slow."""
    forge = item.callspec.params.get("people") if hasattr(item, "callspec") else None
    if forge == "github" and item.path.parent.name != "forge":
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def new_home(tmp_path_factory, monkeypatch):
    """Moves to an empty HOME. The compiled leak rules come along: they take seconds to make."""
    # Above pytest's numbered folders, so that every worker and later runs share it.
    base = tmp_path_factory.getbasetemp()
    shared = next((p for p in base.parents if p.name.startswith("pytest-of-")), base)
    kept, caches = shared / "rules", []
    kept.mkdir(exist_ok=True)

    def move():
        folder = tmp_path_factory.mktemp("home")
        monkeypatch.setenv("HOME", str(folder))
        caches.append(cache_folder("rules"))
        link_rules([kept, *caches], caches[-1])
        return folder

    yield move
    link_rules(caches, kept)


def link_rules(sources, target):
    """File by file, since the scanner keeps nothing in a folder that is a symlink."""
    for file in (file for source in sources for file in source.glob("*.vscdb")):
        with suppress(FileExistsError):
            (target / file.name).hardlink_to(file)


@pytest.fixture(autouse=True)
def home(new_home, monkeypatch):
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # No test cuts the power, and waiting for the disk can take longer than the test.
    monkeypatch.setattr(os, "fsync", lambda _: None)
    return new_home()


@pytest.fixture
def repo(tmp_path):
    """A git repository on `main` with one skill, `deploy`."""
    return repos.make_repo(tmp_path / "repo")
