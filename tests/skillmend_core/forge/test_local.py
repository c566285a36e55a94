"""The local forge's files as people save them, and what git can tell about a branch."""

import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import Comment, local
from skillmend_core.forge.local import LocalForge
from skillmend_core.forge.local.page import Page, PageHeader, parse, render
from skillmend_core.project import open_project
from tests.support.local_people import LocalPeople
from tests.support.repos import DEPLOY, PERSON, make_repo, skillmend, write
from tests.support.world import TESTS, World, installed, night, open_run

SKILL = "skills/deploy/SKILL.md"
CLEAN = "---\ntitle: 404\nlabels: [skillmend, bug]\n---\n\nOne\n\nTwo\n\n## Comment\n\nAgreed\n"
SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": f"\ufeff{CLEAN}",
    "case": CLEAN.replace("title", "State: OPEN\nTitle").replace("Comment", "COMMENT"),
    "empty lines": f"\n{CLEAN}\n \n\n".replace("\n##", "\n\n\n##").replace("\nOne", "\n \nOne"),
    "tight": CLEAN.replace("\n\n## Comment\n\n", "\n## Comment\n").rstrip(),
    "commas": CLEAN.replace("[skillmend, bug]", "skillmend, bug"),
}
PIECES = ["\n", "\r", "---", "## Comment", " 1", " by a", "\\", "&#13;", "&amp;", " ", "語", "\x85"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


@given(st.text(), texts, texts)
def test_any_text_survives_its_file(title, body, comment):
    page = Page(PageHeader(title=title), f"a{body}z", [Comment(1, "a[bot]", f"a{comment}z")])
    assert parse(render(page)).header.title == title
    assert (parse(render(page)).body, parse(render(page)).comments) == (page.body, page.comments)


@given(texts, texts)
def test_no_text_can_pose_as_a_comment(body, comment):
    page = parse(render(Page(PageHeader(), body, [Comment(1, "a", comment)])))
    assert [(comment.id, comment.author) for comment in page.comments] == [(1, "a")]


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_reads_the_same_however_it_was_saved(repo, text):
    write(repo.state_folder, {"issues/7-deploy.MD": text, "issues/.7.md.swp": b"\xff"})
    forge = LocalForge(repo)
    [issue] = forge.issues()
    assert (issue.number, issue.title, issue.body) == (7, "404", "One\n\nTwo")
    assert issue.labels == {"skillmend", "bug"}
    forge.add_comment(issue, "Thanks")
    assert [comment.body for comment in forge.thread_comments(issue)] == ["Agreed", "Thanks"]
    assert forge.create_issue("Next", "Text", []).number == 8


@pytest.mark.parametrize(
    "title",
    ["deploy: skips the tests", "[bug] see #12", "`make` isn't run", '"Done" is early', "*: a: b:"],
)
def test_a_title_needs_no_quotes(title):
    assert parse(f"---\nTitle:  {title} \nstate: open\n---\nText").header.title == title


@pytest.mark.parametrize("text", ["deploy skips the tests.", "---\nlabels: bug\n---\n# On deploy"])
def test_an_issue_in_plain_words_needs_no_label(repo, text):
    write(repo.state_folder, {"issues/1.md": text})
    with open_project(open_run(repo, World().model())) as project:
        assert [tracked.finding.skill for tracked in project.backlog.findings] == ["deploy"]


def test_a_file_needs_no_header(repo):
    write(repo.state_folder, {"issues/1.md": "# Deploy skips the tests\n\nText\n"})
    [issue] = LocalForge(repo).issues()
    assert (issue.title, issue.state) == ("Deploy skips the tests", "open")


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("2.md", "---\nstate: maybe\n---\n", "state: Input should be 'open'"),
        ("2.md", "---\nlables: a\n---\n", "lables"),
        ("2.md", "---\nversion: 2\n---\n", "version"),
        ("2.md", "---\nlabels: [\n---\n", "not YAML"),
        ("2.md", "---\ntitle: a\n", "not YAML"),
        ("2.md", "---\n- a\n---\n", "Mend it"),
        ("2.md", "Text".encode("utf-16"), "Save it as UTF-8"),
        ("deploy.md", "Text", "no number of its own"),
        ("1 copy.md", "Text", "no number of its own"),
        ("2.md", f"---\nlabels: [{'a,' * 60_000}]\n---\n", "100,000 characters"),
        ("2.md", "a" * (10**7 + 1), "10,000,000 bytes"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_damaged_file_is_named_with_its_remedy(repo, name, content, remedy):
    write(repo.state_folder, {"issues/1.md": "Text", f"issues/{name}": content})
    with pytest.raises(SkillmendError, match=remedy) as caught:
        LocalForge(repo).issues()
    assert [c.detail for c in LocalForge(repo).checks() if not c.ok] == [str(caught.value)]


def test_reading_leaves_no_trace(repo):
    forge = LocalForge(repo)
    assert (forge.issues(), forge.pull_requests(), forge.checks()[0].ok) == ([], [], True)
    assert not repo.state_folder.exists()


@pytest.fixture
def proposed(repo):
    people = LocalPeople(repo)
    people.push("fix", {SKILL: f"{DEPLOY}4. Run the tests.\n"})
    LocalForge(repo).open_pull_request("fix", "Title", "Text")
    return people


def state(repo):
    return LocalForge(repo).pull_request(1).state


def test_a_branch_that_is_checked_out_is_left_alone(proposed, repo):
    repo.run("switch", "fix")
    with pytest.raises(SkillmendError, match="checked out"):
        LocalForge(repo).push("fix", repo.commit_of("main"), repo.commit_of("fix"))


def test_a_squash_that_was_reworded_is_a_merge(proposed, repo):
    repo.run("merge", "--squash", "fix")
    write(repo.root, {SKILL: f"{DEPLOY}4. Run all tests.\n"})
    repo.run("commit", "-a", "--no-edit", env=PERSON)
    assert state(repo) == "merged"


def test_a_merge_after_a_persons_own_commit(proposed, repo):
    proposed.push("fix", {SKILL: f"{DEPLOY}4. Run all tests.\n"})
    assert state(repo) == "open"
    proposed.merge(1, "squash", delete_branch=True)
    assert state(repo) == "merged"


def test_a_commit_that_was_amended_and_then_merged(proposed, repo):
    repo.run("switch", "fix")
    write(repo.root, {SKILL: f"{DEPLOY}4. Run all tests.\n"})
    repo.run("commit", "--amend", "-am", "Reworded", env=PERSON)
    repo.run("branch", "-f", "main", "fix")
    assert state(repo) == "merged"


def test_other_changes_to_the_file_are_no_merge(proposed, repo):
    write(repo.root, {SKILL: f"{DEPLOY}4. Wait.\n"})
    repo.run("commit", "-am", "Wait", "--date=2020-01-01", env=PERSON)
    assert state(repo) == "open"
    repo.run("branch", "-f", "fix", "main")
    assert state(repo) == "closed"


def test_a_persons_pull_request_outlives_its_branch(repo):
    people = LocalPeople(repo)
    people.open_pull_request("topic", {"a.md": "a"})
    assert state(repo) == "open"
    people.merge(1, delete_branch=True)
    assert state(repo) == "merged"


def test_the_lock_of_a_killed_git_is_cleared(repo, monkeypatch):
    monkeypatch.setattr(local, "STALE_LOCK_MS", 1)
    write(repo.root, {".git/refs/heads/fix.lock": ""})
    LocalForge(repo).push("fix", repo.commit_of("main"), None)
    assert repo.commit_of("fix") == repo.commit_of("main")


# Each step looks first, as a night does. A child dies just before the nth write to a file or ref.
NIGHT = """
import os, sys
from pathlib import Path
from skillmend_core.forge.local import LocalForge
from skillmend_core.system.git import Git

def night(git):
    forge = LocalForge(git)
    [issue] = forge.issues() or [forge.create_issue("Title", "Text", [])]
    forge.push("fix", git.commit_of("new"), None)
    forge.pull_request_from("fix") or forge.open_pull_request("fix", "Title", "Text")
    forge.thread_comments(issue) or forge.add_comment(issue, "Proposed")

def die(event, args):
    global left
    if event == "os.rename" or (event == "subprocess.Popen" and "update-ref" in args[1]):
        left -= 1
        if left < 0:
            os._exit(9)

if __name__ == "__main__":
    left = int(sys.argv[1])
    sys.addaudithook(die)
    night(Git(Path.cwd()))
"""


def test_a_kill_at_any_write_loses_and_doubles_nothing(tmp_path):
    exec(NIGHT, script := {"__name__": "night"})
    ends = []
    for writes in count():
        people = LocalPeople(git := make_repo(tmp_path / str(writes)))
        new = people.push("new", {"a.md": "a"})
        done = subprocess.run([sys.executable, "-c", NIGHT, str(writes)], cwd=git.root)
        script["night"](git)
        assert LocalForge(git).pull_request_from("fix").head == new
        ends.append(people.threads())
        if done.returncode != 9:
            break
    assert (done.returncode, len(ends)) == (0, 6)
    assert ends == [ends[-1]] * len(ends)


def rename_and_amend(repo):
    repo.run("branch", "-m", "fix", "mine")
    repo.run("switch", "mine")
    repo.run("commit", "--amend", "-m", "Reworded", env=PERSON)


ACCIDENTS = {
    "renamed": lambda repo: repo.run("branch", "-m", "fix", "mine"),
    "renamed and amended": rename_and_amend,
    "lost": lambda repo: write(repo.root, {".git/refs/heads/fix": None}),
    "empty": lambda repo: write(repo.root, {".git/refs/heads/fix": ""}),
    "without its commit": lambda repo: write(repo.root, {".git/refs/heads/fix": "1" * 40}),
}


@pytest.mark.parametrize("accident", ACCIDENTS.values(), ids=ACCIDENTS)
def test_only_a_deleted_branch_is_declined(proposed, repo, accident):
    accident(repo)
    with pytest.raises(SkillmendError, match="fix") as caught:
        LocalForge(repo).fetch("fix")
    assert (caught.value.exit_code, proposed.see(1).state) == (3, "open")


def test_a_renamed_branch_can_still_be_merged(proposed, repo):
    repo.run("branch", "-m", "fix", "mine")
    assert state(repo) == "open"
    repo.run("merge", "mine")
    assert state(repo) == "merged"


@pytest.mark.parametrize("copy", ["1 copy.md", "1 (2).md", "1-old.md"])
def test_a_copy_of_an_issue_is_named_and_not_the_issue(local, copy):
    local.file_issue("Trouble", "It fails.")
    (local.git.state_folder / "issues" / copy).write_text("It fails too.")
    assert f"{copy} has no number" in skillmend("status", cwd=local.git.root).stderr


@pytest.mark.parametrize("wording", ["4. Run all tests.\n", "4. Test.\n5. Wait.\n"])
def test_a_reworded_squash_of_a_deleted_branch_is_not_declined(proposed, repo, wording):
    proposed.push("main", {SKILL: DEPLOY + wording}, "In my words")
    proposed.delete_branch("fix")
    assert state(repo) == "open"
    with pytest.raises(SkillmendError, match="Set `state: merged` or `state: closed`"):
        LocalForge(repo).fetch("fix")


@pytest.mark.parametrize(
    ("text", "message", "expected"),
    [
        (f"{DEPLOY}4. Run all tests.\n", "Change the skills (#1)", "merged"),
        (DEPLOY.replace("name:", "license: MIT\nname:"), "Change the skills", "open"),
        (DEPLOY.replace("name:", "license: MIT\nname:"), "Add a licence", "closed"),
    ],
)
def test_a_deleted_branch_is_merged_by_its_place_and_its_subject(
    proposed, repo, text, message, expected
):
    proposed.push("main", {SKILL: text}, message)
    proposed.delete_branch("fix")
    assert state(repo) == expected


@pytest.mark.parametrize(
    ("theirs", "message", "expected"),
    [
        ({"VERSION": "2\n", "CHANGELOG.md": "Another fix.\n"}, "review: Mend it", "closed"),
        ({"notes.md": "a\nb\nC\n"}, "Mine", "closed"),
        ({"notes.md": "a\nb\nC\n"}, "review: Mend it", "open"),
        ({"notes.md": "a\nBe\nc\n"}, "code-review: Mend it", "open"),
        ({"notes.md": "a\nBe\nc\n"}, "Squash\n\n* review: Mend it", "merged"),
    ],
)
def test_another_change_nearby_is_no_merge_of_a_deleted_branch(repo, theirs, message, expected):
    people = LocalPeople(repo)
    people.push("main", {"notes.md": "a\nb\nc\n", "VERSION": "1\n"})
    ours = {"notes.md": "a\nB\nc\n", "VERSION": "2\n", "CHANGELOG.md": "A fix.\n"}
    people.push("fix", ours, "review: Mend it")
    LocalForge(repo).open_pull_request("fix", "Title", "Text")
    people.push("main", theirs, message)
    people.delete_branch("fix")
    assert state(repo) == expected


@pytest.mark.parametrize(("message", "expected"), [("x: Mend it", "merged"), ("Mine", "open")])
@pytest.mark.parametrize(
    ("file", "ours", "theirs"),
    [
        (".claude/commands/changelog.md", "a\nB\nc\n", "a\nBe\nc\n"),
        ("skills/deploy/README.md", "a\nB\nc\n", "a\nBe\nc\n"),
        (SKILL, "a\nb\nTest.\nc\n", "a\nb, and test.\nc\n"),
        (SKILL, "a\nb, and test.\nc\n", "a\nTest.\nb\nc\n"),
    ],
)
def test_no_rewording_of_a_fix_is_taken_for_a_no(repo, file, ours, theirs, message, expected):
    people = LocalPeople(repo)
    people.push("main", {file: "a\nb\nc\n"})
    people.push("fix", {file: ours}, "x: Mend it")
    LocalForge(repo).open_pull_request("fix", "Title", "Text")
    people.push("main", {file: theirs}, message)
    people.delete_branch("fix")
    assert state(repo) == expected


@pytest.mark.parametrize(
    ("file", "shared"),
    [(SKILL, "packages/agents/CHANGELOG.md"), ("skills/deploy/README.md", "VERSION")],
)
def test_a_file_that_every_fix_touches_shows_no_merge(repo, file, shared):
    people = LocalPeople(repo)
    people.push("fix", {file: "Mended.\n", shared: "2\n"}, "x: Mend it")
    LocalForge(repo).open_pull_request("fix", "Title", "Text")
    people.push("main", {shared: "3\n"}, "x: Mend it")
    people.delete_branch("fix")
    assert state(repo) == "closed"


def test_a_reworded_fix_with_no_kept_test_waits_for_a_persons_word(local):
    issue = local.file_issue("Tests", TESTS.issue)
    night(local.git, World(TESTS).model())
    [pull] = local.pulls()
    local.push(pull.branch, {".skillmend/evals/deploy.json": None})
    night(local.git, World().model())
    local.push("main", {SKILL: DEPLOY.replace(TESTS.old, "2. Test it and ship it.")}, "Mine")
    local.delete_branch(pull.branch)
    done = installed(local.git, World(), "triage")
    assert (done.returncode, "merged or declined" in str(done.json["errors"])) == (3, True)
    page = Path(LocalForge(local.git).pull_request(pull.number).url)
    page.write_text(page.read_text().replace("state: open", "state: merged"))
    night(local.git, World().model())
    said = str(local.see(issue).comments)
    assert "the fix is merged" in said and "declined" not in said
