"""Repositories as people have them."""

import os
import sys

import pytest

from tests.support.repos import DEPLOY, PERSON, commit, make_repo, skillmend, write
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
    body = local.pulls()[0].body
    assert "\n- See [the notes](notes.md) first." in body
    assert "\n+ See [the notes](docs/notes.md) first." in body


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
    assert "a skill on main. Commit" in skillmend("run", cwd=git.root).stdout
    assert "FAIL  skills: Only files on main" in skillmend("doctor", cwd=git.root).stdout


@pytest.mark.parametrize("attribute", ["text", "text=auto", "text eol=crlf"])
def test_files_that_are_stored_with_crlf_keep_it_under_a_later_text_attribute(repo, attribute):
    commit(repo, {name: text.replace("\n", "\r\n") for name, text in MOVED.items()})
    commit(repo, {"other.md": "One\r\nTwo\r\n", "plain.md": "One\n"})
    write(repo.root, {".gitattributes": f"*.md {attribute}\n"})
    repo.run("add", ".gitattributes")
    repo.run("commit", "-qm", "Add attributes", env=PERSON)
    [branch] = night(repo, World().model(), logs=[]).pull_requests
    assert repo.run("diff", "--numstat", "main", branch) == f"1\t1\t{SKILL}"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_whose_name_is_not_utf8_is_refused(repo):
    commit(repo, {os.fsdecode(b"skills/caf\xe9/SKILL.md"): DEPLOY})
    done = skillmend("run", cwd=repo.root)
    assert done.returncode == 2
    assert "skills/caf? is not UTF-8" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        b"caf\xe9",
        rb"C:\Users" + rb"\bob_k\notes",
        b"/home/" + b"bob_k/notes",
        b'"bob_k@' + b'acme-corp.com"',
        b"https://db1.prod." + b"corp.internal/a",
    ],
)
def test_the_skills_own_words_beside_a_fix_do_not_stop_it(repo, words):
    commit(repo, MOVED | {SKILL: DEPLOY.encode() + b"\nAt %s [n](notes.md) %s\n" % (words, words)})
    assert night(repo, World().model(), logs=[]).pull_requests
