"""Git's answers are told from its failures, and temporary worktrees hold what was committed."""

import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.forge.rules import branch_ref
from skillmend_core.settings import load_settings
from skillmend_core.system.git import Git
from tests.support.repos import PERSON, commit, make_repo, skillmend, write
from tests.support.reviews import fake_token

SKILL = "skills/deploy/SKILL.md"
QUESTIONS = {
    "find": lambda git: Git.find(git.root),
    "commit_of": lambda git: git.commit_of("main"),
    "tips": lambda git: git.tips("refs/heads/main"),
    "is_ancestor": lambda git: git.is_ancestor("main", "main"),
    "files_at": lambda git: git.files_at("main", [SKILL]),
    "origin_url": lambda git: git.origin_url(),
    "default_branch": lambda git: git.default_branch,
    "applies_cleanly": lambda git: git.applies_cleanly("merge", "main"),
}
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="Needs git-lfs.")


@pytest.mark.parametrize("ending", ["kill -9 $$", "exit 137", "echo 'error: I/O' >&2; exit 1"])
def test_a_git_that_fails_gives_no_answer(repo, tmp_path, monkeypatch, ending):
    write(tmp_path, {"bin/git": f"#!/bin/sh\n{ending}\n"})
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for ask in QUESTIONS.values():
        with pytest.raises(SkillmendError, match="git "):
            ask(Git(repo.root))


def test_what_is_missing_is_no_error(repo, tmp_path):
    assert Git.find(tmp_path) is None
    assert [repo.commit_of(name) for name in ("none", "main^", "main^{tree}")] == [None] * 3
    assert (repo.tips("refs/heads/none", "refs/heads"), repo.origin_url()) == ({}, None)
    assert list(repo.files_at("main", ["none", "skills", "*", SKILL])) == [SKILL]


@pytest.mark.parametrize("content", ["", "\0" * 41, "junk\n", "1" * 40 + "\n"])
def test_a_damaged_default_branch_does_not_mean_default_settings(repo, content):
    repo.run("switch", "-qc", "other")
    write(repo.root, {".git/refs/heads/main": content})
    with pytest.raises(SkillmendError, match="refs/heads/main"):
        load_settings(Git(repo.root))


def test_a_lost_object_is_no_missing_file(repo):
    blob = repo.run("rev-parse", f"main:{SKILL}")
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(SkillmendError, match="does not have"):
        repo.files_at("main", [SKILL])


def test_a_conflict_is_told_from_a_failure(repo):
    repo.run("switch", "-qc", "other")
    commit(repo, {SKILL: "One\n"})
    repo.run("switch", "-q", "main")
    commit(repo, {SKILL: "Two\n"})
    with pytest.raises(SkillmendError, match="git merge failed"):
        repo.applies_cleanly("merge", "none", env=PERSON)
    assert not repo.applies_cleanly("merge", "other", env=PERSON)


@given(st.lists(st.sampled_from([*"a./@{\\[*~^:? \n語-", ".lock"]), max_size=4).map("".join))
def test_branch_names_follow_gits_rules(tmp_path_factory, name):
    git = Git(tmp_path_factory.getbasetemp())
    try:
        ours = bool(branch_ref(name))
    except SkillmendError:
        ours = False
    assert ours == (git.query("check-ref-format", f"refs/heads/{name}") is not None)


@pytest.mark.parametrize(
    ("default", "other"), [("develop", "feat"), ("stable", "develop"), ("develop", "master")]
)
def test_the_default_branch_is_never_the_one_that_is_checked_out(repo, tmp_path, default, other):
    repo.run("branch", "-m", default)
    repo.run("switch", "-qc", "skillmend/deploy/fix-1")
    assert Git(repo.root).default_branch == default
    repo.run("switch", "-qc", other)
    with pytest.raises(UsageError, match=r"git config skillmend\.defaultBranch NAME"):
        _ = Git(repo.root).default_branch
    repo.run("remote", "add", "origin", str(tmp_path / "origin.git"))
    with pytest.raises(UsageError, match="Could not ask origin"):
        _ = Git(repo.root).default_branch
    repo.run("init", "-q", "--bare", "-b", default, str(tmp_path / "origin.git"))
    repo.run("push", "-q", "origin", default, other)
    assert Git(repo.root).default_branch == default
    repo.run("config", "skillmend.defaultBranch", other)
    assert Git(repo.root).default_branch == other


@pytest.mark.parametrize("default", ["stable", "v2-line"])
def test_a_later_branch_called_main_is_not_taken_for_the_default(repo, default):
    repo.run("branch", "feature")
    assert Git(repo.root).default_branch == "main"
    repo.run("branch", "-m", default)
    repo.run("switch", "-qc", "main")
    with pytest.raises(UsageError, match="defaultBranch"):
        _ = Git(repo.root).default_branch


def test_the_default_branch_is_asked_for_only_where_it_matters(repo):
    repo.run("switch", "-qc", "develop")
    assert skillmend("lint", cwd=repo.root).returncode == 0
    commit(repo, {"a.py": f"token = '{fake_token()}'\n", "skillmend.toml": ""})
    for verb in ("lint", "review", "triage"):
        done = skillmend(verb, cwd=repo.root)
        assert (done.returncode, "skillmend.defaultBranch" in done.stderr) == (2, True)
    repo.run("config", "skillmend.defaultBranch", "main")
    assert skillmend("review", cwd=repo.root).returncode == 1


def test_a_worktree_leaves_nothing_in_the_repository(repo):
    commit(repo, {"a.md": "a", "a.md.bak": "b", "docs/b.md": "b"})
    before = sorted(repo.root.rglob("*"))
    with repo.worktree("main", ["skills", "a.md"]) as tree:
        assert sorted(p.name for p in tree.root.iterdir()) == [".git", "a.md", "skills"]
    assert not tree.root.exists()
    assert sorted(repo.root.rglob("*")) == before


def staged(tree, *ours):
    tree.stage_changes(ours)
    return tree.run("diff", "--cached", "--name-status").split()


def test_only_what_was_written_is_staged(tmp_path):
    git = make_repo(tmp_path / "repo", {"a.md": "a\r\n", "b.md": "b\r\n", "c.md": "c"})
    write(git.root, {".gitattributes": "*.md text\n", ".gitignore": "*.new\n"})
    git.run("add", ".gitattributes", ".gitignore")
    git.run("commit", "-qm", "Add attributes", env=PERSON)
    with git.worktree("main") as tree:
        write(tree.root, {"b.md": "B\r\n", "c.md": None, "d.new": "d", "e.new": "e"})
        assert staged(tree, "d.new", "none") == ["M", "b.md", "D", "c.md", "A", "d.new"]
        assert tree.call("show", ":b.md").stdout == b"B\r\n"


@needs_lfs
def test_files_that_predate_lfs_or_that_it_lost_are_left_alone(repo):
    commit(repo, {"old.png": b"\0old"})
    repo.run("lfs", "install", "--skip-repo")
    write(repo.root, {".gitattributes": "*.png filter=lfs -text\n", "lost.png": b"\0lost"})
    repo.run("add", ".gitattributes", "lost.png")
    shutil.rmtree(repo.root / ".git/lfs/objects")
    write(repo.root, {"kept.png": b"\0kept"})
    repo.run("add", "kept.png")
    repo.run("commit", "-qm", "Use LFS", env=PERSON)
    with repo.worktree("main") as tree:
        assert (tree.root / "kept.png").read_bytes() == b"\0kept"
        write(tree.root, {SKILL: "New\n"})
        assert staged(tree, SKILL) == ["M", SKILL]
