"""Every kind and size of target goes through the same night."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from skillmend_core.models.connect import open_model
from skillmend_core.project import open_project
from skillmend_core.token_count import tokens
from tests.support.repos import DEPLOY
from tests.support.world import SKILL, TESTS, World, night, open_run
from triage.trim.run import trim

STEPS = f"# Deploy\n\n1. Build it.\n{TESTS.old}\n"
FILES = {
    ".claude/commands/ship.md": ("/ship", STEPS),
    ".claude/agents/shipper.md": (
        "shipper",
        f"---\nname: shipper\ndescription: Ships.\n---\n{STEPS}",
    ),
    "AGENTS.md": ("AGENTS.md", STEPS),
}


@pytest.mark.parametrize("path", FILES)
def test_a_finding_becomes_a_pull_request_that_closes_it(local, path):
    name, text = FILES[path]
    local.push("main", {path: text, SKILL: None})
    problem = replace(TESTS, skill=name, file=Path(path).name)
    local.file_issue("Tests", problem.issue)
    night(local.git, World(problem).model())
    local.merge(local.pulls()[0].number)
    night(local.git, World().model())
    assert local.read(path) == text.replace(TESTS.old, TESTS.new)
    assert local.see(1).state == "completed"


@pytest.mark.parametrize("path", FILES)
def test_only_a_rule_for_every_session_is_weighed_against_the_other_targets(local, path):
    name, text = FILES[path]
    near, far = "Skip the smoketests for a deploy of the docs.", "Quokkas purr."
    commands = {".claude/commands/docs.md": near, ".claude/commands/pet.md": far}
    local.push("main", {path: text, SKILL: None, **commands})
    problem = replace(TESTS, skill=name, file=Path(path).name)
    local.file_issue("Tests", problem.issue)
    night(local.git, model := World(problem).model())
    told = {question.role for question in model.questions if near in question.text}
    assert told & {"edit", "review"} == ({"edit", "review"} if path == "AGENTS.md" else set())
    assert not any(far in q.text for q in model.questions if q.role in ("edit", "review"))


def test_instructions_are_trimmed(local):
    local.push(
        "main", {"CLAUDE.md": f"{STEPS}\nWe love this project, and hope that you will too.\n"}
    )
    world, cut = World(TESTS), {"first": 4, "last": 4, "fate": "dropped", "file": "", "text": ""}
    world.Cuts = lambda _: {"cuts": [cut | {"reason": "Praise."}]}
    with open_project(open_run(local.git, world.model())) as project:
        trim(project, project.target_called("CLAUDE.md"))
    assert local.read("CLAUDE.md", local.pulls()[0].branch) == STEPS


def large_skill():
    """About 200 KB, with the faulty step in the middle of a reference file."""

    def section(n):
        return f"## Region {n}\n\n" + f"Region {n} keeps its own queue and its own quota. " * 20

    parts = [section(n) for n in range(200)]
    parts[150] = f"## Shipping without smoketests\n\n{TESTS.old}"
    main = DEPLOY.replace(TESTS.old, "2. Follow [the guide](references/guide.md).")
    return {
        SKILL: "\n\n".join([main, *parts[:100]]) + "\n",
        "skills/deploy/references/guide.md": "\n\n".join(parts[100:]) + "\n",
    }


def test_a_fix_to_a_large_skill_takes_few_tokens_and_handoff_rounds(local):
    local.push("main", large_skill())
    world = World(problem := replace(TESTS, file="references/guide.md"))
    local.file_issue("Tests", problem.issue)
    rounds, spent = 0, 0
    while waiting := night(local.git, open_model("handoff"), controls=True).questions:
        rounds += 1
        assert rounds <= 10
        for handoff in waiting:
            whole = handoff.question.read_text()
            question, _, form = whole.rpartition("# Your answer")
            answer = json.dumps(
                world(question, json.loads(form.split("```json")[1].split("```")[0]))
            )
            handoff.answer.write_text(answer)
            spent += tokens(whole + answer)
            assert len(question.encode()) < 64_000
    assert TESTS.new in local.read("skills/deploy/references/guide.md", local.pulls()[0].branch)
    assert spent < 150_000
