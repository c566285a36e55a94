"""Did it work? From a merged fix to the team's counts in the report."""

import shutil
import subprocess
from datetime import UTC, date, datetime, timedelta

import pytest

from skillmend.night import reflect_half
from skillmend_core.issues.markers import UsageCounts, with_marker
from tests.support.logs import ClaudeLog, CodexLog, GeminiLog
from tests.support.people import MAINTAINER, STRANGER
from tests.support.repos import DEPLOY, commit, skillmend, write
from tests.support.world import (
    ADDRESS,
    SKILL,
    TESTS,
    Problem,
    World,
    corrected,
    installed,
    night,
    open_run,
)

FIXED = DEPLOY.replace(TESTS.old, TESTS.new)


def merge_a_fix(people, folder):
    night(people.git, World(TESTS).model(), logs=[corrected(people.git, folder / "first.jsonl")])
    people.merge(people.pulls()[0].number, "squash", delete_branch=True)


def calm(folder, text, number):
    for _ in range(number):
        log = ClaudeLog().user("Ship it").skill("deploy", text=text).say("Done.")
        log.write(folder / f"{log.session}.jsonl")
    return folder


def reflect(people, log):
    done = installed(people.git, World(TESTS), "reflect", log)
    assert (done.returncode, done.json["waiting"]) == (0, []), done.json
    return done.json


def share(people, logs, **env):
    """Counting needs no model."""
    done = skillmend("reflect", logs, cwd=people.git.root, env=env)
    assert (done.returncode, "the forge" in done.stdout) == (0, False), done.stdout


def tallies(people):
    return [text for text in people.see(1).comments if "Before and after" in text]


def counts(logs):
    [fix] = skillmend("report", "--json", logs).json["fixes"]
    return *fix["before"].values(), *fix["after"].values(), fix["result"]


@pytest.mark.parametrize(("forge", "triaged"), [("local", 1), ("local", 0), ("github", 0)])
def test_old_trouble_is_stale_and_new_trouble_reopens(request, tmp_path, forge, triaged):
    people = request.getfixturevalue(forge)
    merge_a_fix(people, tmp_path)
    if triaged:
        night(people.git, World().model())
    stale = reflect(people, corrected(people.git, tmp_path / "stale.jsonl"))
    assert (stale["issues"], stale["occurrences"]) == ([], [])

    reflect(people, corrected(people.git, tmp_path / "again.jsonl", text=FIXED))
    [issue] = people.issues()
    assert (issue.state, "did not hold" in str(issue.comments)) == ("open", True)

    model = World(Problem("smoketests", TESTS.new, "2. Test, and deploy if all pass.")).model()
    night(people.git, model)
    asked = next(q.text for q in model.questions if q.role == "edit")
    assert TESTS.new in asked.partition("the trouble came back")[2]
    assert [pull.state for pull in people.pulls()] == ["merged", "open"]


def test_trouble_with_neither_wording_is_no_evidence(local, tmp_path):
    merge_a_fix(local, tmp_path)
    night(local.git, World().model())
    log = corrected(local.git, tmp_path / "other.jsonl", text=DEPLOY.replace(TESTS.old, "2. Go."))
    reflect(local, log)
    assert [issue.state for issue in local.issues()] == ["completed"]
    assert counts(log) == (1, 1, 0, 0, "too few to tell")


def test_a_team_adds_up_its_counts_in_one_comment_each(github, tmp_path):
    mine, theirs, folder = tmp_path / "mine", tmp_path / "theirs", github.git.state_folder
    merge_a_fix(github, mine)
    for number in range(9):
        corrected(github.git, mine / f"{number}.jsonl")
    share(github, calm(mine, FIXED, 2))
    # Until a model has read them, nobody knows whether those nine had the fix's problem.
    assert counts(mine) == (1, 1, 2, 0, "too few to tell")
    reflect(github, mine)
    assert counts(mine) == (10, 10, 2, 0, "too few to tell")
    assert "Too few to tell." in skillmend("report", mine).stdout

    share(github, calm(mine, FIXED, 2))
    [comment] = tallies(github)
    assert "| 10 of 10 | 0 of 4 |" in comment

    # A fresh clone, with only some of the logs left, takes nothing back.
    shutil.rmtree(folder / "reflect")
    share(github, mine / "0.jsonl")
    assert tallies(github) == [comment]

    for login, machine in ((MAINTAINER, "desk"), (MAINTAINER, "laptop"), (STRANGER, "far")):
        github.act_as(login)
        shutil.rmtree(folder / "reflect")
        share(github, calm(theirs / machine, FIXED, 3), HOME=str(tmp_path / machine))
    forged = UsageCounts(key="0", counts={"1/1": {"0": (0, 0, 900, 900)}})
    github.comment(1, with_marker(forged, "Mine"), by=STRANGER)
    assert len(tallies(github)) == 3

    shutil.rmtree(folder / "reflect")
    github.act_as("skillmend")
    share(github, mine)
    assert counts(mine) == (10, 10, 10, 0, "less trouble")
    page = tmp_path / "page.html"
    said = skillmend("report", mine, "--html", page).stdout
    for text in (said, page.read_text()):
        assert "Less trouble: -100 points (95% interval -100 to -61)" in text
        assert "2 other machines" in text
    assert f"fix for issue 1, merged {date.today()}" in page.read_text()


def test_counts_stay_local_where_issues_are_public(github, tmp_path, home):
    merge_a_fix(github, tmp_path / "logs")
    github.repo.private = False
    logs = calm(tmp_path / "logs", FIXED, 1)
    share(github, logs)
    assert (tallies(github), counts(logs)) == ([], (1, 1, 1, 0, "too few to tell"))

    [snapshot] = home.rglob("fixes/*.json")
    snapshot.write_text(snapshot.read_text().replace('"version":1', '"version":2'))
    assert skillmend("report", "--json", logs).json["fixes"] == []


def test_a_fix_to_a_reference_file_is_placed_by_what_the_agent_read(local, tmp_path):
    name, old, new = "references/Steps.md", "Ship at once.\nThen rest.", "Test first.\nThen ship."
    commit(local.git, {f"skills/deploy/{name}": f"{old}\n"})
    world = World(Problem("smoketests", old, new, file=name))
    cases = [each | {"references": [name]} for each in world.Scenarios("smoketests")["scenarios"]]
    world.Scenarios = lambda _: {"cause": "It is silent.", "scenarios": cases}

    def trouble(make, text):
        folder = tmp_path / ".agents/skills/deploy"
        log = make().user("Ship it").skill("deploy", folder, DEPLOY)
        if make is ClaudeLog:
            numbered = "\n".join(f"{n:6}→{line}" for n, line in enumerate(text.split("\n"), 1))
            log.tool("Read", {"file_path": f"{folder}/{name}"}, numbered)
        elif make is GeminiLog:
            log.tool("read_file", {"file_path": f"{folder}/{name}"}, text)
        else:
            log.bash(f"git diff skills/deploy/{name}", new).bash(f"cat skills/deploy/{name}", text)
        log.say("Done.").user("No, that is wrong. You forgot smoketests.")
        return log.write(tmp_path / "logs" / f"{log.session}.jsonl")

    night(local.git, world.model(), logs=[trouble(ClaudeLog, old), trouble(GeminiLog, old)])
    local.merge(local.pulls()[0].number, "squash", delete_branch=True)
    night(local.git, World().model())
    assert reflect(local, trouble(CodexLog, old))["issues"] == []
    reflect(local, trouble(ClaudeLog, new))
    assert [issue.state for issue in local.issues()] == ["open"]
    assert counts(tmp_path / "logs") == (3, 3, 1, 1, "too few to tell")


@pytest.mark.parametrize("held", [True, False])
def test_only_the_fixs_own_problem_counts_and_a_useless_fix_can_be_taken_out(local, tmp_path, held):
    git, world = local.git, World(TESTS, ADDRESS)
    merge_a_fix(local, tmp_path / "logs")
    for text, own in ((DEPLOY, 4), (FIXED, 0 if held else 5)):
        for number in range(10):
            key = "smoketests" if number < own else "addresses"
            corrected(git, tmp_path / f"logs/{len(text)}-{number}.jsonl", key, text)
    run = open_run(git, world.model())
    reflect_half(run, list(tmp_path.glob("logs/*")), named=True, ask=False, yes=False)
    assert counts(tmp_path / "logs")[:4] == (11, 5, 10, 0 if held else 5)
    offers = [note.why for note in run.summary.advice if "changed nothing" in note.what]
    assert len(offers) == (not held)
    for offer in offers:
        command = offer.partition("checkout: ")[2]
        assert command in skillmend("report", tmp_path / "logs").stdout
        git.run("reset", "-q", "--hard", "main")
        subprocess.run(["sh", "-c", command], check=True)
        assert (git.root / SKILL).read_text() == DEPLOY


def test_a_session_had_a_fixed_instruction_only_if_its_checkout_did(local, tmp_path):
    git, old, new = local.git, "Keep commits small.", "Keep commits small. Install with pnpm."
    commit(git, {"AGENTS.md": f"# Rules\n\n{old}\n"})
    world = World(Problem("pnpm", old, new, skill="", file="AGENTS.md"))

    def session(days):
        log = ClaudeLog(str(git.root), start=datetime.now(UTC) + timedelta(days=days))
        log.user("Add a package").say("Done.").user("No, that is wrong. You forgot pnpm.")
        return log.write(tmp_path / "logs" / f"{log.session}.jsonl")

    night(git, world.model(), logs=[session(-2), session(-1)])
    local.merge(local.pulls()[0].number, "squash", delete_branch=True)
    night(git, World().model(), logs=[])
    write(git.root, {"AGENTS.md": f"# Rules\n\n{old}\n"})
    installed(git, world, "reflect", session(1))
    assert (local.see(1).state, counts(tmp_path / "logs")[:4]) == ("completed", (3, 3, 0, 0))
    write(git.root, {"AGENTS.md": f"# Rules\n\n{new}\n"})
    installed(git, world, "reflect", session(2))
    assert (local.see(1).state, counts(tmp_path / "logs")[:4]) == ("open", (3, 3, 1, 1))


def test_a_damaged_plugin_manifest_does_not_stop_the_counting(local, tmp_path):
    commit(local.git, {"agents/tester.md": "Test.\n", ".claude-plugin/plugin.json": "[" * 100_000})
    log = ClaudeLog(str(local.git.root))
    log.user("Test it").tool("Agent", {"subagent_type": "kit:tester", "prompt": "Go"})
    file = log.say("Done.").write(tmp_path / "log.jsonl")
    assert skillmend("reflect", "--model=none", file, cwd=local.git.root).returncode == 0


@pytest.mark.parametrize(("plugin", "after"), [("", 1), ("kit:", 0)])
def test_a_subagent_had_its_fix_only_if_the_checkout_defined_it(local, tmp_path, plugin, after):
    git, old, new = local.git, "Run the tests.", "Run the tests with pnpm."
    file = "agents/tester.md" if plugin else ".claude/agents/tester.md"
    text = f"---\nname: tester\ndescription: Tests a change.\n---\n\n{old}\n"
    commit(git, {file: text, ".claude-plugin/plugin.json": '{"name": "kit"}'})
    problem = Problem("pnpm", old, new, skill="tester", file="tester.md")
    local.file_issue("Tests", problem.issue)
    night(git, World(problem).model())
    local.merge(local.pulls()[0].number, "squash", delete_branch=True)
    night(git, World().model())

    def counted(wording, days):
        write(git.root, {file: text.replace(old, wording)})
        log = ClaudeLog(str(git.root), start=datetime.now(UTC) + timedelta(days=days))
        log.user("Test it").tool("Agent", {"subagent_type": f"{plugin}tester", "prompt": "Go"})
        share(local, log.say("Done.").write(tmp_path / "logs" / f"{log.session}.jsonl"))
        return counts(tmp_path / "logs")[:4:2]

    assert counted(new, -1) == (1, 0)
    assert counted(new, 1) == (1, after)
    assert counted(old, 2) == (1 + after, after)
