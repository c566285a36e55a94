import json
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from reflector.findings.advice import advise
from reflector.findings.outbox import Outbox, OutboxDraft
from skillmend.commands.status import command
from skillmend.night import night as framed
from skillmend.runs.records import RunRecord, last_runs, nights
from skillmend_core.errors import UsageError
from skillmend_core.issues.finding import Finding
from skillmend_core.system import home as places
from tests.support.people import STRANGER
from tests.support.repos import PERSON, skillmend
from tests.support.world import (
    ADDRESS,
    TESTS,
    Problem,
    World,
    clone,
    corrected,
    installed,
    night,
    open_run,
)


@pytest.fixture
def status(capsys):
    def show(git, ref=None, as_json=True, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit, match=str(code)):
            command.callback(ref, git.root, as_json)
        printed = capsys.readouterr().out
        return json.loads(printed) if as_json else printed

    return show


def follow(step, start):
    """Type the command in the step that starts so."""
    typed = next(text for text in re.findall("`(.+?)`", step) if start in text)
    subprocess.run(typed, shell=True, check=True, capture_output=True)


def failing(*problems):
    world = World(*problems)
    world.Draft = lambda _: {"title": "None", "edits": [], "why_none": "It needs a script."}
    return world


def test_an_empty_repository(local, status):
    assert "Nothing is open" in status(local.git, as_json=False)
    result = status(local.git)
    assert (result["pull_requests"], result["findings"], result["last_run"]) == ([], [], None)


def test_each_finding_says_who_it_waits_for(people, status):
    fixed = people.file_issue("Tests", TESTS.issue)
    night(people.git, World(TESTS).model())
    stuck = people.file_issue("Address", ADDRESS.issue)
    night(people.git, failing(TESTS, ADDRESS).model())
    new = people.file_issue("Rollback", Problem("rollback", "", "").issue)
    odd = people.file_issue("Odd", "It names no target.", labels=["skillmend"])

    result = status(people.git)
    assert {int(f["finding"]): (f["status"], f["waits_for"]) for f in result["findings"]} == {
        fixed: ("proposed", "a maintainer"),
        stuck: ("failed", "a maintainer"),
        new: ("filed", "the next run"),
        odd: ("unreadable", "a maintainer"),
    }
    (pull,) = result["pull_requests"]
    assert (pull["number"], pull["findings"]) == (people.pulls()[0].number, [str(fixed)])
    for finding in result["findings"][:2]:
        comment = str(people.see(int(finding["finding"])).comments[-1])
        assert finding["status_text"] in comment.lower()
        assert finding["status_text"] in status(people.git, as_json=False)

    told = status(people.git, f"#{fixed}", as_json=False)
    assert f"+ {TESTS.new}" in told and "It passed with the new text." in told
    told = status(people.git, str(stuck), as_json=False)
    assert "It needs a script." in told and "It failed with the old text." in told


def test_the_next_steps_work_as_typed(local, status, monkeypatch):
    for name, value in PERSON.items():
        monkeypatch.setenv(name, value)
    number = local.file_issue("Tests", TESTS.issue)
    night(local.git, failing(TESTS).model())
    follow(status(local.git)["findings"][0]["next"], "printf")
    assert status(local.git)["findings"][0]["waits_for"] == "the next run"

    night(local.git, World(TESTS).model())
    (pull,) = status(local.git)["pull_requests"]
    follow(pull["next"], " log ")
    follow(pull["next"], " merge ")
    result = status(local.git)
    assert result["pull_requests"] == [] and "no longer open" in result["findings"][0]["next"]

    night(local.git, World(TESTS).model())
    assert status(local.git)["findings"] == []
    (story,) = status(local.git, str(number))["findings"]
    assert [attempt["status"] for attempt in story["attempts"]] == ["failed", "merged"]


def test_sightings_are_shown_only_where_the_logs_are(github, status, tmp_path):
    log = corrected(github.git, tmp_path / "log.jsonl")
    night(github.git, World(TESTS).model(), logs=[log])
    number = str(github.issues()[0].number)
    (here,) = status(github.git, number)["findings"]
    (sighting,) = here["sightings"]
    assert TESTS.key in Path(sighting["file"]).read_text().splitlines()[sighting["line"] - 1]
    (there,) = status(clone(github, tmp_path / "clone"), number)["findings"]
    assert (there["logs"], there["sightings"]) == (1, [])
    assert there["attempts"][0]["tasks"][0]["new"]["passed"]


def test_a_strangers_issue_waits_for_the_approval_that_is_shown(github, status):
    number = github.file_issue("Tests", TESTS.issue, by=STRANGER)
    (finding,) = status(github.git)["findings"]
    github.comment(number, re.search("`(.+?)`", finding["next"])[1])
    assert status(github.git)["findings"][0]["waits_for"] == "the next run"


def test_a_full_pull_request_holds_up_the_next_finding(local, status):
    local.push("main", {"skillmend.toml": "[night]\nfixes_per_pull_request = 1\n"})
    for problem in (TESTS, ADDRESS):
        local.file_issue(problem.key, problem.issue)
    night(local.git, World(TESTS, ADDRESS).model())
    assert status(local.git)["findings"][1]["next"] == "Merge or decline pull request 3 first."


def test_it_takes_few_requests_and_writes_nothing(github, status):
    for number in range(40):
        github.comment(github.file_issue(f"Tests {number}", TESTS.issue), "Seen here too.")
    before = len(github.server.requests)
    assert len(status(github.git)["findings"]) == 40
    assert len(github.server.requests) - before <= 20


@pytest.mark.parametrize("ref", ["9", "deploy", "1.2", ""])
def test_an_unknown_finding_is_refused(local, ref):
    local.file_issue("Tests", TESTS.issue)
    with pytest.raises(UsageError, match="finding"):
        command.callback(ref, local.git.root, as_json=False)


def test_a_pull_requests_number_leads_to_the_pull_request(local):
    local.file_issue("Tests", TESTS.issue)
    installed(local.git, World(TESTS), "triage")
    with pytest.raises(UsageError, match=r"2 is a pull request.*log -p main\.\.skillmend/"):
        command.callback("2", local.git.root, as_json=False)


def test_a_night_shows_its_cost_and_a_quiet_one_what_is_still_open(local):
    local.file_issue("Tests", TESTS.issue)
    ran = installed(local.git, World(TESTS), "triage").json
    last = skillmend("status", "--json", cwd=local.git.root).json["last_run"]
    assert ran["model_calls"] > 0 and last["verb"] == "triage"
    assert all(last[key] == ran[key] for key in ("model_calls", "tokens", "cost_usd"))
    quiet = skillmend("run", cwd=local.git.root).stdout
    assert "Nothing new.\nStill open:\n  Pull request 2, which waits for a maintainer" in quiet


def test_the_runs_of_a_handoff_are_one_night(repo):
    start = datetime(2027, 1, 1, tzinfo=UTC)
    runs = [(0, "handoff", 75), (50, "handoff", 75), (51, "none", 0), (52, "handoff", 75)]
    for hour, model, code in [*runs, (53, "handoff", 0), (54, "handoff", 0)]:
        spent = {"verb": "run", "model": model, "model_calls": 2, "tokens": 10}
        time = start + timedelta(hours=hour)
        RunRecord(time=time, repository=repo.root, exit_code=code, errors=[], **spent).save()
    assert [(n.runs, n.model_calls, n.tokens, n.exit_code) for n in nights(repo)] == [
        (1, 2, 10, 0),
        (3, 6, 30, 0),
        (1, 2, 10, 0),
        (1, 2, 10, 75),
    ]


def test_an_interrupted_run_keeps_its_cost_and_an_old_record_still_opens(
    local, status, monkeypatch
):
    monkeypatch.setattr("sys.argv", ["skillmend", "run"])
    old = {"version": 1, "time": "2026-01-01T00:00Z", "repository": str(local.git.root)}
    old |= {"exit_code": 0, "errors": [], "by": "schedule"}
    (places.cache_folder("runs") / "runs.jsonl").write_text(json.dumps(old))
    run = open_run(local.git, World().model())
    with pytest.raises(KeyboardInterrupt), framed(run, as_json=True):
        run.askers[0].budget.spend(500, 0.25)
        raise KeyboardInterrupt
    (shown,) = status(local.git)["runs"]
    assert (shown["result"], shown["cost_usd"]) == ("interrupted", 0.25)
    assert list(last_runs(local.git)) == ["schedule"]


def test_real_handoff_steps_add_up(local, status):
    local.file_issue("Tests", TESTS.issue)
    steps, world = [], World(TESTS)
    for _ in range(2):
        steps.append(skillmend("triage", "--model=handoff", "--json", cwd=local.git.root).json)
        for each in steps[-1]["questions"]:
            page = Path(each["question"]).read_text()
            Path(each["answer"]).write_text(json.dumps(world.control(page) or {}))
    (shown,) = status(local.git)["runs"]
    assert (shown["runs"], shown["result"]) == (2, "waiting for answers")
    assert shown["tokens"] == sum(step["tokens"] for step in steps) > 0


def test_the_outbox_and_notes_are_shown_and_a_damaged_draft_is_an_error(local, status):
    finding = Finding(skill="deploy", category="other", description="It is slow.", direction="")
    outbox = Outbox(local.git)
    outbox.put(OutboxDraft(skill="skills/deploy", title="Slow", finding=finding))
    advise(open_run(local.git, World().model()), "Your machine", "Install jq.")
    shown = status(local.git, as_json=False)
    assert "not yet filed: skills/deploy: Slow" in shown and "Your machine: Install jq." in shown
    (outbox.folder / "broken.json").write_text("{")
    result = status(local.git, code=3)
    assert len(result["outbox"]) == 1 and "broken.json" in result["errors"][0]
