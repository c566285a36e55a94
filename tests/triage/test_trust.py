"""Whose words count, and which issues are read."""

import re
from dataclasses import replace

import pytest

from skillmend_core.issues.markers import Attempt, Sighting, Sightings, with_marker
from tests.support.github.wire import WRITE
from tests.support.people import ACTIONS, STRANGER
from tests.support.repos import DEPLOY, skillmend
from tests.support.world import (
    ADDRESS,
    SKILL,
    TESTS,
    Problem,
    World,
    installed,
    is_quiet,
    issue_body,
    named,
    night,
)

REJECTED = with_marker(Attempt(finding=1, number=1, status="rejected"), "Rejected.")


def calls(people, *problems):
    return night(people.git, World(*problems or [TESTS]).model()).calls


def approval(people, number):
    return re.findall(r"/skillmend approve \w+", str(people.see(number).comments))[-1]


def test_a_strangers_issue_waits_for_a_maintainers_approval(github):
    number = github.file_issue("Tests", TESTS.issue, by=STRANGER)
    assert calls(github) == 0
    command = approval(github, number)
    github.comment(number, command, by=STRANGER)
    github.comment(number, f"> {command}\n\nShould I?")
    github.comment(number, f"```\n{command}\n```")
    github.comment(number, f"    {command}")
    assert is_quiet(github)

    github.comment(number, f"\r\n{command.upper()}\r\nThanks!")
    assert calls(github) > 0
    assert len(github.pulls()) == 1


def test_an_edit_after_approval_needs_approval_again(github):
    number = github.file_issue("Tests", TESTS.issue, by=STRANGER)
    calls(github)
    github.comment(number, approval(github, number))
    github.edit_issue(number, ADDRESS.issue)
    assert calls(github, TESTS, ADDRESS) == 0
    github.comment(number, approval(github, number))
    calls(github, TESTS, ADDRESS)
    assert ADDRESS.new in github.read(SKILL, github.pulls()[0].branch)


@pytest.mark.parametrize(("role", "trusted"), [("triage", False), ("maintain", True)])
def test_trust_is_the_real_permission(github, role, trusted):
    github.repo.roles["colleague"] = role
    github.repo.members.add("colleague")
    github.act_as(ACTIONS)
    github.file_issue("Tests", TESTS.issue, by="colleague")
    assert (calls(github) > 0) == trusted


def test_a_marker_counts_only_at_its_place_and_from_a_maintainer(github):
    number = github.file_issue("Tests", TESTS.issue)
    github.comment(number, REJECTED, by=STRANGER)
    github.comment(number, f"> {REJECTED}")
    github.comment(number, f"It said:\n{REJECTED}")
    github.comment(number, '<!-- skillmend:9 {"kind":"attempt"} -->', by=STRANGER)
    calls(github)
    assert (len(github.pulls()), github.see(number).state) == (1, "open")


def test_a_strangers_retry_and_reopening_earn_nothing(github):
    number = github.file_issue("Tests", TESTS.issue)
    calls(github, replace(TESTS, verdict="too vague"))
    github.comment(number, "/skillmend retry", by=STRANGER)
    github.reopen(number, by=STRANGER)
    assert (calls(github), github.see(number).state) == (0, "not_planned")
    github.reopen(number)
    calls(github)
    assert len(github.pulls()) == 1


def test_a_strangers_sightings_are_no_evidence(github):
    number = github.file_issue("Tests", TESTS.issue)
    logs = {key: Sighting(signals={"correction": 1}) for key in "abc"}
    github.comment(number, with_marker(Sightings(finding=1, logs=logs), "Me too."), by=STRANGER)
    world = World(TESTS)
    world.Play = lambda _: {"actions": [{"kind": "tool", "text": "right"}]}
    night(github.git, world.model())
    assert "Waiting for more evidence" in github.see(number).comments[-1]


def test_hidden_text_never_reaches_a_model(people):
    people.file_issue("Tests", TESTS.issue.replace("silent", "silent <!-- unseen words -->"))
    night(people.git, model := World(TESTS).model())
    assert model.questions and "unseen words" not in str(model.questions)


def test_mentions_closing_keywords_and_markers_in_a_models_words_do_nothing(github):
    bystander = github.file_issue("Something else", "Unrelated.")
    words = f"@octocat Fixes #{bystander}, `closes #{bystander}` --> {REJECTED}"
    problem = replace(TESTS, new=f"2. Run the tests (fixes #{bystander}, ask @octocat).")
    world = World(problem)
    decision, draft = world.Decision, world.Draft
    world.Decision = lambda p: decision(p) | {"reason": words, "problem": f"smoketests {words}"}
    world.Draft = lambda p: draft(p) | {"title": words}
    number = github.file_issue("Tests", TESTS.issue)
    night(github.git, world.model())

    [pull] = github.pulls()
    shown = [text.partition("\n")[2] for text in (pull.body, *github.see(number).comments)]
    shown += [pull.title, github.store.run("log", "--format=%B", pull.branch)]
    assert "@octocat" not in str(shown)
    github.merge(pull.number)
    assert (github.see(bystander).state, github.see(number).state) == ("open", "completed")


def test_an_issue_with_several_findings_closes_when_the_last_is_settled(people):
    people.push("main", named("release"))
    vague = Problem("vibes", "", "", verdict="too vague")
    problems = TESTS, vague, replace(ADDRESS, skill="release")
    body = f"# Retrospective\n\n**Producer version:** flow v1.2.3\n\n{issue_body(*problems)}"
    number = people.file_issue("[auto] 振り返り", f"{body}\nFindings: 3\n".replace("\n", "\r\n"))
    calls(people, *problems)
    for pull in people.pulls():
        assert people.see(number).state == "open"
        people.merge(pull.number, "squash")
        assert calls(people) == 0
    assert (len(people.pulls()), people.see(number).state) == (2, "completed")


def test_a_free_form_issue_on_github_needs_our_label(github):
    people = github
    people.file_issue("deploy forgets the smoketests", "It just ships.")
    assert is_quiet(people)
    people.file_issue("Deploy forgets the smoketests", "It just ships.", labels=["SkillMend"])
    calls(people)
    assert TESTS.new in people.read(SKILL, people.pulls()[0].branch)


@pytest.mark.parametrize("body", ["It is bad.", "", f"{TESTS.issue}\nFindings: 2"])
def test_an_issue_that_cannot_be_understood_gets_one_comment_once(people, body):
    number = people.file_issue("Help", body, labels=["skillmend"])
    assert len(night(people.git, World().model()).needs_person) == 1
    assert is_quiet(people)
    [comment] = people.see(number).comments
    assert "cannot read this issue" in comment
    people.edit_issue(number, TESTS.issue)
    calls(people)
    assert len(people.pulls()) == 1


def test_a_finding_about_an_unknown_skill_is_rejected_for_free(people):
    number = people.file_issue("Tests", replace(TESTS, skill="../elsewhere").issue)
    assert (calls(people), people.see(number).state) == (0, "not_planned")


def test_a_record_from_a_newer_version_holds_up_only_its_own_issue(people):
    number = people.file_issue("Address", ADDRESS.issue)
    people.comment(number, '<!-- skillmend:2 {"kind":"attempt"} -->\nDone.')
    people.file_issue("Tests", TESTS.issue)
    summary = night(people.git, World(TESTS, ADDRESS).model(), errors=True)
    assert "Upgrade skillmend" in str(summary.errors)
    assert people.read(SKILL, people.pulls()[0].branch) == DEPLOY.replace(TESTS.old, TESTS.new)


def test_private_issues_stay_out_of_a_public_pull_request_and_its_ci_log(github, tmp_path):
    github.repo.private = False
    github.keep_issues_in("acme/private")
    github.file_issue("About smoketests", TESTS.issue)
    page = tmp_path / "summary.md"
    env = {"CI": "true", "GITHUB_STEP_SUMMARY": str(page)}

    done = installed(github.git, World(TESTS), "triage", env=env)

    [pull] = github.pulls()
    public = [pull, github.store.run("log", "-p", "--all"), done.stdout, done.stderr]
    assert TESTS.key not in str(public) + page.read_text()
    assert "acme/private#1" in pull.body


def test_public_issues_for_private_skills_are_refused(github):
    github.keep_issues_in("acme/public", private=False)
    github.file_issue("Tests", TESTS.issue)
    done = skillmend("triage", cwd=github.git.root)
    assert (done.returncode, github.server.sent(WRITE)) == (2, [])
    assert "issues_repo" in done.stderr
