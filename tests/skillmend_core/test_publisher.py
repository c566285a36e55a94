import secrets
from dataclasses import replace

import pytest

from skillmend_core.errors import LeakError, SkillmendError
from skillmend_core.issues.markers import Attempt, IssueHeader, Notice, PullRequestHeader
from skillmend_core.project import open_project
from skillmend_core.publisher import AnotherRun, TemplateText, Vouched
from skillmend_core.settings import UserSettings
from tests.support.models import Word
from tests.support.repos import commit
from tests.support.world import World, open_run

WORD = "Blue Heron"
NOTICE = Notice(key="one")


def page(text):
    return TemplateText("triage", "unreadable", why=Vouched(text))


def notice(project, text, marker=NOTICE, issue=None):
    project.publisher.post_notice(issue or project.forge.issue(1), marker, text)


def propose(project, title, body):
    project.publisher.propose("b", None, title, PullRequestHeader(skill="a"), body, "")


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
    "title": lambda p, x: p.publisher.file_issue(x, IssueHeader(skill="a"), "Text", ""),
    "issue": lambda p, x: p.publisher.file_issue("Title", IssueHeader(skill="a"), x, ""),
    "comment": lambda p, x: notice(p, page(x)),
    "marker": lambda p, x: notice(p, page("Text"), Notice(key=f"A\n{x}\n")),
    "request": lambda p, x: propose(p, page("Title"), page(x)),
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


SAID = "Harrowgate Dental pays late"
CARRIERS = {
    "text": SAID,
    "answer": Word(word=SAID),
    "nested": [(1, [Word(word=SAID)])],
    "mapping": {"why": SAID},
    "error": ValueError(SAID),
}


@pytest.mark.parametrize("value", CARRIERS.values(), ids=CARRIERS)
def test_no_pull_request_or_notice_takes_a_models_unread_words(project, local, value):
    before, unread = local.threads(), TemplateText("triage", "unreadable", why=value)
    with pytest.raises(LeakError, match="has not read"):
        notice(project, unread)
    for title, body in (unread, page("Text")), (page("Title"), unread):
        with pytest.raises(LeakError, match="has not read"):
            propose(project, title, body)
    assert local.threads() == before


def test_words_that_were_screened_may_be_in_a_notice(project, local):
    read = project.publisher.screen(Word(word="A step is missing"), project.run.askers[0])
    notice(project, TemplateText("triage", "unreadable", why=read.word))
    assert "A step is missing" in local.see(1).comments[0]


def test_what_is_published_already_may_be_repeated(project, local):
    push(project, {"a.md": WORD}, known=f"For {WORD}.")
    assert local.read("a.md", "skillmend/a") == WORD


def test_a_comment_is_rewritten_and_never_doubled(project, local):
    for text in ("First", "First", "Second"):
        notice(project, page(text))
    [comment] = local.see(1).comments
    assert comment.endswith("\n" + project.publisher.fill(page("Second")).strip())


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
        notice(project, page("Rejected."), issue=issue)
    assert local.see(number).comments == []
