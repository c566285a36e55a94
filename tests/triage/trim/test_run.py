import pytest

from skillmend_core.errors import SkillmendError
from skillmend_core.project import open_project
from tests.support.repos import DEPLOY, skillmend
from tests.support.world import TESTS, World, night, open_run, review
from triage.trim.run import NoTrim, trim

SKILL = "skills/deploy/SKILL.md"
RARE = "## Rolling back\n\nWait 45 seconds, then undo the release. " + "Watch it closely. " * 20
LONG = f"{DEPLOY}\n{RARE.strip()}\n"
POINTER = "To roll back, read [the steps](references/rollback.md)."
MOVE = {"first": 6, "last": 7, "fate": "moved", "file": "references/rollback.md", "text": POINTER}


def trimmer(*answers):
    world, left = World(TESTS), list(answers)
    world.Cuts = lambda _: {"cuts": [left.pop(0) | {"reason": "Rare."}]}
    return world


def run_trim(people, world):
    with open_project(open_run(people.git, world.model())) as project:
        trim(project, project.target_called("deploy"))


def test_a_trim_moves_detail_and_accounts_for_it(people):
    people.push("main", {SKILL: LONG.replace("\n", "\r\n")})
    run_trim(people, trimmer(MOVE))
    [pull] = people.pulls()
    assert people.read(SKILL, pull.branch) == f"{DEPLOY}\n{POINTER}\n".replace("\n", "\r\n")
    assert people.read("skills/deploy/references/rollback.md", pull.branch).strip() == RARE.strip()
    assert "13–15: **moved** to references/rollback.md" in pull.body

    run_trim(people, trimmer())
    assert len(people.pulls()) == 1
    people.decline(pull.number)
    with pytest.raises(NoTrim, match="turned down"):
        run_trim(people, trimmer())


def test_a_draft_that_loses_a_number_is_sent_back(local):
    local.push("main", {SKILL: LONG})
    run_trim(local, trimmer(MOVE | {"fate": "merged", "text": "To roll back, undo it."}, MOVE))
    assert "45" in local.read("skills/deploy/references/rollback.md", local.pulls()[0].branch)


def test_a_trim_that_reviewers_stop_leaves_nothing(local):
    local.push("main", {SKILL: LONG})
    world = trimmer(*[MOVE] * 7)
    world.Review = lambda _: review("critical", POINTER)
    with pytest.raises(NoTrim, match="skill-review"):
        run_trim(local, world)
    assert list(local.branches()) == ["main"]


def test_a_trim_is_never_mixed_with_a_fix(local):
    local.push("main", {SKILL: LONG})
    local.file_issue("Tests", TESTS.issue)
    night(local.git, World(TESTS).model())
    with pytest.raises(SkillmendError, match="one pull request"):
        run_trim(local, trimmer(MOVE))


def test_the_command_names_the_skills_and_waits_for_a_model(repo):
    unknown = skillmend("trim", "nothing", cwd=repo.root)
    assert (unknown.returncode, "skills/deploy" in unknown.stderr) == (2, True)
    waiting = skillmend("trim", "deploy", "--json", cwd=repo.root)
    assert (waiting.json["pull_requests"], len(waiting.json["waiting"])) == ([], 1)


def test_a_trim_that_skillmend_withdrew_is_offered_again(local):
    local.push("main", {SKILL: LONG})
    run_trim(local, trimmer(MOVE))
    local.push("main", {SKILL: f"{LONG}\nMore.\n"})
    night(local.git, World().model())
    local.push("main", {SKILL: LONG})
    run_trim(local, trimmer(MOVE))
    assert [pull.state for pull in local.pulls()] == ["closed", "open"]


def test_a_trim_that_was_withdrawn_with_no_notice_is_offered_again_once(people):
    """Version 0.1.0 closed it and said nothing."""
    people.push("main", {SKILL: LONG})
    run_trim(people, trimmer(MOVE))
    people.push("main", {SKILL: f"{LONG}\nMore.\n"})
    forge = people.forge()
    forge.close_pull_request(forge.pull_requests()[0])
    people.push("main", {SKILL: LONG})
    run_trim(people, trimmer(MOVE))
    assert [pull.state for pull in people.pulls()] == ["closed", "open"]
    people.decline(people.pulls()[1].number)
    people.push("main", {"README.md": "Another file.\n"})
    with pytest.raises(NoTrim, match="turned down"):
        run_trim(people, trimmer())
