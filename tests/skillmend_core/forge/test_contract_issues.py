"""What both forges do with issues and comments."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import MAX_BODY_CHARACTERS, NoSuchIssue
from tests.support.github.wire import BAD_GATEWAY
from tests.support.people import BOT, MAINTAINER

pytest_plugins = "tests.support.forges"

AWKWARD = (
    '<!-- skillmend:1 {"a":1} -->\n---\nstate: closed\n## Comment 1 by x\n日本語 🙂 &#10;\r\nend'
)


def test_a_new_forge_is_empty_and_private(people):
    forge = people.forge()
    assert (forge.issues(closed_too=True), forge.pull_requests()) == ([], [])
    assert (forge.default_branch(), forge.login()) == ("main", BOT)
    assert forge.visibility().issues_private and forge.visibility().skills_private
    assert forge.is_maintainer(MAINTAINER)
    assert forge.issue_reference(12) == "#12"


def test_an_issue_comes_back_as_it_was_filed(people):
    forge = people.forge()
    forge.create_labels({"skillmend": "Ours"})
    forge.create_labels({"skillmend": "Again"})
    issue = forge.create_issue("no: [404] 題", AWKWARD, ["skillmend"])
    assert (issue.title, issue.body, issue.author) == ("no: [404] 題", AWKWARD, BOT)
    assert (issue.state, issue.labels, issue.reopened) == ("open", {"skillmend"}, False)
    assert people.forge().issues() == [issue] == [forge.issue(issue.number)]


def test_issues_are_listed_oldest_first_without_pull_requests(people):
    first = people.file_issue("First", "", ["bug"])
    pull = people.open_pull_request("topic", {"a.md": "a"})
    closed = people.file_issue("Second", "Text")
    last = people.file_issue("Third", "Text")
    people.close(closed, "not_planned")
    forge = people.forge()
    assert [(i.number, i.body) for i in forge.issues()] == [(first, ""), (last, "Text")]
    assert [i.state for i in forge.issues(closed_too=True)] == ["open", "not_planned", "open"]
    for missing in (pull, 99):
        with pytest.raises(SkillmendError, match="Check the"):
            forge.issue(missing)


@pytest.mark.parametrize("state", ["completed", "not_planned"])
def test_closing_and_reopening(people, state):
    forge = people.forge()
    issue = forge.create_issue("Title", "Text", [])
    forge.set_issue_state(issue, state)
    assert people.see(issue.number).state == forge.issue(issue.number).state == state
    people.reopen(issue.number)
    assert forge.issue(issue.number).reopened
    forge.set_issue_state(issue, state)
    assert not forge.issue(issue.number).reopened
    forge.set_issue_state(issue, "open")
    assert forge.reopeners(issue) == [MAINTAINER, BOT]


def test_comments_keep_their_order_authors_and_ids(people):
    forge = people.forge()
    issue, other = forge.create_issue("One", "Text", []), forge.create_issue("Two", "Text", [])
    forge.add_comment(issue, AWKWARD)
    people.comment(issue.number, "I agree")
    ours, theirs = forge.thread_comments(issue)
    assert [(c.author, c.body) for c in (ours, theirs)] == [(BOT, AWKWARD), (MAINTAINER, "I agree")]
    forge.edit_comment(issue, ours, "Rewritten")
    now = forge.comments(forge.issues())
    assert [(c.id, c.body) for c in now[issue.number]] == [
        (ours.id, "Rewritten"),
        (theirs.id, "I agree"),
    ]
    assert now[other.number] == []
    assert forge.issue(issue.number).comment_count == 2


def test_a_comment_can_be_deleted_twice(people):
    forge = people.forge()
    issue = forge.create_issue("One", "Text", [])
    for body in ("Kept", "Spare"):
        forge.add_comment(issue, body)
    spare = forge.thread_comments(issue)[1]
    forge.delete_comment(issue, spare)
    forge.delete_comment(issue, spare)
    assert people.see(issue.number).comments == ["Kept"]


def test_what_people_edit_and_delete_shows(people):
    number = people.file_issue("Title", "Before")
    kept, gone = people.comment(number, "Typo"), people.comment(number, "Noise")
    forge = people.forge()
    issue = forge.issue(number)
    stale = forge.thread_comments(issue)[1]
    people.edit_issue(number, "After")
    people.edit_comment(number, kept, "Mended")
    people.delete_comment(number, gone)
    assert forge.issue(number).body == "After"
    with pytest.raises(SkillmendError):
        forge.edit_comment(issue, stale, "Too late")
    assert [comment.body for comment in forge.thread_comments(issue)] == ["Mended"]


def test_a_text_past_the_limit_is_refused_before_any_write(people):
    forge, longest = people.forge(), "語" * MAX_BODY_CHARACTERS
    issue = forge.create_issue("Title", longest, [])
    with pytest.raises(SkillmendError, match="too long"):
        forge.create_issue("Title", longest + ".", [])
    with pytest.raises(SkillmendError, match="too long"):
        forge.add_comment(issue, longest + ".")
    assert [(seen.body, seen.comments) for seen in people.issues()] == [(longest, [])]


def test_threads_share_one_forge(people):
    forge = people.forge()
    shared = forge.create_issue("Shared", "Text", [])

    def work(index):
        issue = forge.create_issue(f"Issue {index}", f"Text {index}", [])
        forge.add_comment(shared, f"From {index}")
        return forge.issue(issue.number).body

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(12))) == [f"Text {index}" for index in range(12)]
    assert sorted(people.see(shared.number).comments) == sorted(f"From {i}" for i in range(12))


def test_a_working_set_up_passes_its_checks(people):
    checks = people.forge().checks()
    assert checks and not [check for check in checks if check.ok is False]


def test_an_outage_is_not_a_missing_issue(people):
    pull = people.open_pull_request("topic", {"a.md": "a"})
    for number in (pull, 99):
        with pytest.raises(NoSuchIssue):
            people.forge().issue(number)
    if people.kind == "github":
        people.server.inject(BAD_GATEWAY, on="/issues/99$", times=4)
        with pytest.raises(SkillmendError, match="502") as caught:
            people.forge().issue(99)
        assert not isinstance(caught.value, NoSuchIssue)
