"""Whatever a model wrote is read for private detail before it is published."""

import re
from dataclasses import replace

import pytest

from skillmend_core.errors import LeakError
from skillmend_core.issues.finding import Finding, write_finding
from skillmend_core.issues.markers import Attempt, IssueHeader
from skillmend_core.project import open_project
from tests.support.world import TESTS, World, corrected, night, open_run, review

NAME = "Ilse Brandvold of Tarnwick Freight"
CARD = " ".join(["4539", "1488", "0343", "6467"])


def watchful(problem=TESTS):
    world = World(problem)
    world.PrivateDetails = lambda prompt: {"kinds": ["a person"] * ("Brandvold" in prompt)}
    return world


def adding(world, role, field, words):
    """The role answers as before, with the words at the end of each such field."""
    usual = getattr(world, role)

    def add(value):
        if isinstance(value, list):
            return list(map(add, value))
        if isinstance(value, dict):
            return {k: f"{v} {words}" if k == field else add(v) for k, v in value.items()}
        return value

    setattr(world, role, lambda prompt: add(usual(prompt)))
    return world


def published(people):
    return str(people.threads()) + people.store.run("log", "-p", "--all")


@pytest.mark.parametrize("words", [NAME, CARD, "\x1b[2J\x1b]0;title\x07\x9b"])
def test_no_field_of_a_fix_carries_private_words_or_escapes_out(local, words):
    world = watchful()
    world.Review = lambda _: review("minor", TESTS.new)
    fields = {
        "Decision": "problem",
        "Draft": "title",
        "Review": "problem",
        "Scenarios": "situation",
    }
    for role, field in fields.items():
        adding(world, role, field, words)
    local.file_issue("Tests", TESTS.issue)
    night(local.git, world.model())
    assert TESTS.new in published(local) and len(local.pulls()) == 1
    for trace in ("Brandvold", CARD, "\x1b", "\\x1b", "\\u001b", "\x9b"):
        assert trace not in published(local)


def test_only_the_private_part_is_left_out(local):
    local.file_issue("Tests", TESTS.issue)
    night(local.git, adding(watchful(), "Decision", "problem", NAME).model())
    [pull] = local.pulls()
    assert "Left out, because it held private detail" in pull.body
    assert "Cover smoketests" in pull.title


def test_a_rejection_stands_without_its_private_reason(local):
    local.file_issue("Tests", TESTS.issue)
    world = adding(watchful(replace(TESTS, verdict="too vague")), "Decision", "reason", NAME)
    summary = night(local.git, world.model())
    assert local.see(1).state == "not_planned"
    assert "Brandvold" not in published(local) + str(summary)


@pytest.mark.parametrize("field", ["title", "direction"])
def test_a_finding_with_private_detail_waits_for_its_user(local, tmp_path, field):
    logs = [corrected(local.git, tmp_path / "log.jsonl")]
    summary = night(local.git, adding(watchful(), "Findings", field, NAME).model(), logs=logs)
    assert local.threads() == [] and "private text" in summary.needs_person[0].why


def test_the_publisher_refuses_words_that_were_not_screened(local):
    issue = local.file_issue("Title", "Text")
    finding = Finding(skill="deploy", category="other", description=NAME, direction="")
    attempt = Attempt(finding=1, number=1, status="failed", objections=[NAME])
    with open_project(open_run(local.git, World().model())) as project:
        with pytest.raises(LeakError, match="has not read"):
            project.publisher.post(project.forge.issue(issue), attempt, "Failed.")
        with pytest.raises(LeakError, match="has not read"):
            project.publisher.file_issue(
                "Title", IssueHeader(skill="a"), write_finding(finding), ""
            )
    assert "Brandvold" not in published(local)


def test_an_edit_beside_a_masked_value_applies_and_no_model_sees_the_value(local):
    line = f"2. Deploy the current branch, billed to {CARD}."
    skill = local.read("skills/deploy/SKILL.md").replace(TESTS.old, line)
    local.push("main", {"skills/deploy/SKILL.md": skill})
    problem = replace(TESTS, old="2. Deploy the current branch,", new="2. Test, then deploy,")
    local.file_issue("Tests", problem.issue)
    world = World(problem)

    def whole_line(prompt):
        old = re.search(r"^2\. Deploy.*", prompt, re.M)[0]
        edit = {"file": "SKILL.md", "old": old, "new": old.replace(problem.old, problem.new)}
        return {"title": "Test first", "edits": [edit], "why_none": ""}

    world.Draft = whole_line
    night(local.git, model := world.model())
    assert f"{problem.new} billed to {CARD}." in local.read(
        "skills/deploy/SKILL.md", local.pulls()[0].branch
    )
    assert CARD not in str(model.questions) + str(local.threads())


def test_words_that_one_edit_adds_and_the_next_removes_are_not_published(local):
    world = watchful()
    steps = [(TESTS.old, f"2. Ask {NAME}."), (f"2. Ask {NAME}.", TESTS.new)]
    edits = [{"file": "SKILL.md", "old": old, "new": new} for old, new in steps]
    usual = world.Draft
    world.Draft = lambda p: usual(p) | ({} if "Brandvold" in p else {"edits": edits})
    local.file_issue("Tests", TESTS.issue)
    night(local.git, world.model())
    assert len(local.pulls()) == 1 and "Brandvold" not in published(local)
