"""A night's limits, its shards, and who hears of it."""

import json
from dataclasses import replace
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Barrier, Thread

import pytest

from skillmend.night import triage_half
from skillmend_core.errors import ModelUnavailable
from skillmend_core.issues.markers import Sighting, Sightings, with_marker
from tests.support.github.wire import WRITE
from tests.support.kills import finish, start
from tests.support.people import ACTIONS, STRANGER
from tests.support.repos import skillmend
from tests.support.world import (
    ADDRESS,
    SKILL,
    TESTS,
    World,
    clone,
    corrected,
    is_quiet,
    issue_body,
    named,
    night,
    open_run,
    review,
)

RELEASE = replace(ADDRESS, skill="release")


def two_skills(people, settings=""):
    """The second issue is the more frequent."""
    people.configure(settings)
    people.push("main", named("release"))
    people.file_issue("Tests", TESTS.issue)
    number = people.file_issue("Address", RELEASE.issue)
    logs = {key: Sighting(signals={"correction": 1}) for key in "ab"}
    people.comment(number, with_marker(Sightings(finding=1, logs=logs), "Again."))
    return World(TESTS, RELEASE)


def skills_proposed(people):
    return [pull.branch.split("/")[1] for pull in people.pulls()]


@pytest.mark.parametrize("limit", ["findings = 1", "model_calls = 70", "spend_usd = 0.7"])
def test_the_most_frequent_goes_first_and_none_is_begun_that_cannot_be_finished(local, limit):
    world = two_skills(local, f"[night]\n{limit}")
    summary = night(local.git, world.model(cost_usd=0.01))
    assert skills_proposed(local) == ["release"]
    assert ([note.what for note in summary.waiting], local.see(1).comments) == (["Finding 1"], [])
    night(local.git, world.model(cost_usd=0.01))
    assert skills_proposed(local) == ["release", "deploy"]


def test_when_the_time_is_up_findings_wait(local):
    summary = night(local.git, two_skills(local, "[night]\nminutes = 1e-9").model())
    assert (summary.calls, len(summary.waiting), local.pulls()) == (0, 2, [])


def test_a_low_limit_of_calls_does_not_put_every_finding_off_for_ever(local):
    world = two_skills(local, "[night]\nmodel_calls = 40")
    night(local.git, world.model())
    assert skills_proposed(local) == ["release"]


def test_limits_come_from_the_forge_and_not_from_an_old_checkout(github):
    github.push("main", {"skillmend.toml": 'forge = "github"\n[night]\nmodel_calls = 1'})
    github.file_issue("Tests", TESTS.issue)
    assert night(github.git, World(TESTS).model()).calls == 1


def test_reflecting_takes_its_limits_from_the_forge_too(github, tmp_path):
    github.push("main", {"skillmend.toml": 'forge = "github"\n[night]\nminutes = 1e-9\n'})
    log = corrected(github.git, tmp_path / "log.jsonl")
    summary = night(github.git, World(TESTS).model(), logs=[log], errors=True)
    assert (summary.calls, github.issues()) == (0, [])
    assert "minutes" in str(summary.errors)


def test_skills_are_worked_on_side_by_side(local):
    world, both = two_skills(local), Barrier(2, timeout=60)
    world.PrivateDetails = lambda _: (both.wait(), {"kinds": []})[1]
    night(local.git, world.model())
    assert sorted(skills_proposed(local)) == ["deploy", "release"]


def nights_on(people, world, days):
    for day in days:
        run = open_run(people.git, world.model())
        run.today = date(2026, 1, 1) + timedelta(day)
        triage_half(run)
    return run.summary


def test_a_finding_that_never_finishes_is_parked_for_a_person(people):
    number, world = people.file_issue("Tests", TESTS.issue), World(TESTS)
    world.Draft = lambda _: "I would rather not."
    assert nights_on(people, world, [0, 0, 0, 1, 2]).errors
    assert len(nights_on(people, world, [3]).needs_person) == 1
    assert "Parked" in people.see(number).comments[0]
    assert is_quiet(people)
    people.comment(number, "/skillmend retry")
    night(people.git, World(TESTS).model())
    assert len(people.pulls()) == 1


def test_a_trim_that_never_finishes_is_left_to_a_person(local):
    local.configure("[size]\nskill_tokens = 10\nallowance_tokens = 0")
    local.file_issue("Tests", TESTS.issue)
    world = World(TESTS)
    world.Cuts = lambda _: "I would rather not."
    assert not nights_on(local, world, [0, 0, 1]).needs_person
    assert "never finished" in nights_on(local, world, [2]).needs_person[0].why
    assert is_quiet(local)


def test_a_week_of_outage_parks_nothing(local):
    def down(_):
        raise ModelUnavailable("Not logged in.")

    local.file_issue("Tests", TESTS.issue)
    world = World(TESTS)
    world.Draft = down
    nights_on(local, world, range(7))
    nights_on(local, World(TESTS), [7])
    assert len(local.pulls()) == 1


def test_a_finding_has_three_tries(local):
    number, world = local.file_issue("Tests", TESTS.issue), World(TESTS)
    world.Review = lambda _: review("critical", TESTS.new)
    spent = []
    for _ in range(4):
        spent.append(night(local.git, world.model()).calls > 0)
        local.comment(number, "/skillmend retry")
    assert spent == [True, True, True, False]
    assert "will not try again" in str(local.see(number).comments)
    assert is_quiet(local)


def test_a_dry_run_shows_the_pull_request_and_writes_nothing(github):
    github.file_issue("Both", issue_body(TESTS, ADDRESS))
    summary = night(github.git, World(TESTS, ADDRESS).model(), dry_run=True)
    assert github.server.sent(WRITE) == []
    shown = [text for what, text in summary.withheld if what == "a pull request"]
    assert TESTS.new in shown[-1] and ADDRESS.new in shown[-1]


@pytest.mark.slow
def test_planned_shards_run_at_once_and_never_collide(github, tmp_path):
    github.act_as(ACTIONS)
    github.push("main", named("release") | named("idle"))
    both = github.file_issue("Both", issue_body(TESTS, RELEASE))
    github.file_issue("Tests", TESTS.issue, by=STRANGER)
    github.file_issue("Lost", replace(TESTS, skill="nothing").issue)

    def sharded_night(folder):
        jobs = skillmend("plan", "--json", cwd=github.git.root).json["include"]
        runs = [
            start(
                clone(github, folder / str(number)),
                World(TESTS, RELEASE),
                "triage",
                *(f"--{name}={value}" for name, value in job.items()),
            )
            for number, job in enumerate(jobs)
        ]
        assert set(map(finish, runs)) == {0}
        return jobs

    jobs = sharded_night(tmp_path / "first")
    assert [job["skill"] for job in jobs] == ["/inbox", "skills/deploy", "skills/release"]
    assert sum(job["share"] for job in jobs) == 1
    assert sorted(skills_proposed(github)) == ["deploy", "release"]
    assert [len(issue.comments) for issue in github.issues()] == [2, 1, 1]
    assert is_quiet(github)

    for pull in github.pulls():
        github.merge(pull.number, "squash")
    sharded_night(tmp_path / "second")
    # Neither job can be sure to see what the other has just recorded.
    sharded_night(tmp_path / "third")
    assert github.see(both).state == "completed"


@pytest.mark.slow
def test_a_handoff_night_goes_on_from_its_answers(local, tmp_path):
    log, world = corrected(local.git, tmp_path / "log.jsonl"), World(TESTS)
    for _ in range(15):
        done = skillmend("run", log, "--model", "handoff", "--json", cwd=local.git.root)
        if done.returncode != 75:
            break
        for each in done.json["questions"]:
            question, _, form = Path(each["question"]).read_text().rpartition("# Your answer")
            schema = json.loads(form.split("```json")[1].split("```")[0])
            Path(each["answer"]).write_text(json.dumps(world(question, schema)))
    assert done.returncode == 0, done.stdout
    [issue], [pull] = local.issues(), local.pulls()
    assert TESTS.new in local.read(SKILL, pull.branch)
    assert (len(issue.comments), "did not enforce" in pull.body) == (1, True)


@pytest.fixture
def notices(monkeypatch):
    """What apprise sends to a webhook on loopback."""

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    heard, server = [], HTTPServer(("127.0.0.1", 0), Hook)
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("SKILLMEND_NOTIFY", f"json://127.0.0.1:{server.server_port}/")
    yield heard
    server.shutdown()
    server.server_close()


def test_a_person_is_told_once_of_what_needs_them_and_of_a_failed_night(github, notices):
    github.file_issue("Tests", TESTS.issue, by=STRANGER)
    for _ in range(2):
        assert skillmend("triage", cwd=github.git.root).returncode == 0
    [notice] = notices
    assert "Issue 1: it needs a maintainer's approval" in notice["message"]

    github.server.tokens.clear()
    assert skillmend("triage", cwd=github.git.root).returncode == 3
    assert "token is wrong" in notices[1]["message"]
    assert github.token not in str(notices)


def test_a_night_that_cannot_read_its_settings_is_told_of(local, notices):
    local.configure("[night]\nfindngs = 3")
    assert skillmend("triage", cwd=local.git.root).returncode == 2
    assert "findngs" in notices[0]["message"]


def test_the_local_forge_is_refused_on_a_runner(repo):
    done = skillmend("triage", cwd=repo.root, env={"GITHUB_ACTIONS": "true"})
    assert (done.returncode, "which this runner deletes" in done.stderr) == (2, True)
