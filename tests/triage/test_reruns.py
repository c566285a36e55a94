"""Whatever stops a night, a rerun ends where an undisturbed night would have."""

import math
import os
import re
import signal
import subprocess
from itertools import count

import pytest

from skillmend_core.errors import ModelUnavailable, SkillmendError
from skillmend_core.forge.github import api
from skillmend_core.issues.markers import Attempt, with_marker
from tests.support.github import openapi
from tests.support.github.wire import (
    BAD_GATEWAY,
    CUT_OFF,
    DROPPED,
    TIMEOUT,
    WRITE,
    quota_used_up,
    rate_limit,
)
from tests.support.github_people import GitHubPeople
from tests.support.kills import finish, kill_at_every_write, start
from tests.support.local_people import LocalPeople
from tests.support.model_server import ModelServer
from tests.support.people import ACTIONS, BOT
from tests.support.repos import make_repo, skillmend
from tests.support.waiting import PROGRAM, until
from tests.support.world import ADDRESS, TESTS, Problem, World, clone, corrected, is_quiet, night

VAGUE = Problem("vibes", "", "", verdict="too vague")
HOST = "db1.prod." + "corp.internal"
# Its first draft holds a leak.
LEAKY = Problem(TESTS.key, TESTS.old, TESTS.new, drafts=[f"2. Run the tests on {HOST}."])


def world():
    return World(LEAKY, ADDRESS, VAGUE)


@pytest.fixture
def stage(tmp_path_factory, monkeypatch, new_home):
    """Each call gives a new machine and forge, with an issue to reject and a log to read."""

    def new(kind="github"):
        folder = tmp_path_factory.mktemp("stage")
        new_home()
        monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
        git = make_repo(folder / "repo")
        if kind == "local":
            people = LocalPeople(git)
        else:
            people = GitHubPeople(git, folder, monkeypatch.setenv)
            servers.append(people.server)
        people.file_issue("Vague", VAGUE.issue)
        people.log = corrected(git, folder / "log.jsonl", session="one")
        return people

    servers = []
    yield new
    for server in servers:
        server.close()
        assert server.violations == []


def end_of(people):
    """All that a person could see, less what differs between two machines."""
    home = people.server.origin if people.kind == "github" else str(people.git.root)
    threads = [str(seen).replace(home, "") for seen in people.threads()]
    commits = {b: people.store.run("log", "--format=%T %B", b) for b in people.branches()}
    assert HOST not in str(threads) + people.store.run("log", "-p", "--all")
    assert people.git.run("status", "--porcelain") == ""
    return threads, commits


def play(people, scripted=None, errors=False):
    return night(people.git, (scripted or world()).model(), logs=[people.log], errors=errors)


def stumble(people, scripted=None):
    """A night that may fail. Gives its errors."""
    try:
        return play(people, scripted, errors=True).errors
    except SkillmendError as error:
        return [error]


_ENDS = {}


@pytest.fixture
def undisturbed(stage):
    if not _ENDS:
        play(people := stage())
        assert [seen.state for seen in people.threads()] == ["not_planned", "open", "open"]
        _ENDS["github"] = end_of(people)
    return _ENDS["github"]


@pytest.mark.parametrize("kind", ["local", "github"])
@pytest.mark.slow
def test_a_kill_at_every_write(stage, kind, tmp_path):
    play(calm := stage(kind))
    people = stage(kind)
    kinds = kill_at_every_write(people.git, world(), "run", people.log, kills=tmp_path / "kills")
    assert min(map(kinds.count, ("forge", "git", "state"))) >= 7, kinds
    assert end_of(people) == end_of(calm)
    assert len(people.git.run("worktree", "list").splitlines()) == 1


@pytest.mark.slow
def test_a_kill_after_every_write_of_a_pull_requests_life_with_a_new_runner_each_time(
    stage, new_home
):
    runners = []

    def killed_nights(people):
        code = -signal.SIGKILL
        while code == -signal.SIGKILL:
            runners.append(home := new_home())
            child = start(clone(people, home / "clone"), world(), "triage")
            people.server.after_write = lambda _, pid=child.pid: os.killpg(pid, signal.SIGKILL)
            code = finish(child)
        assert code == 0

    def life(people, nights):
        people.act_as(ACTIONS)
        people.file_issue("Tests", TESTS.issue)
        people.file_issue("Address", ADDRESS.issue)
        nights(people)
        people.comment(4, "/skillmend drop 2")
        nights(people)
        people.merge(4, "squash", delete_branch=True)
        nights(people)
        return end_of(people)

    calm = life(stage(), lambda people: night(people.git, world().model()))
    assert life(people := stage(), killed_nights) == calm
    assert len(runners) > 15
    assert [issue.state for issue in people.issues()] == ["not_planned", "not_planned", "completed"]


@pytest.mark.parametrize("fault", [BAD_GATEWAY, DROPPED, CUT_OFF], ids=["502", "lost", "cut"])
def test_every_write_lands_and_its_answer_is_a_fault(stage, undisturbed, fault):
    people = stage()
    people.server.inject(fault, after=True, times=math.inf)
    play(people)
    assert end_of(people) == undisturbed


@pytest.mark.slow
def test_a_write_that_lands_and_times_out(stage, undisturbed, monkeypatch):
    people = stage()
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 2)
    people.server.inject(TIMEOUT, on="POST .*/pulls$", after=True)
    stumble(people)
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 30)
    play(people)
    assert end_of(people) == undisturbed


@pytest.mark.slow
def test_every_write_is_lost_once(stage, undisturbed):
    people, lost = stage(), set()

    def lose_if_new(request):
        if (write := (request.line, b"" if "git-" in request.line else request.data)) not in lost:
            lost.add(write)
            raise ConnectionAbortedError

    people.server.before_write = lose_if_new
    assert any(not stumble(people) for _ in range(20))
    assert len(lost) >= 8
    assert end_of(people) == undisturbed


@pytest.mark.slow
def test_every_read_fails_for_one_night(stage, undisturbed):
    people, failed, down = stage(), set(), []

    def fail_if_new(request):
        read = request.line, str(request.query)
        if not down and read not in failed:
            failed.add(read)
            down.append(read)
        if read in down:
            raise ConnectionAbortedError

    people.server.before_read = fail_if_new
    for _ in range(30):
        down.clear()
        if not stumble(people) and not down:
            break
    assert len(failed) >= 8
    assert end_of(people) == undisturbed


def test_short_rate_limits_are_waited_out(stage, undisturbed):
    people = stage()
    for skip in range(8):
        people.server.inject(rate_limit(), on=r"^(POST|PATCH) /api", skip=skip)
    play(people)
    assert end_of(people) == undisturbed


@pytest.mark.parametrize("writes", [1, 4, 5])
@pytest.mark.slow
def test_a_used_up_quota_stops_the_night_and_says_when_to_come_back(stage, undisturbed, writes):
    people = stage()
    people.server.inject(quota_used_up(3000), on=r"^(POST|PATCH) /api", skip=writes)
    assert re.search(r"Run again in 5\d min", str(stumble(people)))
    play(people)
    assert end_of(people) == undisturbed


def test_after_a_refused_push_the_issue_stays_open_and_no_answer_is_bought_again(
    stage, undisturbed, new_home
):
    people = stage()
    people.server.refuse_pushes(people.repo)
    assert "branch rules" in str(stumble(people))
    assert (people.see(2).state, people.pulls()) == ("open", [])
    people.server.refuse_pushes(people.repo, False)
    new_home()
    assert night(people.git, world().model()).calls == 0
    assert end_of(people) == undisturbed


ROLES = ["Findings", "Match", "Decision", "Scenarios", "Play", "Draft", "Review", "PrivateDetails"]


def logged_out(_):
    raise ModelUnavailable("Not logged in.")


@pytest.mark.parametrize(
    "fault", [logged_out, lambda _: "Sure! I can help with that."], ids=["logged out", "garbage"]
)
def test_a_model_that_fails_in_each_role_gives_no_verdict(stage, undisturbed, fault):
    people = stage()
    for role in ROLES:
        setattr(broken := world(), role, fault)
        assert stumble(people, broken), role
        assert people.pulls() == []
    play(people)
    assert end_of(people) == undisturbed


@pytest.mark.parametrize("kind", ["local", "github"])
@pytest.mark.slow
def test_two_runs_at_once_in_one_checkout(stage, kind):
    play(calm := stage(kind))
    people = stage(kind)
    runs = [start(people.git, world(), "run", people.log) for _ in range(2)]
    assert list(map(finish, runs)) == [0, 0]
    assert end_of(people) == end_of(calm)


@pytest.mark.parametrize("lead", range(7))
@pytest.mark.slow
def test_a_second_machine_runs_a_whole_night_just_before_a_write_of_the_first(
    stage, lead, tmp_path
):
    people, writes, codes = stage(), count(), []
    people.file_issue("Tests", TESTS.issue)
    other = clone(people, tmp_path / "clone")

    def overtake(_):
        if next(writes) == lead:
            codes.append(finish(start(other, world(), "triage")))

    people.server.before_write = overtake
    night(people.git, world().model(), errors=True)
    night(people.git, world().model())
    assert codes == [0]
    [pull] = people.pulls()
    assert list(people.branches()) == ["main", pull.branch]
    assert people.store.run("rev-list", "--count", f"main..{pull.branch}") == "1"
    assert [len(issue.comments) for issue in people.issues()] == [1, 1]
    assert "a fix is proposed" in people.see(2).comments[0]
    people.server.requests.clear()
    assert night(people.git, world().model()).calls == 0
    assert people.server.sent(WRITE) == []


@pytest.mark.parametrize("worded_alike", [True, False])
@pytest.mark.slow
def test_two_machines_that_file_one_finding_at_once_make_one_fix(github, tmp_path, worded_alike):
    other, writes, codes = clone(github, tmp_path / "clone"), count(), []
    theirs = corrected(other, tmp_path / "theirs.jsonl", key="the smoketests")

    def overtake(_):
        if next(writes) == 0:
            codes.append(finish(start(other, World(TESTS), "reflect", theirs)))

    github.server.before_write = overtake
    ours = World(TESTS)
    if not worded_alike:
        found = World(TESTS).Findings
        ours.Findings = lambda p: {"findings": [found(p)["findings"][0] | {"direction": "Say."}]}
    night(github.git, ours.model(), logs=[corrected(github.git, tmp_path / "ours.jsonl")])

    [pull], [first, second] = github.pulls(), github.issues()
    assert (codes, first.state) == ([0], "open")
    assert github.store.run("rev-list", "--count", f"main..{pull.branch}") == "1"
    assert second.state == ("not_planned" if worded_alike else "open")
    assert ("repeats finding 1" if worded_alike else "more evidence") in second.comments[0]
    assert is_quiet(github)


@pytest.mark.slow
def test_sigterm_leaves_no_worktree_and_no_verdict(local, tmp_path):
    started = tmp_path / "started"
    local.configure(f'after_edit = "touch {started}; sleep 100"')
    number = local.file_issue("Tests", TESTS.issue)
    with ModelServer(World(TESTS)) as server:
        command = [PROGRAM, "triage", "--model", "api:openai:world"]
        env = os.environ | server.environment()
        with subprocess.Popen(command, cwd=local.git.root, env=env) as child:
            until(started.exists)
            child.terminate()
    assert child.returncode == 128 + signal.SIGTERM
    assert len(local.git.run("worktree", "list").splitlines()) == 1
    assert "In progress" in local.see(number).comments[0]


@pytest.mark.slow
def test_a_quiet_night_over_a_thousand_settled_issues(github):
    github.file_issue("Tests", TESTS.issue)
    github.file_issue("Address", ADDRESS.issue)
    night(github.git, world().model())
    done = with_marker(Attempt(finding=1, number=1, status="rejected"), "Rejected.")
    for _ in range(1000):
        number = github.file_issue("Vague", VAGUE.issue)
        github.comment(number, done, by=BOT)
        github.close(number, "not_planned")
    github.server.requests.clear()

    run = skillmend("run", "--model", "claude", "--json", cwd=github.git.root)

    assert (run.returncode, run.json["model_calls"]) == (0, 0), run.stdout
    assert github.server.sent(WRITE) == []
    assert len(github.server.requests) < 30


def test_the_stand_in_holds_these_requests_to_githubs_description(undisturbed):
    if not openapi.DESCRIPTION.exists():
        pytest.skip("GitHub's OpenAPI description is not in .tools")
    assert openapi.violations("POST", "/repos/acme/skills/pulls", {}, {"title": "No head"})
