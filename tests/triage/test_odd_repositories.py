"""Repositories as people have them."""

from tests.support.repos import DEPLOY, commit, make_repo, skillmend, write
from tests.support.world import SKILL, TESTS, World, night

MOVED = {SKILL: f"{DEPLOY}\nSee [the notes](notes.md) first.\n", "skills/deploy/docs/notes.md": "N"}


def test_a_finding_may_call_a_skill_by_its_frontmatters_name(local):
    file = "skills/配備 [v2]/SKILL.md"
    local.push("main", {SKILL: None, file: DEPLOY})
    local.file_issue("Tests", TESTS.issue)
    night(local.git, World(TESTS).model())
    assert TESTS.new in local.read(file, local.pulls()[0].branch)


def test_a_mechanical_fix_is_shown_in_whole_words(local):
    local.push("main", MOVED)
    night(local.git, World().model(), logs=[])
    body = local.pulls()[0].body.replace("\\", "")
    assert "**Before:** See [the notes](notes.md) first." in body
    assert "**After:** See [the notes](docs/notes.md) first." in body


def test_a_mechanical_fix_is_not_made_again_on_another_link(local):
    local.push("main", MOVED)
    night(local.git, World().model(), logs=[])
    local.push("main", {SKILL: f"{DEPLOY}\nSee [news](news.md).\n", "skills/deploy/news.md": "N"})
    night(local.git, World().model())
    assert [pull.state for pull in local.pulls()] == ["closed"]


def test_a_branch_that_is_in_the_way_is_named_with_the_remedy(people):
    people.push("skillmend", {"README.md": "Set up."})
    people.file_issue("Tests", TESTS.issue)
    [error] = night(people.git, World(TESTS).model(), errors=True).errors
    assert "one called skillmend. Rename or delete" in error.why
    people.delete_branch("skillmend")
    assert night(people.git, World().model()).calls == 0
    assert len(people.pulls()) == 1


def test_a_remote_that_renamed_its_default_branch(repo):
    commit(repo, MOVED)
    repo.run("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/master")
    assert len(skillmend("run", "--json", cwd=repo.root).json["pull_requests"]) == 1


def test_skills_that_were_never_committed_do_not_pass_for_a_quiet_night(tmp_path):
    git = make_repo(tmp_path / "repo", {"README.md": "Skills."})
    write(git.root, MOVED)
    assert "committed on main" in skillmend("run", cwd=git.root).stdout
