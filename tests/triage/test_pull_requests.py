"""A pull request's life: more fixes, people's commits and comments, and its end."""

from dataclasses import replace

import pytest

from tests.support.people import MERGE_METHODS, STRANGER
from tests.support.repos import DEPLOY, PERSON, commit
from tests.support.world import (
    ADDRESS,
    SKILL,
    TESTS,
    Problem,
    World,
    is_quiet,
    named,
    night,
    review,
    wish,
)

DIRTY = Problem("stashing", "stop if the tree is dirty", "ask if the tree is dirty")
REWORD = Problem("unittests", "Run the tests,", "Run the unit tests,")
NOTES = {"NOTES.md": "A person's work.\n"}


def propose(people, *problems):
    for problem in problems:
        people.file_issue(problem.key, problem.issue)
    night(people.git, World(TESTS, ADDRESS, *problems).model())
    return people.pulls()[-1]


def tend(people, answer=None, *problems, errors=False):
    world = World(TESTS, ADDRESS, *problems)
    world.ChangeRequest = answer
    return night(people.git, world.model(), errors=errors)


def fixed(*problems, text=DEPLOY):
    for problem in problems:
        text = text.replace(problem.old, problem.new)
    return text


def while_editing(world, act):
    draft = world.Draft
    world.Draft = lambda prompt: (act(), draft(prompt))[1]


def states(people):
    return [seen.state for seen in people.threads()]


def test_an_open_pull_request_is_added_to_until_it_is_full(people):
    people.configure("[night]\nfixes_per_pull_request = 2")
    first = propose(people, TESTS)
    tip = people.branches()[first.branch]
    pull = propose(people, ADDRESS, DIRTY)
    assert (pull.number, len(people.pulls())) == (first.number, 1)
    assert people.store.is_ancestor(tip, pull.branch)
    assert people.read(SKILL, pull.branch) == fixed(TESTS, ADDRESS)
    waited = tend(people)
    assert (waited.calls, "full" in waited.waiting[0].why) == (0, True)

    people.merge(pull.number, "squash")
    tend(people, None, DIRTY)
    assert people.read(SKILL, people.pulls()[1].branch) == fixed(TESTS, ADDRESS, DIRTY)


def test_it_is_rebuilt_for_free_when_the_default_branch_conflicts(people):
    pull = propose(people, TESTS)
    people.push("main", {SKILL: fixed(DIRTY)})
    assert tend(people).calls == 0
    assert is_quiet(people)
    people.merge(pull.number)
    assert people.read(SKILL) == fixed(DIRTY, TESTS)


def test_a_fix_whose_sentence_is_gone_is_made_again(people):
    propose(people, TESTS)
    moved = replace(TESTS, old="2. Ship the branch.")
    people.push("main", {SKILL: DEPLOY.replace(TESTS.old, moved.old)})
    night(people.git, World(moved).model())
    [pull] = [pull for pull in people.pulls() if pull.state == "open"]
    people.merge(pull.number)
    assert people.read(SKILL) == fixed(TESTS)


def test_a_persons_commit_survives_a_new_fix_a_new_base_and_a_drop(people):
    pull = propose(people, TESTS)
    theirs = people.push(pull.branch, NOTES)
    people.push("main", {SKILL: DEPLOY.replace("# Deploy", "# Deploying")})
    propose(people, replace(DIRTY, old="Use when asked", new="Use only when asked"))
    people.comment(pull.number, "/skillmend drop 1")
    tend(people)
    assert people.store.is_ancestor(theirs, pull.branch)
    assert is_quiet(people)
    people.merge(pull.number)
    assert people.read(SKILL) == DEPLOY.replace("# Deploy", "# Deploying").replace(
        "Use when", "Use only when"
    )
    tend(people)
    assert states(people) == ["not_planned", "merged", "completed"]


def test_a_commit_that_a_person_pushes_during_the_night_is_not_overwritten(people):
    pull, theirs = propose(people, TESTS), []
    people.file_issue("Address", ADDRESS.issue)
    world = World(TESTS, ADDRESS)
    while_editing(world, lambda: theirs.append(people.push(pull.branch, NOTES)))
    assert night(people.git, world.model(), errors=True).errors
    assert [people.branches()[pull.branch]] == theirs
    assert tend(people).calls == 0
    assert people.store.is_ancestor(theirs[0], pull.branch)
    assert people.read(SKILL, pull.branch) == fixed(TESTS, ADDRESS)


@pytest.mark.parametrize("delete", [False, True])
def test_a_merge_during_the_night_loses_no_fix(people, delete):
    pull = propose(people, TESTS)
    number = people.file_issue("Address", ADDRESS.issue)
    world = World(TESTS, ADDRESS)
    while_editing(world, lambda: people.merge(pull.number, "squash", delete))
    night(people.git, world.model(), errors=True)
    tend(people)
    assert people.see(number).state == "open"
    people.merge(people.pulls()[1].number)
    assert people.read(SKILL) == fixed(TESTS, ADDRESS)


def test_a_conflict_with_a_persons_commit_asks_for_them_once(people):
    pull = propose(people, TESTS)
    theirs = people.push(pull.branch, NOTES)
    people.push("main", {SKILL: DEPLOY.replace(TESTS.old, "2. Ship.")})
    assert len(tend(people).needs_person) == 1
    assert is_quiet(people)
    assert people.branches()[pull.branch] == theirs


def test_a_fix_that_a_person_reverts_is_declined(people):
    pull = propose(people, TESTS, ADDRESS)
    with people.store.worktree(pull.branch) as tree:
        tree.run("revert", "--no-edit", "HEAD", env=PERSON)
        people._move(pull.branch, tree.commit_of("HEAD"))
    tend(people)
    assert states(people) == ["open", "not_planned", "open"]
    assert people.read(SKILL, pull.branch) == fixed(TESTS)


def test_review_comments_are_acted_on_once_through_the_gates(people):
    pull = propose(people, TESTS)
    people.review(pull.number, "Say unittests.", path=SKILL)
    world = World(replace(TESTS, new="then deploy"), REWORD)
    world.ChangeRequest = wish("edit", "Mention unittests.")
    night(people.git, model := world.model())
    assert {"decide", "edit", "play", "review", "publicity"} <= {q.role for q in model.questions}
    assert "Say unittests." in model.questions[0].text
    assert people.read(SKILL, pull.branch) == fixed(TESTS, REWORD)
    assert is_quiet(people)
    people.merge(pull.number, "squash")
    tend(people)
    assert people.see(1).state == "completed"


def test_a_reworded_fix_survives_a_rebuild(people):
    pull = propose(people, TESTS)
    people.review(pull.number, "Say unittests.")
    world = World(replace(TESTS, new="then deploy"), REWORD)
    world.ChangeRequest = wish("edit", "Mention unittests.")
    night(people.git, world.model())
    people.push("main", {SKILL: fixed(DIRTY)})
    assert tend(people).calls == 0
    assert people.read(SKILL, pull.branch) == fixed(DIRTY, TESTS, REWORD)


def test_a_requested_edit_that_a_gate_stops_is_not_made(people):
    pull = propose(people, TESTS)
    people.review(pull.number, "Say unittests.")
    world = World(replace(TESTS, new="then deploy"), REWORD)
    world.ChangeRequest, passing = wish("edit", "Mention unittests."), world.Review
    world.Review = lambda p: review("critical", REWORD.new) if REWORD.new in p else passing(p)
    assert night(people.git, world.model()).needs_person
    assert people.read(SKILL, pull.branch) == fixed(TESTS)
    assert "No fix was found" in people.see(pull.number).comments[-1]
    assert is_quiet(people)


def test_praise_costs_two_calls_and_a_strangers_comments_none(github):
    pull = propose(github, TESTS)
    github.review(pull.number, "Delete step 1.", path=SKILL, by=STRANGER)
    github.comment(pull.number, "/skillmend drop 1", by=STRANGER)
    github.review(pull.number, "Fine.", state="APPROVED")
    assert is_quiet(github)
    github.comment(pull.number, "Nice.")
    assert tend(github, wish()).calls == 2
    assert is_quiet(github)


@pytest.mark.parametrize("comment", ["/skillmend drop #1", "I do not want the first one."])
def test_a_comment_drops_one_fix_and_keeps_the_rest(people, comment):
    pull = propose(people, TESTS, ADDRESS)
    people.comment(pull.number, comment)
    tend(people, wish(drop=["1"]))
    assert people.read(SKILL, pull.branch) == fixed(ADDRESS)
    assert TESTS.key not in people.read(".skillmend/evals/deploy.json", pull.branch)
    assert is_quiet(people)
    people.merge(pull.number)
    tend(people)
    assert states(people) == ["not_planned", "completed", "merged"]


@pytest.mark.parametrize("command", ["/skillmend drop", "/skillmend drop 9", "/skillmend dorp 1"])
def test_a_command_that_cannot_be_obeyed_gets_one_answer(people, command):
    pull = propose(people, TESTS, ADDRESS)
    people.comment(pull.number, command)
    tend(people)
    assert "`/skillmend drop 1`" in people.see(pull.number).comments[-1]
    assert people.read(SKILL, pull.branch) == fixed(TESTS, ADDRESS)
    assert is_quiet(people)


def test_closing_the_only_issue_withdraws_the_pull_request(people):
    propose(people, TESTS)
    people.close(1, "not_planned")
    tend(people)
    assert states(people) == ["not_planned", "closed"]
    assert is_quiet(people)


@pytest.mark.parametrize("delete", [False, True])
def test_closed_unmerged_means_no_until_a_maintainer_asks_again(people, delete):
    pull = propose(people, TESTS)
    assert people.see(1).state == "open"
    people.decline(pull.number, delete)
    assert (tend(people).calls, states(people)) == (0, ["not_planned", "closed"])
    assert is_quiet(people)

    people.reopen(1)
    night(people.git, model := World(replace(TESTS, new="2. Test, then deploy.")).model())
    assert any("declined this earlier fix" in question.text for question in model.questions)
    assert states(people) == ["open", "closed", "open"]


@pytest.mark.parametrize("method", MERGE_METHODS)
def test_a_merge_settles_issues_that_no_keyword_closed(github, method):
    pull = propose(github, TESTS, ADDRESS)
    github.repo.threads[pull.number].body = "A person rewrote this."
    github.merge(pull.number, method, delete_branch=True)
    assert tend(github).calls == 0
    assert states(github) == ["completed", "completed", "merged"]


def test_a_pull_request_whose_text_a_person_replaced_is_not_doubled(github):
    pull = propose(github, TESTS)
    github.repo.threads[pull.number].body = "A person rewrote this."
    assert propose(github, ADDRESS).number == pull.number
    assert github.read(SKILL, pull.branch) == fixed(TESTS, ADDRESS)


def test_mirrors_stay_identical_and_the_after_edit_command_runs_for_each_commit(people):
    copy = "plugins/bundle/skills/deploy/SKILL.md"
    people.configure(
        "after_edit = 'echo \"$SKILLMEND_SKILL: $SKILLMEND_TITLE$GITHUB_TOKEN\" >> CHANGES'\n"
        f'checks = ["cmp {SKILL} {copy}"]\n'
        'mirrors = { skills = ["plugins/bundle/skills"] }'
    )
    link = people.git.root / ".claude/skills/deploy"
    link.parent.mkdir(parents=True)
    link.symlink_to("../../skills/deploy")
    commit(people.git, {copy: DEPLOY, **named("release")})
    if people.kind == "github":
        people.publish()
    other = replace(ADDRESS, skill="release")
    for problem in replace(TESTS, skill=".claude/skills/deploy"), other:
        people.file_issue(problem.key, problem.issue)
    world = World(TESTS, other)

    night(people.git, world.model())
    for pull in sorted(people.pulls(), key=lambda pull: pull.branch):
        people.merge(pull.number)
        assert night(people.git, world.model()).calls == 0

    assert people.read(SKILL) == people.read(copy) == fixed(TESTS)
    assert people.read(".claude/skills/deploy") == "../../skills/deploy"
    assert people.read("CHANGES") == "deploy: Cover smoketests\nrelease: Cover addresses\n"


def test_an_after_edit_command_that_fails_is_no_verdict(local):
    local.configure('after_edit = "echo no changelog; exit 7"')
    local.file_issue("Tests", TESTS.issue)
    assert "no changelog" in str(tend(local, errors=True).errors)
    local.configure("")
    tend(local)
    assert states(local) == ["open", "open"]
