"""Who is a maintainer, what a token may do, and where it may be seen."""

import os
import shutil
from base64 import b64encode

import pytest

from skillmend_core.errors import SkillmendError
from tests.support.github.wire import BAD_GATEWAY, WRITE
from tests.support.people import ACTIONS, BOT, MAINTAINER, STRANGER
from tests.support.repos import commit

pytest_plugins = "tests.support.forges"

ROLES = {"admin": True, "maintain": True, "write": True, "triage": False, "read": False}


def checks(github):
    found = {check.name: check for check in github.forge().checks()}
    assert github.server.sent(WRITE) == []
    assert github.token not in repr(found)
    return found


@pytest.mark.parametrize("login", [BOT, ACTIONS])
def test_maintainers_are_those_who_may_push(github, login):
    github.act_as(login)
    github.repo.private = False
    github.repo.roles |= {role: role for role in ROLES}
    github.repo.members = {"maintain"}
    forge = github.forge()
    others = dict.fromkeys(["passer-by", "ghost", "deleted-1", "dependabot[bot]", ""], False)
    wanted = ROLES | others | {"Admin": True}
    assert {name: forge.is_maintainer(name) for name in wanted} == wanted
    sent = len(github.server.requests)
    assert {name: forge.is_maintainer(name) for name in wanted} == wanted
    assert len(github.server.requests) == sent


def test_a_permission_that_cannot_be_read_is_no_verdict(github):
    github.server.inject(BAD_GATEWAY, on="permission$", times=4)
    forge = github.forge()
    with pytest.raises(SkillmendError, match="502"):
        forge.is_maintainer(MAINTAINER)
    assert forge.is_maintainer(MAINTAINER)


def test_someone_who_only_reads_can_file_an_issue(github):
    github.act_as(STRANGER)
    forge = github.forge()
    forge.create_labels({"skillmend": "Ours"})
    assert forge.create_issue("Title", "Text", ["skillmend"]).labels == set()
    assert not forge.is_maintainer(STRANGER)
    with pytest.raises(SkillmendError, match="maintainer's token"):
        forge.is_maintainer(MAINTAINER)


def test_the_token_of_actions_has_no_user(github):
    github.act_as(ACTIONS)
    forge = github.forge()
    assert (forge.login(), forge.login()) == (None, None)
    assert len(github.server.sent("/user$")) == 1
    forge.create_labels({"skillmend": "Ours"})
    assert forge.create_issue("Title", "Text", ["skillmend"]).author == ACTIONS
    forge.push("topic", commit(github.git, {"a.md": "a"}), None)
    github.repo.actions_may_open_pulls = False
    with pytest.raises(SkillmendError, match="Allow GitHub Actions to create"):
        forge.open_pull_request("topic", "Title", "Text")


def test_a_token_that_may_not_write(github):
    github.act_as(BOT, writes=())
    forge = github.forge()
    with pytest.raises(SkillmendError, match="Give the token write access"):
        forge.create_issue("Title", "Text", [])
    with pytest.raises(SkillmendError, match="Give the token write access to contents"):
        forge.push("topic", forge.fetch("main"), None)


def test_issues_that_are_turned_off_are_no_quiet_night(github):
    github.repo.has_issues = False
    with pytest.raises(SkillmendError, match="Turn on Issues"):
        github.forge().issues()


def test_git_gets_the_token_in_no_argument_or_file(github, tmp_path, monkeypatch):
    spy = tmp_path / "bin" / "git"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{spy.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_TRACE_CURL", str(tmp_path / "trace"))
    forge = github.forge()
    forge.push("topic", commit(github.git, {"a.md": "a"}), None)
    assert github.push("topic", {"b.md": "b"}) == forge.fetch("topic")
    assert "--force-with-lease" in (tmp_path / "calls").read_text()
    forms = [github.token.encode(), b64encode(f"x-access-token:{github.token}".encode())]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files for form in forms if form in path.read_bytes()]


def test_the_users_own_git_credentials_and_rewrites_do_not_apply(github):
    origin = github.server.origin
    github.git.run("config", f"http.{origin}/.extraheader", "AUTHORIZATION: basic b2xkOm9sZA==")
    github.git.run("config", "url./nowhere/.pushInsteadOf", f"{origin}/")
    github.forge().push("topic", tip := commit(github.git, {"a.md": "a"}), None)
    assert github.branches()["topic"] == tip


def test_checks_of_a_classic_token_with_all_it_needs(github):
    github.act_as(MAINTAINER, scopes="gist, repo")
    assert {check.ok for check in checks(github).values()} == {True}


def test_checks_claim_no_right_that_they_could_not_see(github):
    github.act_as(ACTIONS)
    assert {name: check.ok for name, check in checks(github).items()} == {
        "token": True,
        "push": True,
        "issues": None,
        "pull requests": None,
        "actions": None,
        "signed commits": True,
    }


@pytest.mark.parametrize(
    ("login", "rights", "fields", "name", "remedy"),
    [
        (BOT, {"writes": ()}, {}, "push", "write access to contents"),
        (BOT, {"reads": ("contents",)}, {}, "issues", "Give the token"),
        (BOT, {"reads": ("contents",)}, {}, "pull requests", "Give the token"),
        (BOT, {"scopes": "gist"}, {}, "token", "has access to the repository"),
        (BOT, {"scopes": "gist"}, {"private": False}, "issues", "`repo` scope"),
        (BOT, {}, {"has_issues": False}, "issues", "Turn on Issues"),
        (BOT, {}, {"archived": True}, "issues", "Unarchive"),
        (STRANGER, {}, {}, "issues", "ask for write access"),
    ],
)
def test_a_failed_check_gives_the_remedy(github, login, rights, fields, name, remedy):
    github.act_as(login, **rights)
    vars(github.repo).update(fields)
    check = checks(github)[name]
    assert check.ok is False and remedy in check.detail


def test_checks_of_an_expired_token(github):
    github.server.tokens.clear()
    [check] = checks(github).values()
    assert check.ok is False and "gh auth login" in check.detail


def test_an_admin_is_told_that_actions_may_not_propose(github):
    github.act_as(MAINTAINER)
    github.repo.actions_may_open_pulls = False
    assert "are refused. For a night there: Turn on" in checks(github)["actions"].detail


@pytest.mark.parametrize(
    ("fields", "ok", "remedy"),
    [
        ({"signed_by_rule": ["*"]}, False, "Exclude `skillmend/"),
        ({"signed_by_rule": ["main"]}, None, "--gpg-sign main"),
        ({"signed_by_protection": ["main"]}, None, "--gpg-sign main"),
    ],
)
def test_a_rule_that_requires_signed_commits_is_noticed(github, fields, ok, remedy):
    github.act_as(MAINTAINER)
    vars(github.repo).update(fields)
    found = checks(github)
    assert found["signed commits"].ok is ok and remedy in found["signed commits"].detail
    assert "workflows wait until a maintainer approves" in found["actions"].detail
