"""Fixtures that put the `repo` fixture on a forge. Write `pytest_plugins = "tests.support.forges"`.

`people` runs a test on both forges; `local` and `github` run it on one. The environment and
skillmend.toml are set, so `repos.skillmend(...)` and `people.forge()` reach that forge.

    number = people.file_issue("deploy skips the tests", body, labels=["skillmend"])
    skillmend("triage", cwd=people.git.root)
    people.merge(people.pulls()[0].number, "squash")

For other skills, override `repo`, or call `people.push("main", files)`.
The verbs are in people.py, local_people.py and github_people.py.
"""

import pytest

from tests.support.github_people import GitHubPeople
from tests.support.local_people import LocalPeople


@pytest.fixture
def local(repo):
    return LocalPeople(repo)


@pytest.fixture
def github(repo, tmp_path_factory, monkeypatch):
    people = GitHubPeople(repo, tmp_path_factory.mktemp("github"), monkeypatch.setenv)
    yield people
    people.server.close()
    assert people.server.violations == []


@pytest.fixture(params=["local", "github"])
def people(request):
    return request.getfixturevalue(request.param)
