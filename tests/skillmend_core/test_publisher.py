import secrets
from dataclasses import replace

import pytest

from skillmend_core.errors import LeakError, SkillmendError
from skillmend_core.issues.markers import Attempt, Notice, PullRequestHeader, Report
from skillmend_core.project import open_project
from skillmend_core.publisher import AnotherRun
from skillmend_core.settings import UserSettings
from tests.support.repos import commit
from tests.support.world import World, open_run

WORD = "Blue Heron"
NOTICE = Notice(key="one")


def run_of(people):
    return open_run(people.git, World().model())


@pytest.fixture
def project(local):
    local.file_issue("Title", "Text")
    with open_project(replace(run_of(local), user=UserSettings(private_words=[WORD]))) as project:
        yield project


def push(project, *changes, branch="skillmend/a", message="Change", known=""):
    with project.git.worktree(project.base) as tree:
        head = [commit(tree, files, message) for files in changes][-1]
    project.publisher.push(branch, head, None, project.base, known)


DOORS = {
    "title": lambda p, x: p.publisher.file_issue(x, Report(skill="a"), "Text", ""),
    "issue": lambda p, x: p.publisher.file_issue("Title", Report(skill="a"), x, ""),
    "comment": lambda p, x: p.publisher.post(p.forge.issue(1), NOTICE, x),
    "marker": lambda p, x: p.publisher.post(p.forge.issue(1), Notice(key=f"A\n{x}\n"), "Text"),
    "request": lambda p, x: p.publisher.propose(
        "b", None, "Title", PullRequestHeader(skill="a"), x, ""
    ),
    "file": lambda p, x: push(p, {"a.md": x}),
    "file name": lambda p, x: push(p, {f"{x}.md": "Text"}),
    "earlier commit": lambda p, x: push(p, {"a.md": x}, {"a.md": None}),
    "message": lambda p, x: push(p, {"a.md": "Text"}, message=x),
    "branch": lambda p, x: push(p, {"a.md": "Text"}, branch=f"skillmend/{x.replace(' ', '-')}"),
}


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_no_write_lets_a_leak_out(project, local, door):
    before = local.threads(), local.branches()
    for leak in WORD, f"ghp_{secrets.token_hex(18)}":
        with pytest.raises(LeakError) as refusal:
            door(project, leak)
        assert leak not in str(refusal.value)
    assert (local.threads(), local.branches()) == before


def test_what_is_published_already_may_be_repeated(project, local):
    push(project, {"a.md": WORD}, known=f"For {WORD}.")
    assert local.read("a.md", "skillmend/a") == WORD


def test_a_comment_is_rewritten_and_never_doubled(project, local):
    for text in ("First", "First", "Second"):
        project.publisher.post(project.forge.issue(1), NOTICE, text)
    [comment] = local.see(1).comments
    assert comment.endswith("\nSecond")


def test_a_record_that_another_run_moved_on_is_left_alone(project, local):
    issue = project.forge.issue(1)
    working, ready, failed = (
        Attempt(finding=1, number=1, status=status) for status in ("working", "ready", "failed")
    )
    project.publisher.post(issue, working, "Working")
    project.publisher.post(issue, ready, "Ready", previous=working)
    with pytest.raises(AnotherRun):
        project.publisher.post(issue, failed, "Failed", previous=working)
    assert local.see(1).comments[0].endswith("Ready")


def test_a_thread_that_outlives_the_run_publishes_nothing(local):
    number = local.file_issue("Title", "Text")
    with open_project(run_of(local)) as project:
        issue = project.forge.issue(number)
    with pytest.raises(SkillmendError, match="has ended"):
        project.publisher.post(issue, NOTICE, "Rejected.")
    assert local.see(number).comments == []
