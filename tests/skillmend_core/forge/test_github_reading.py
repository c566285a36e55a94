"""GitHub's own ways: paging, forks, reviews, renames, shallow checkouts, issues kept apart."""

import pytest

from skillmend_core.forge.connect import open_forge
from skillmend_core.issues.backlog import Trust, load_backlog
from skillmend_core.issues.markers import Attempt, with_marker
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from tests.support.github.wire import WRITE
from tests.support.people import ACTIONS, BOT, MAINTAINER, STRANGER
from tests.support.repos import commit

pytest_plugins = "tests.support.forges"

FINDING = """### Finding 1
**Target skill:** deploy
**Category:** other
**Description:** It skips the tests.
**Suggested fix direction:** Run them.
"""


def settle(github, count, status):
    """Issues from a team of twenty, each with the comment that a night leaves."""
    github.repo.roles |= {f"dev{index}": "write" for index in range(20)}
    marker = with_marker(Attempt(finding=1, number=1, status=status), "Done.")
    for index in range(count):
        number = github.file_issue("Title", FINDING, by=f"dev{index % 20}")
        github.comment(number, marker, by=ACTIONS)
        if status != "proposed":
            github.close(number)


@pytest.mark.parametrize(("closed", "waiting"), [(1000, 0), (0, 1000), (900, 100)])
def test_a_quiet_night_over_a_thousand_issues_takes_few_requests(github, closed, waiting):
    settle(github, closed, "merged")
    settle(github, waiting, "proposed")
    forge = github.forge()
    forge.fetch(forge.default_branch())
    backlog = load_backlog(Trust(forge, Settings()), [])
    forge.pull_requests()
    assert [(c.approved, len(c.attempts)) for c in backlog.findings] == [(True, 1)] * waiting
    assert len(github.server.requests) < 30
    assert github.server.sent(WRITE) == []


def test_a_few_old_issues_do_not_cost_every_comment_since(github):
    settle(github, 4, "proposed")
    settle(github, 1000, "merged")
    forge = github.forge()
    assert list(map(len, forge.comments(forge.issues()).values())) == [1] * 4
    assert len(github.server.sent("comments")) <= 5


def test_a_comment_deleted_between_pages_hides_no_other(github):
    settle(github, 150, "proposed")
    forge = github.forge()
    issues = forge.issues()

    def delete_one(request):
        if request.query.get("page") == "2":
            github.delete_comment(1, 1)

    github.server.before_read = delete_one
    found = forge.comments(issues)
    assert github.see(1).comments == []
    assert all(len(found[issue.number]) == 1 for issue in issues[1:])


def test_a_long_conversation_is_read_whole(github):
    number = github.file_issue("Title", "Text")
    for index in range(230):
        github.comment(number, str(index))
    forge = github.forge()
    bodies = [comment.body for comment in forge.comments(forge.issues())[number]]
    assert bodies == [str(index) for index in range(230)]


def test_deleted_accounts_and_duplicates(github):
    number = github.file_issue("Title", "Text", by=None)
    github.comment(number, "Hello", by=None)
    github.close(number, "duplicate")
    forge = github.forge()
    issue = forge.issue(number)
    assert (issue.author, issue.state) == ("ghost", "not_planned")
    assert forge.thread_comments(issue)[0].author == "ghost"


def test_a_fork_with_our_branchs_name_is_not_ours(github):
    number = github.open_pull_request("skillmend/deploy", {"a.md": "Theirs"}, by=STRANGER)
    forge = github.forge()
    [pull] = forge.pull_requests()
    assert (pull.number, pull.from_fork) == (number, True)
    assert (forge.pull_request_from(pull.branch), forge.fetch(pull.branch)) == (None, None)
    assert github.git.run("show", f"{forge.fetch_pull_request(pull)}:a.md") == "Theirs"


def test_only_submitted_reviews_that_ask_for_something_are_read(github):
    number = github.open_pull_request("topic", {"a.md": "A line\n"})
    github.review(number, "On the line", "a.md", state="APPROVED")
    github.review(number, "Looks good", state="APPROVED")
    github.review(number, "Not sent yet", "a.md", state="PENDING")
    github.review(number, "Never mind", state="DISMISSED")
    github.review(number, "Shorter", state="CHANGES_REQUESTED")
    forge = github.forge()
    line, review = forge.review_comments(forge.pull_request(number))
    assert (line.body, review.body, review.place) == ("On the line", "Shorter", "")
    assert line.place.startswith("a.md\n@@") and "+A line" in line.place


@pytest.mark.parametrize("apart", [False, True])
def test_a_merge_closes_the_issue_that_it_refers_to(github, apart):
    if apart:
        github.keep_issues_in("acme/tracker")
        github.repo.private = False
    forge = github.forge()
    issue = forge.create_issue("Title", "Text", ["skillmend"])
    forge.push("topic", commit(github.git, {"a.md": "a"}), None)
    pull = forge.open_pull_request("topic", "Title", f"Closes {forge.issue_reference(1)}")
    forge.add_comment(issue, "On the issue")
    forge.add_comment(pull, "On the pull request")
    github.merge(pull.number, "squash")
    assert [(seen.state, seen.comments) for seen in github.threads()] == [
        ("completed", ["On the issue"]),
        ("merged", ["On the pull request"]),
    ]
    assert len(github.repo.threads) == (1 if apart else 2)
    assert forge.visibility().issues_private and forge.visibility().skills_private != apart


def test_a_repository_that_was_renamed(github):
    github.server.rename(github.repo, "other/playbooks")
    forge = github.forge()
    forge.add_comment(forge.create_issue("Title", "Text", []), "Hello")
    forge.push("topic", commit(github.git, {"a.md": "a"}), None)
    assert forge.open_pull_request("topic", "Title", "Text") == forge.pull_request_from("topic")
    assert (forge.issue(1).author, github.see(1).comments) == (BOT, ["Hello"])


def test_a_shallow_checkout_learns_where_branches_part(github, tmp_path):
    base = github.branches()["main"]
    github.push("topic", {"a.md": "a"})
    github.push("main", {"b.md": "b"})
    github.git.run("clone", "--depth=1", github.store.root.as_uri(), str(tmp_path / "runner"))
    runner = Git(tmp_path / "runner")
    github.act_as(ACTIONS)
    forge = open_forge(runner, Settings(forge="github"))
    assert runner.run("merge-base", forge.fetch("main"), forge.fetch("topic")) == base
    assert forge.is_maintainer(MAINTAINER)


def test_a_branch_is_not_mistaken_for_one_that_ends_alike(github):
    github.push("x/refs/heads/topic", {"a.md": "a"})
    assert github.forge().fetch("topic") is None
