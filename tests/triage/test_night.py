import json
from dataclasses import replace
from itertools import cycle

import pytest

from tests.support.logs import ClaudeLog
from tests.support.repos import DEPLOY, skillmend
from tests.support.world import (
    ADDRESS,
    SKILL,
    TESTS,
    Problem,
    World,
    corrected,
    issue_body,
    night,
    review,
)


def test_a_log_becomes_a_pull_request_and_the_next_night_is_quiet(people, tmp_path):
    model, main = World(TESTS).model(), people.branches()["main"]
    logs = [corrected(people.git, tmp_path / "log.jsonl")]
    night(people.git, model, logs=logs)

    [issue], [pull] = people.issues(), people.pulls()
    assert issue.state == "open"
    assert people.read(SKILL, pull.branch) == DEPLOY.replace(TESTS.old, TESTS.new)
    assert "**0 of 3** with the old text" in pull.body
    assert "seen in 1 log: 1 correction" in pull.body
    [kept] = json.loads(people.read(".skillmend/evals/deploy.json", pull.branch))["evals"]
    edits = [q for q in model.questions if q.role == "edit"]
    assert edits and all(kept["prompt"] not in q.prefix + q.text for q in edits)
    assert people.branches()["main"] == main
    assert people.git.run("status", "--porcelain") == ""

    before = people.threads(), people.branches()
    again = night(people.git, model, logs=logs)
    assert (again.calls, again.issues, again.pull_requests) == (0, [], {})
    assert (people.threads(), people.branches()) == before


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_merge_closes_the_issue(people, method):
    number = people.file_issue("Tests", TESTS.issue)
    night(people.git, World(TESTS).model())
    people.merge(people.pulls()[0].number, method, delete_branch=True)
    assert night(people.git, World().model()).calls == 0
    assert people.see(number).state == "completed"


def test_a_rejection_is_decided_and_read_for_private_detail_and_closes_as_not_planned(people):
    vague = Problem("vibes", "", "", verdict="too vague")
    number = people.file_issue("Vague", vague.issue)
    assert night(people.git, World(vague).model()).calls == 2
    assert people.see(number).state == "not_planned"
    assert "Too vague" in str(people.see(number).comments)
    assert people.pulls() == []


def test_one_skill_has_one_pull_request_with_a_commit_for_each_finding(people):
    people.file_issue("Two", issue_body(TESTS, ADDRESS))
    night(people.git, World(TESTS, ADDRESS).model())
    [pull] = people.pulls()
    assert people.store.run("rev-list", "--count", f"main..{pull.branch}") == "2"
    assert pull.title.startswith("deploy: ") and pull.title.endswith(", and 1 more (2 unproven)")


def test_a_change_that_does_not_converge_leaves_only_a_comment(people):
    world = World(TESTS)
    world.Review = lambda prompt: review("critical", TESTS.new)
    number = people.file_issue("Tests", TESTS.issue)
    summary = night(people.git, world.model())
    assert list(people.branches()) == ["main"]
    assert len(people.see(number).comments) == len(summary.needs_person) == 1
    assert "It is unsafe" in str(people.see(number).comments)
    assert night(people.git, world.model()).calls == 0


def test_a_point_that_both_reviewers_raise_is_on_the_issue_once(local):
    world, quotes = World(TESTS), cycle([TESTS.new, TESTS.new[3:]])
    world.Review = lambda prompt: review("critical", next(quotes))
    number = local.file_issue("Tests", TESTS.issue)
    night(local.git, world.model())
    [comment] = local.see(number).comments
    assert str(comment).count("- Both reviewers") == 1


def test_a_small_edit_in_a_long_passage_is_shown_by_itself(local):
    lead = " ".join(f"Check host {number}." for number in range(60))
    long = replace(TESTS, old=f"{lead} {TESTS.old}", new=f"{lead} {TESTS.new}")
    local.push("main", {SKILL: DEPLOY.replace(TESTS.old, long.old)})
    local.file_issue("Tests", long.issue)
    night(local.git, World(long).model())
    [after] = [line for line in local.pulls()[0].body.split("\n") if line.startswith("+ ")]
    assert after.endswith(TESTS.new) and len(after) < 120


def test_a_denied_command_is_allowed_with_no_model(people, tmp_path):
    text = DEPLOY.replace("2. Deploy", "2. Run `gh run list --limit 5`, then deploy")
    people.push("main", {SKILL: text.replace("\n", "\r\n")})
    log = ClaudeLog().user("Ship").skill("deploy", people.git.root / "skills/deploy", text)
    log = log.deny("gh run list --limit 5").write(tmp_path / "log.jsonl")

    done = skillmend("run", log, "--json", cwd=people.git.root)

    assert (done.returncode, done.json["model_calls"]) == (0, 0), done.stdout
    [pull] = people.pulls()
    assert [each["branch"] for each in done.json["pull_requests"]] == [pull.branch]
    new = people.read(SKILL, pull.branch)
    assert "Bash(gh run list" in new
    assert new.count("\n") == new.count("\r\n")
    assert pull.body.split("\n")[1] == "> [!WARNING]"
    assert "**Replayed.**" in pull.body


def test_a_new_line_is_shown_alone_and_not_joined_to_the_line_above(local):
    problem = Problem("smoketests", "# Deploy\n", "# Deploy\n\nRun the *tests* first.\n")
    local.file_issue("Tests", problem.issue)
    night(local.git, World(problem).model())
    [pull] = local.pulls()
    assert "```diff\n  # Deploy\n+\n+ Run the *tests* first.\n```" in pull.body
