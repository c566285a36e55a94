"""GitHub failing in each way that it does. Nothing is doubled, and the error names the remedy."""

import math
import time
from types import SimpleNamespace

import pytest

from skillmend_core.errors import SkillmendError
from skillmend_core.forge.github import api
from tests.support.github import wire
from tests.support.github.wire import BAD_GATEWAY, CUT_OFF, DROPPED, LOGIN_PAGE, PUSH, WRITE
from tests.support.people import ACTIONS, BOT
from tests.support.repos import commit

pytest_plugins = "tests.support.forges"

WRITES = {
    "label": lambda f, at: f.create_labels({"skillmend": "Ours"}),
    "issue": lambda f, at: f.create_issue("New", "Text", []),
    "state": lambda f, at: f.set_issue_state(at.issue, "not_planned"),
    "comment": lambda f, at: f.add_comment(at.issue, "Second"),
    "edit": lambda f, at: f.edit_comment(at.issue, at.comment, "Edited"),
    "push": lambda f, at: f.push("new", at.commit, None),
    "propose": lambda f, at: f.open_pull_request("spare", "New", "Text"),
    "describe": lambda f, at: f.edit_pull_request(at.pull, "Edited", "Text"),
    "withdraw": lambda f, at: f.close_pull_request(at.pull),
}


@pytest.fixture
def at(github):
    """Something for each write to act on."""
    forge = github.forge()
    issue = forge.create_issue("Old", "Text", [])
    forge.add_comment(issue, "First")
    pull = github.open_pull_request("topic", {"a.md": "a"})
    github.store.run("branch", "spare", "topic")
    return SimpleNamespace(
        issue=issue,
        comment=forge.thread_comments(issue)[0],
        pull=forge.pull_request(pull),
        commit=commit(github.git, {"b.md": "b"}),
    )


@pytest.fixture
def clock(monkeypatch):
    """The seconds slept, none of which pass."""
    slept = []
    fake = SimpleNamespace(sleep=slept.append, time=lambda: time.time() + sum(slept))
    monkeypatch.setattr(api, "time", fake)
    return slept


def everything(github):
    return github.threads(), github.branches(), dict(github.repo.labels)


@pytest.mark.parametrize("login", [BOT, ACTIONS])
@pytest.mark.parametrize("fault", [BAD_GATEWAY, DROPPED], ids=["502", "dropped"])
def test_a_write_that_landed_without_an_answer_is_found_and_not_resent(github, at, fault, login):
    github.act_as(login)
    forge = github.forge()
    for name, write in WRITES.items():
        before, sent = everything(github), len(github.server.sent(WRITE))
        github.server.inject(fault, after=True)
        write(forge, at)
        assert len(github.server.sent(WRITE)) == sent + 1, name
        assert everything(github) != before, name


@pytest.mark.parametrize("fault", [BAD_GATEWAY, DROPPED, LOGIN_PAGE, CUT_OFF, wire.Reply(307, {})])
def test_a_write_that_was_lost_is_an_error_and_works_when_run_again(github, at, fault):
    forge = github.forge()
    for name, write in WRITES.items():
        before = everything(github)
        github.server.inject(fault)
        with pytest.raises(SkillmendError, match=r"(?i)run again") as caught:
            write(forge, at)
        assert everything(github) == before, name
        assert github.token not in str(caught.value)
        write(forge, at)
        assert everything(github) != before, name


def test_creating_an_issue_answers_502_after_it_succeeded(github):
    github.file_issue("New", "Text")
    github.server.inject(BAD_GATEWAY, after=True)
    issue = github.forge().create_issue("New", "Text", [])
    assert (issue.number, issue.author, len(github.issues())) == (2, BOT, 2)


def test_someone_elses_copy_is_not_taken_for_a_lost_write(github):
    github.file_issue("New", "Text")
    github.server.inject(BAD_GATEWAY)
    with pytest.raises(SkillmendError, match="502"):
        github.forge().create_issue("New", "Text", [])


def test_a_comment_that_landed_is_found_behind_a_newer_one(github, at):
    github.server.inject(BAD_GATEWAY, after=True)
    github.server.after_write = lambda request: github.comment(at.issue.number, "Quick")
    github.forge().add_comment(at.issue, "Second")
    assert github.see(at.issue.number).comments == ["First", "Second", "Quick"]


def test_a_write_that_times_out_after_it_landed(github, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 1)
    github.server.inject(wire.TIMEOUT, after=True)
    assert github.forge().create_issue("New", "Text", []).number == len(github.issues()) == 1


@pytest.mark.parametrize("fault", [BAD_GATEWAY, DROPPED], ids=["502", "dropped"])
def test_reads_are_tried_again(github, fault):
    number, tip = github.file_issue("Title", "Text"), github.push("topic", {"a.md": "a"})
    github.server.inject(fault, on="GET .*/issues$", times=2)
    github.server.inject(fault, on="info/refs", times=2)
    forge = github.forge()
    assert ([issue.number for issue in forge.issues()], forge.fetch("topic")) == ([number], tip)


@pytest.mark.parametrize("fault", [BAD_GATEWAY, DROPPED, LOGIN_PAGE, CUT_OFF, wire.Reply(200)])
def test_a_read_that_fails_is_never_taken_for_an_answer(github, fault):
    forge = github.forge()
    forge.default_branch()
    github.server.inject(fault, on="GET /api", times=math.inf)
    reads = (forge.issues, forge.pull_requests, forge.login, lambda: forge.is_maintainer("a"))
    for read in reads:
        with pytest.raises(SkillmendError, match=r"(?i)run again"):
            read()


def test_a_branch_that_cannot_be_read_is_not_taken_for_absent(github):
    github.server.inject(BAD_GATEWAY, on="info/refs", times=math.inf)
    with pytest.raises(SkillmendError, match="Could not fetch"):
        github.forge().fetch("topic")


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        (lambda: wire.rate_limit(7), 7),
        (lambda: wire.rate_limit(7, status=429), 7),
        (lambda: wire.error(429, "Slow down"), 60),
        (lambda: wire.quota_used_up(100), 100),
    ],
)
def test_a_short_rate_limit_is_waited_out(github, clock, limit, seconds):
    github.server.inject(limit())
    github.forge().create_issue("New", "Text", [])
    assert len(github.issues()) == 1
    assert sum(clock) == pytest.approx(seconds, abs=5)


def test_a_long_rate_limit_ends_the_runs_requests(github, clock):
    github.server.inject(wire.quota_used_up(1_830), on="")
    forge = github.forge()
    for read in (forge.issues, forge.pull_requests):
        with pytest.raises(SkillmendError, match=r"rate limit.* in 31 min"):
            read()
    assert (clock, len(github.server.requests)) == ([], 1)


@pytest.mark.parametrize("seconds", [0, 50])
def test_the_waits_of_one_run_are_bounded(github, clock, seconds):
    github.server.inject(wire.rate_limit(seconds), on="", times=math.inf)
    forge = github.forge()
    for _ in range(5):
        with pytest.raises(SkillmendError, match="rate limit"):
            forge.issues()
    assert sum(clock) <= api.RATE_LIMIT_SECONDS


def test_a_push_that_a_rule_refuses(github, at):
    github.server.refuse_pushes(github.repo)
    with pytest.raises(SkillmendError, match=r"GH013.*branch rules"):
        github.forge().push("new", at.commit, None)
    assert "new" not in github.branches()


def test_a_person_pushes_while_our_push_is_on_its_way(github, at):
    forge = github.forge()
    forge.push("new", forge.fetch("main"), None)
    theirs = []
    github.server.before_write = lambda request: theirs.append(github.push("new", {"c.md": "c"}))
    with pytest.raises(SkillmendError, match="moved"):
        forge.push("new", at.commit, forge.fetch("new"))
    assert [github.branches()["new"]] == theirs
    assert len(github.server.sent(PUSH)) == 2


def test_two_runs_create_one_label(github):
    github.server.before_write = lambda request: github.repo.labels.update(skillmend="Skillmend")
    github.forge().create_labels({"skillmend": "Ours" * 50})
    assert list(github.repo.labels.values()) == ["Skillmend"]
