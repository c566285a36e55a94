"""What both forges do with branches and pull requests."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from skillmend_core.errors import SkillmendError
from tests.support.people import BOT, MAINTAINER, MERGE_METHODS
from tests.support.repos import DEPLOY, commit

pytest_plugins = "tests.support.forges"

BRANCH, SKILL = "skillmend/deploy", "skills/deploy/SKILL.md"


def change(people, line="4. Run the tests.", base="main", file=SKILL):
    with people.git.worktree(base) as tree:
        return commit(tree, {file: f"{DEPLOY}{line}\n"}, "Mend deploy\n\nSkillmend-Finding: 1")


def propose(people, forge):
    forge.push(BRANCH, change(people), None)
    return forge.open_pull_request(BRANCH, "Mend deploy", "Why")


def test_a_pull_request_is_opened_added_to_and_edited(people):
    forge = people.forge()
    assert (forge.fetch(BRANCH), forge.pull_request_from(BRANCH)) == (None, None)
    pull = propose(people, forge)
    assert (pull.state, pull.author, pull.branch, pull.base_branch) == ("open", BOT, BRANCH, "main")
    assert (pull.head, pull.from_fork) == (people.branches()[BRANCH], False)
    assert forge.pull_requests() == [pull] == [forge.pull_request_from(BRANCH)]
    second = change(people, "5. Wait.", pull.head)
    forge.push(BRANCH, second, pull.head)
    forge.edit_pull_request(pull, "Two fixes", "Both")
    forge.add_comment(pull, "Added one")
    now = forge.pull_request(pull.number)
    assert (now.title, now.body, now.head) == ("Two fixes", "Both", second)
    assert [comment.body for comment in forge.thread_comments(now)] == ["Added one"]


def test_the_checkout_and_default_branch_are_untouched(people):
    def look():
        return [people.git.run(*args) for args in (["status", "-s"], ["log"], ["config", "-l"])]

    before, main = look(), people.branches()["main"]
    forge = people.forge()
    forge.fetch_pull_request(propose(people, forge))
    assert (look(), forge.fetch("main")) == (before, main)


def test_a_pull_request_is_never_doubled_or_empty(people):
    forge = people.forge()
    propose(people, forge)
    forge.push("same", forge.fetch("main"), None)
    for branch, cause in ((BRANCH, "already exists"), ("same", "No commits"), ("no", "Push it")):
        with pytest.raises(SkillmendError, match=cause):
            forge.open_pull_request(branch, "Again", "Text")
    assert len(people.pulls()) == 1


@pytest.mark.parametrize("branch", ["main", "Main", "a:main", "a*", "a~1", ""])
def test_a_push_goes_only_to_a_branch_of_its_own(people, branch):
    before = people.branches()
    with pytest.raises(SkillmendError):
        people.forge().push(branch, change(people), before["main"])
    assert people.branches() == before


def test_a_push_never_deletes(people):
    forge = people.forge()
    pull = propose(people, forge)
    with pytest.raises(SkillmendError, match="no commit"):
        forge.push(BRANCH, "", pull.head)
    assert people.branches()[BRANCH] == pull.head


def test_a_persons_commit_is_never_overwritten(people):
    forge = people.forge()
    pull = propose(people, forge)
    theirs = people.push(BRANCH, {"notes.md": "Mine"})
    for expected in (pull.head, None):
        with pytest.raises(SkillmendError, match="moved"):
            forge.push(BRANCH, change(people, "5. Wait."), expected)
    assert forge.fetch(BRANCH) == forge.pull_request(pull.number).head == theirs
    assert people.git.run("show", f"{theirs}:notes.md") == "Mine"


def test_a_push_may_be_repeated_and_may_rewrite_what_it_expected(people):
    forge, first, second = people.forge(), change(people), change(people, "Other.")
    forge.push(BRANCH, first, None)
    forge.push(BRANCH, first, None)
    forge.push(BRANCH, second, first)
    assert people.branches()[BRANCH] == second


def test_of_two_runs_that_push_at_once_one_wins(people):
    def push(new):
        try:
            people.forge().push(BRANCH, new, None)
        except SkillmendError as error:
            return str(error)
        return new

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(push, [change(people), change(people, "Other.")]))
    results.remove(people.branches()[BRANCH])
    assert "moved" in results[0]


@pytest.mark.parametrize("delete_branch", [False, True])
@pytest.mark.parametrize("method", MERGE_METHODS)
def test_a_merge_by_any_method_is_seen(people, method, delete_branch):
    forge = people.forge()
    pull = propose(people, forge)
    people.push("main", {SKILL: DEPLOY.replace("# Deploy", "# Ship")})
    merged = people.merge(pull.number, method, delete_branch)
    assert forge.pull_request_from(BRANCH).state == "merged"
    assert (forge.pull_requests(), forge.fetch("main")) == ([], merged)
    assert forge.fetch_pull_request(pull) == pull.head
    assert "Run the tests" in people.git.run("show", f"{merged}:{SKILL}")


@pytest.mark.parametrize("delete_branch", [False, True])
def test_a_declined_pull_request_stays_declined_when_its_branch_is_used_again(
    people, delete_branch
):
    forge = people.forge()
    pull = propose(people, forge)
    people.decline(pull.number, delete_branch)
    forge.push(BRANCH, change(people, "Other."), forge.fetch(BRANCH))
    newer = forge.open_pull_request(BRANCH, "Another", "Text")
    old = forge.pull_request(pull.number)
    assert (old.state, old.head) == ("closed", pull.head)
    assert forge.pull_request_from(BRANCH) == newer


def test_we_can_withdraw_a_pull_request(people):
    forge = people.forge()
    pull = propose(people, forge)
    forge.close_pull_request(pull)
    assert people.see(pull.number).state == forge.pull_request(pull.number).state == "closed"


def test_to_withdraw_what_was_just_merged_changes_nothing(people):
    forge = people.forge()
    pull = propose(people, forge)
    people.merge(pull.number)
    forge.close_pull_request(pull)
    assert forge.pull_request(pull.number).state == "merged"


def test_every_remark_on_a_pull_request_has_an_id_of_its_own(people):
    forge = people.forge()
    pull = propose(people, forge)
    people.comment(pull.number, "Thanks")
    people.review(pull.number, "Too long")
    people.review(pull.number, "Say which tests", SKILL)
    remarks = forge.thread_comments(pull) + forge.review_comments(pull)
    assert [c.body for c in remarks] == ["Thanks", "Too long", "Say which tests"]
    assert ({c.author for c in remarks}, len({c.id for c in remarks})) == ({MAINTAINER}, 3)


def test_a_persons_pull_request_can_be_fetched(people):
    number = people.open_pull_request("topic", {"notes.md": "Mine"})
    forge = people.forge()
    pull = forge.pull_request(number)
    assert pull.author == MAINTAINER
    assert people.git.run("show", f"{forge.fetch_pull_request(pull)}:notes.md") == "Mine"
