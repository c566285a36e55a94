"""A verdict needs evidence: not a weak model's word, an error, a keyword or a reused number."""

from dataclasses import replace

import pytest

from skillmend_core.errors import QuestionRefused
from skillmend_core.issues.backlog import load_backlog
from skillmend_core.issues.markers import Sighting, Sightings, with_marker
from skillmend_core.project import open_project
from tests.support.repos import DEPLOY
from tests.support.world import (
    ADDRESS,
    NO_OBJECTION,
    SKILL,
    TESTS,
    World,
    named,
    night,
    open_run,
    wish,
)


def decision(verdict, **fields):
    return lambda _: {"reason": "So.", "verdict": verdict, "problem": "", "remedy": ""} | fields


@pytest.mark.parametrize(
    ("role", "answer"),
    [
        ("Decision", decision("too vague")),
        ("Decision", decision("accept", problem=TESTS.description)),
        ("Review", lambda _: NO_OBJECTION),
        ("PrivateDetails", lambda _: {"kinds": []}),
        ("PrivateDetails", lambda _: {"kinds": ["money"]}),
    ],
)
def test_a_model_that_always_answers_alike_settles_nothing(local, role, answer):
    local.file_issue("Tests", TESTS.issue)
    weak, right = World(TESTS), World().control
    setattr(weak, role, answer)
    field = {"Decision": "verdict", "Review": "effect", "PrivateDetails": "kinds"}[role]
    weak.control = lambda prompt: None if field in (right(prompt) or {}) else right(prompt)
    summary = night(local.git, weak.model(name="weak"), errors=True, controls=True)
    assert "control question" in str(summary.errors)
    assert [seen.state for seen in local.threads()] == ["open"]


def test_controls_are_asked_once(local):
    asked = []
    for problem in TESTS, ADDRESS:
        local.file_issue(problem.key, problem.issue)
        night(local.git, model := World(TESTS, ADDRESS).model(), controls=True)
        asked.append(sum(bool(World().control(q.prefix + q.text)) for q in model.questions))
    assert asked == [7, 0] and len(local.pulls()) == 1


@pytest.mark.parametrize(
    ("verdict", "quote", "state"),
    [
        ("already addressed", "stop if the  tree is dirty", "not_planned"),
        ("already addressed", "Always run the smoketests first.", "open"),
        ("already addressed", "Deploy", "open"),
        ("against a stated choice", "", "open"),
    ],
)
def test_a_rejection_that_rests_on_the_text_must_quote_it(local, verdict, quote, state):
    local.file_issue("Tests", TESTS.issue)
    world = World(TESTS)
    world.Decision = decision(verdict, quote=quote)
    summary = night(local.git, world.model(), errors=True)
    assert (local.see(1).state, bool(summary.errors)) == (state, state == "open")


@pytest.mark.parametrize("logs", ["a", "ab"])
def test_an_instruction_that_agents_keep_ignoring_ends_in_advice(local, logs):
    number = local.file_issue("Tests", TESTS.issue)
    seen = {key: Sighting(signals={"correction": 1}) for key in logs}
    local.comment(number, with_marker(Sightings(finding=1, logs=seen), "Again."))
    world = World(TESTS)
    world.Decision = decision("already addressed", quote="stop if the tree is dirty")
    [line] = night(local.git, world.model()).issues
    assert ("have a script do the step" in line.reason) == (len(logs) > 1)


def test_no_rejection_stands_while_the_model_lacks_text(local):
    local.file_issue("Tests", TESTS.issue)
    world = World(TESTS)
    world.Decision = decision("too vague", need_sections=["references/checks.md"])
    assert "Could not check" in str(night(local.git, world.model(), errors=True).errors)
    assert local.see(1).state == "open"


def test_a_refused_question_holds_up_only_its_own_finding(local):
    local.push("main", named("release"))
    other = replace(ADDRESS, skill="release")
    for problem in TESTS, other:
        local.file_issue(problem.key, problem.issue)
    world = World(TESTS, other)
    usual = world.Decision

    def refusing(prompt):
        if TESTS.key in prompt:
            raise QuestionRefused("The model declined.")
        return usual(prompt)

    world.Decision = refusing
    assert len(night(local.git, world.model(), errors=True).errors) == 1
    assert (local.see(1).state, len(local.pulls())) == ("open", 1)


@pytest.mark.parametrize(
    "words",
    [
        "We left `make e2e` out of allowed-tools on purpose in deploy. Remove that step.",
        "In deploy, the link to notes.md is dead because the notes are obsolete. Delete it.",
    ],
)
def test_a_persons_words_go_to_a_model_whatever_keywords_they_hold(local, words):
    text = f"{DEPLOY}4. Run `make e2e`.\n5. See [notes](notes.md).\n"
    local.push("main", {SKILL: text, "skills/deploy/docs/notes.md": "Notes."})
    local.file_issue("A step should go", words)
    summary = night(local.git, World().model(name="none"))
    assert local.pulls() == [] and "a model" in summary.waiting[0].why


def test_a_missing_branch_is_no_decline(github):
    github.file_issue("Tests", TESTS.issue)
    night(github.git, World(TESTS).model())
    [pull], tips = github.pulls(), github.branches()
    github.store.run("update-ref", "-d", f"refs/heads/{pull.branch}")
    assert night(github.git, World().model(), errors=True).errors
    github.store.run("update-ref", f"refs/heads/{pull.branch}", tips[pull.branch])
    night(github.git, World().model())
    assert "a fix is proposed" in github.see(1).comments[0]


def test_a_reused_issue_number_does_not_inherit_the_old_fix(local):
    local.file_issue("Tests", TESTS.issue)
    night(local.git, World(TESTS).model())
    local.merge(2)
    night(local.git, World().model())
    for page in local.git.state_folder.glob("*/[12].md"):
        page.unlink()
    assert local.file_issue("Address", ADDRESS.issue) == 1
    night(local.git, World(TESTS, ADDRESS).model())
    [pull] = local.pulls()
    assert pull.state == "open" and ADDRESS.new in local.read(SKILL, pull.branch)


def test_a_request_to_shorten_a_fix_is_met_with_the_allowance_spent(local):
    local.configure("[size]\nskill_tokens = 10\nallowance_tokens = 30")
    long = replace(TESTS, new=f"{TESTS.new} Wait until every one of them has passed, however long.")
    local.file_issue("Tests", TESTS.issue)
    night(local.git, World(long).model())
    local.review(2, "Say it with brevity.")
    short = replace(TESTS, key="brevity", old=long.new)
    world = World(TESTS, short)
    world.Play = lambda _: {"actions": [{"kind": "tool", "text": "right"}]}
    world.ChangeRequest = wish("edit", "Use brevity.")
    night(local.git, world.model())
    assert local.read(SKILL, local.pulls()[0].branch) == DEPLOY.replace(TESTS.old, TESTS.new)


def counts_as_merged(people):
    with open_project(open_run(people.git, World().model())) as project:
        findings = load_backlog(project.trust, project.targets, closed_too=True).findings
        return [tracked.merged is not None for tracked in findings]


@pytest.mark.parametrize("reworded", [False, True])
@pytest.mark.parametrize("merged", [False, True])
def test_an_issue_closed_as_completed_is_merged_only_with_its_fix(people, merged, reworded):
    issue = people.file_issue("Tests", TESTS.issue)
    night(people.git, World(TESTS).model())
    if merged:
        people.merge(people.pulls()[0].number, "squash")
    if reworded:
        people.push("main", {SKILL: DEPLOY.replace(TESTS.old, "2. Ship it.")})
    people.close(issue)
    assert counts_as_merged(people) == [merged]


def test_a_fix_that_was_dropped_is_not_merged_with_the_others(people):
    issue = people.file_issue("Tests", TESTS.issue)
    people.file_issue("Address", ADDRESS.issue)
    night(people.git, World(TESTS, ADDRESS).model())
    people.close(issue)
    night(people.git, World().model())
    people.merge(people.pulls()[0].number)
    people.push("main", {SKILL: people.read(SKILL).replace(TESTS.old, "2. Ship it.")})
    night(people.git, World().model())
    assert counts_as_merged(people) == [False, True]


@pytest.mark.parametrize("undone", ["before the merge", "after the merge"])
def test_a_fix_that_was_undone_is_merged_only_if_the_merge_had_it(people, undone):
    issue = people.file_issue("Tests", TESTS.issue)
    night(people.git, World(TESTS).model())
    [pull] = people.pulls()
    if undone == "before the merge":
        people.push(pull.branch, {SKILL: DEPLOY})
    people.merge(pull.number)
    people.push("main", {SKILL: DEPLOY, "README.md": "Read it.\n"})
    people.close(issue)
    assert counts_as_merged(people) == [undone == "after the merge"]


ADDED = replace(TESTS, new=f"{TESTS.old} Run the tests first.")


def status_after_merge(people, problem, change):
    people.file_issue("Tests", problem.issue)
    people.file_issue("Address", ADDRESS.issue)
    night(people.git, World(problem, ADDRESS).model())
    [pull] = people.pulls()
    change(pull.branch)
    night(people.git, World().model())
    people.merge(pull.number, "squash")
    night(people.git, World().model())
    with open_project(open_run(people.git, World().model())) as project:
        findings = load_backlog(project.trust, project.targets, closed_too=True).findings
        return [tracked.status for tracked in findings]


@pytest.mark.parametrize(
    ("problem", "wording", "status"),
    [
        (TESTS, TESTS.old, "declined"),
        (ADDED, TESTS.old, "declined"),
        (ADDED, f"{TESTS.old}\n3. Check the suite.", "merged"),
        (TESTS, "2. Test it and ship it.", "merged"),
        (ADDED, f"{TESTS.old} Only when the suite is green.", "merged"),
        (ADDED, f"{TESTS.old}\n   Only when the suite is green.", "merged"),
    ],
)
def test_a_fix_undone_by_hand_is_declined_and_a_reworded_one_merged(
    local, problem, wording, status
):
    def edit(branch):
        local.push(branch, {SKILL: local.read(SKILL, branch).replace(problem.new, wording)})

    assert status_after_merge(local, problem, edit) == [status, "merged"]


def test_an_added_sentence_that_was_reworded_and_squashed_is_not_declined(local):
    def squash(branch):
        text = local.read(SKILL, branch).replace("Run the tests first.", "Test before that.")
        local.git.run("update-ref", f"refs/heads/{branch}", "main")
        local.push(branch, {SKILL: text})

    assert status_after_merge(local, ADDED, squash) == ["merged", "merged"]


@pytest.mark.parametrize("squashed", [False, True])
def test_a_deleted_branch_is_merged_if_it_was_squashed_with_other_wording(local, squashed):
    local.file_issue("Tests", TESTS.issue)
    night(local.git, World(TESTS).model())
    [pull], kept = local.pulls(), ".skillmend/evals/deploy.json"
    files = {kept: local.read(kept, pull.branch)} if squashed else {}
    local.push("main", files | {SKILL: DEPLOY.replace(TESTS.old, "2. Test it and ship it.")})
    local.delete_branch(pull.branch)
    night(local.git, World().model())
    assert counts_as_merged(local) == [squashed]


def test_one_fix_picked_out_of_two_does_not_merge_the_pull_request(local):
    local.file_issue("Tests", TESTS.issue)
    local.file_issue("Address", ADDRESS.issue)
    night(local.git, World(TESTS, ADDRESS).model())
    [pull] = local.pulls()
    files = (SKILL, ".skillmend/evals/deploy.json")
    local.push("main", {file: local.read(file, f"{pull.branch}^") for file in files})
    assert local.pulls()[0].state == "open"
