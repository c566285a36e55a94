from contextlib import ExitStack

import pytest

from skillmend_core.errors import UsageError
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from tests.support.repos import DEPLOY, commit, make_repo, write
from tests.support.reviews import SKILL
from triage.review.changed_files import ChangedFiles
from triage.review.scope import find_scope


def changed(git, *names):
    scope = find_scope(git, Settings(), names)
    return git.run("diff", "--name-status", scope.base, scope.head).replace("\t", " ").split("\n")


@pytest.fixture
def work(repo, monkeypatch):
    """Two commits on a branch, and an untracked file. Meanwhile main has moved on."""
    commit(repo, {".gitignore": "ignored\n"})
    repo.run("branch", "work")
    commit(repo, {"theirs": "0"})
    repo.run("switch", "-q", "work")
    commit(repo, {"one": "1"})
    commit(repo, {"two": "2"})
    write(repo.root, {"new": "3", "ignored": "4"})
    monkeypatch.chdir(repo.root)
    return repo


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([], ["A new", "A one", "A two"]),
        (["main"], ["A new", "A one", "A two"]),
        (["work"], ["A one", "A two"]),
        (["HEAD~1"], ["A new", "A two"]),
        (["HEAD~2..HEAD~1"], ["A one"]),
        (["main..."], ["A one", "A two"]),
        (["one", "new"], ["A new", "A one"]),
        (["ignored"], ["A ignored"]),
        (["skills/deploy/", "two"], [f"A {SKILL}", "A two"]),
    ],
)
def test_what_each_target_covers(work, names, expected):
    assert changed(work, *names) == expected


def test_a_path_may_be_gone_linked_or_named_from_a_subfolder(work, monkeypatch):
    (work.root / "alias").symlink_to("skills/deploy")
    assert changed(work, "alias") == [f"A {SKILL}"]
    monkeypatch.chdir(work.root / "skills")
    write(work.root, {SKILL: None})
    assert changed(work, "deploy/SKILL.md") == [f"D {SKILL}"]


def test_a_name_that_is_both_a_ref_and_a_path_is_not_guessed(work):
    work.run("branch", "skills")
    with pytest.raises(UsageError, match="both a ref and a path"):
        changed(work, "skills")


def test_unpushed_commits_on_the_default_branch_are_new(repo):
    repo.run("update-ref", "refs/remotes/origin/main", "HEAD")
    commit(repo, {"one": "1"})
    assert changed(repo) == ["A one"]


def test_a_repository_with_no_commit_and_another_inside_it(tmp_path):
    git = Git(tmp_path.resolve())
    git.run("init", "-q")
    git.run("init", "-q", "inner")
    write(tmp_path, {"a*b": "1", "inner/x": "2"})
    assert changed(git) == ["A a*b"]


def test_a_commit_on_no_branch_is_not_trusted(repo):
    with repo.worktree("HEAD") as tree:
        fetched = commit(tree, {"x": "1"})
    assert not find_scope(repo, Settings(), [fetched]).trusted


def test_every_file_goes_to_one_review(tmp_path):
    files = {SKILL: DEPLOY, "copy/deploy/SKILL.md": DEPLOY, "skills/old/SKILL.md": "Old.\n"}
    git = make_repo(tmp_path / "r", files)
    more = f"{DEPLOY}4. Wait.\n"
    write(git.root, dict.fromkeys(files, more) | {"skills/old/SKILL.md": None})
    write(git.root, {"skills/deploy/scripts/go.sh": "true\n"})
    settings = Settings(mirrors={"skills/deploy": ["copy"]})

    with ExitStack() as stack:
        contents = ChangedFiles(git, settings, find_scope(git, settings, []), stack)
        assert [list(change.files) for change in contents.target_changes] == [["SKILL.md"]]
        [part] = contents.others.parts
    assert list(part.files) == ["skills/deploy/scripts/go.sh", "skills/old/SKILL.md"]


def checked_out(repo, had, change):
    commit(repo, had)
    write(repo.root, change)
    with ExitStack() as stack:
        changed = ChangedFiles(repo, Settings(), find_scope(repo, Settings(), []), stack, True)
        found = (path for path in changed.after.rglob("*") if path.is_file())
        files = {path.relative_to(changed.after).as_posix() for path in found} - {".git"}
        return files, [(each.after.path, list(each.files)) for each in changed.target_changes]


def test_only_the_changed_target_and_what_it_names_is_checked_out(repo):
    had = dict.fromkeys(
        ["skills/lint/SKILL.md", "skills/other/SKILL.md", "docs/a b.md", "x.py"], "A"
    )
    text = "Use the lint skill, as [this](../../docs/a%20b.md) says."
    files, changes = checked_out(repo, had, {"skills/deploy/SKILL.md": text})
    assert files == {"skills/deploy/SKILL.md", "skills/lint/SKILL.md", "docs/a b.md"}
    assert changes == [("skills/deploy", ["SKILL.md"])]


@pytest.mark.parametrize(
    ("file", "target", "name"),
    [
        (".claude/commands/git/ship.md", ".claude/commands/git/ship.md", "ship.md"),
        ("CLAUDE.md", "AGENTS.md", "CLAUDE.md"),
        ("docs/linked.md", "skills/linked", "SKILL.md"),
    ],
)
def test_a_change_is_put_down_to_the_target_that_owns_the_file(repo, file, target, name):
    (repo.root / "skills/linked").mkdir()
    (repo.root / "skills/linked/SKILL.md").symlink_to("../../docs/linked.md")
    had = {"AGENTS.md": "Test.", "docs/linked.md": "Old.", file: "@AGENTS.md\n\nBe brief."}
    _, changes = checked_out(repo, had, {file: "@AGENTS.md\n\nBe thorough."})
    assert changes == [(target, [name])]
