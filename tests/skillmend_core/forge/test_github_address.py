"""Which host is meant, and which token it may get. No request is sent."""

import os

import pytest

from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.forge.connect import open_forge
from skillmend_core.forge.github.address import Address, find_token, locate, parse_remote
from skillmend_core.settings import Settings
from tests.support.repos import commit

pytest_plugins = "tests.support.forges"

CLOUD, ENTERPRISE = "https://api.github.com", "https://git.example.com/api/v3"


@pytest.fixture
def gh(tmp_path, monkeypatch):
    """Install a `gh` that runs this shell script."""

    def install(script):
        (tmp_path / "gh").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "gh").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.mark.parametrize(
    ("origin", "api_url"),
    [
        ("https://github.com/acme/my.skills", CLOUD),
        ("https://me@www.GitHub.com/acme/my.skills.git/", CLOUD),
        ("git@github.com:acme/my.skills.git", CLOUD),
        ("ssh://git@ssh.github.com:443/acme/my.skills.git", CLOUD),
        ("acme@acme.ghe.com:acme/my.skills.git", "https://api.acme.ghe.com"),
        ("ssh://git@git.example.com:2222/acme/my.skills.git", ENTERPRISE),
        ("https://git.example.com:8443/acme/my.skills", "https://git.example.com:8443/api/v3"),
    ],
)
def test_origin_names_the_host_and_repository(repo, origin, api_url):
    repo.run("remote", "add", "origin", origin)
    assert locate(repo) == Address(api_url, "acme/my.skills")


def test_a_workflow_may_check_out_another_repository(repo, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", CLOUD)
    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/workflows")
    assert locate(repo).repository == "acme/workflows"
    repo.run("remote", "add", "origin", "https://github.com/acme/skills")
    assert locate(repo).repository == "acme/skills"


@pytest.mark.parametrize(
    "origin", ["/srv/skills.git", "http://me:{}@git.example.com/a/b", "https://me:{}@example.com/a"]
)
def test_an_origin_that_is_unusable_is_refused_and_not_shown(repo, origin):
    repo.run("remote", "add", "origin", origin.format("x" * 12))
    with pytest.raises(UsageError, match="GITHUB_API_URL") as caught:
        locate(repo)
    assert "x" * 12 not in str(caught.value)


def test_each_host_gets_only_its_own_token(monkeypatch, gh):
    gh('test -n "$GH_TOKEN" && echo "$GH_TOKEN"')
    monkeypatch.setenv("GH_TOKEN", "cloud\r\n")
    assert find_token(Address(CLOUD, "a/b")) == "cloud"
    with pytest.raises(SkillmendError, match="Set GH_ENTERPRISE_TOKEN, or run `gh auth login`"):
        find_token(Address(ENTERPRISE, "a/b"))
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "enterprise")
    assert find_token(Address(ENTERPRISE, "a/b")) == "enterprise"


def test_an_enterprise_runner_uses_its_own_token(monkeypatch):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_API_URL": ENTERPRISE, "GITHUB_TOKEN": "runner"}
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert find_token(Address(ENTERPRISE, "a/b")) == "runner"


def test_origin_and_a_login_of_gh_are_enough(github, monkeypatch, gh):
    for name in github.env:
        monkeypatch.delenv(name)
    gh(f'test "$*" = "auth token --hostname 127.0.0.1" && echo {github.token}')
    forge = github.forge()
    assert github.server.requests == []
    assert forge.issues() == []


def test_a_malformed_token_is_not_quoted(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "first\nsecond")
    with pytest.raises(UsageError, match="odd character") as caught:
        find_token(Address(CLOUD, "a/b"))
    assert "second" not in str(caught.value)


@pytest.mark.parametrize("name", ["tracker", "a/b/c", "a/..", "a/b?c"])
def test_issues_repo_must_be_a_name(github, name):
    with pytest.raises(UsageError, match="owner/name"):
        open_forge(github.git, Settings(forge="github", issues_repo=name))


@pytest.mark.parametrize("end", ["", ".git"])
def test_in_a_routine_git_goes_through_the_proxy_and_below_claude(github, end):
    proxy = github.server.origin.replace("//", "//local_proxy@") + "/git/acme/skills"
    assert parse_remote(proxy + end) == Address(CLOUD, "acme/skills", proxy + end)
    github.git.run("remote", "set-url", "origin", proxy)
    forge, tip = github.forge(), commit(github.git, {"a.md": "a"})
    forge.push(branch := f"{forge.branch_prefix()}deploy/fix-1", tip, None)
    assert forge.fetch(branch) == github.branches()["claude/skillmend/deploy/fix-1"] == tip
    with pytest.raises(SkillmendError, match="unrestricted branch pushes"):
        forge.push("skillmend/deploy/fix-1", tip, None)
    assert github.server.sent(r"\.git/") == []
