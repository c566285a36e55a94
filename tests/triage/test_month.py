"""A month of nights, with a maintainer who merges each morning."""

import re
from dataclasses import replace
from string import ascii_lowercase

import pytest

from gates.skill_review.size import Size
from skillmend_core.targets.target import Target
from tests.support.repos import DEPLOY
from tests.support.world import ADDRESS, SKILL, TESTS, Problem, World, corrected, is_quiet, night

pytestmark = pytest.mark.slow

BETTER = replace(ADDRESS, old=ADDRESS.new, new="3. Open the page, then give the user its link.")
RULES = [
    Problem(
        f"topic{letter}",
        f"- Check part {letter}.",
        f"- Check part {letter}, and if its report is missing, empty or older than the last "
        f"release of part {letter}, stop and ask the user how to go on.",
        skill="audit",
    )
    for letter in ascii_lowercase[:20]
]
STORIES = [
    f"Story {letter}: " + f"the team once talked about {letter} for a long time. " * 40
    for letter in ascii_lowercase[:16]
]
AUDIT = "\n\n".join(
    [
        "---\nname: audit\ndescription: Audits the parts. Use when asked for an audit.\n---",
        "\n".join(rule.old for rule in RULES),
        *(story.strip() for story in STORIES),
    ]
)


def drop_a_story(prompt):
    number = int(re.search(r"(\d+)\D*Story", prompt)[1])
    cut = {"fate": "dropped", "file": "", "text": "", "reason": "No instruction."}
    return {"cuts": [cut | {"first": number, "last": number}]}


def merge_all(people):
    for pull in people.pulls():
        if pull.state == "open":
            people.merge(pull.number, "squash", delete_branch=True)


def test_a_fix_holds_and_a_fix_that_fails_is_replaced(people, tmp_path):
    first = DEPLOY.replace(TESTS.old, TESTS.new).replace(ADDRESS.old, ADDRESS.new)
    # By day: what a user corrected, and the text that their agent had loaded.
    trouble = {
        1: (TESTS.key, DEPLOY),
        2: (ADDRESS.key, DEPLOY),
        5: (TESTS.key, DEPLOY),
        12: (ADDRESS.key, first),
        20: (ADDRESS.key, first),
    }
    logs, busy, asked = [], [], {}
    for day in range(1, 31):
        if day in trouble:
            logs.append(corrected(people.git, tmp_path / f"{day}.jsonl", *trouble[day]))
        model, before = World(TESTS, ADDRESS if day < 12 else BETTER).model(), people.pulls()
        night(people.git, model, logs=logs)
        busy += [day] * (len(people.pulls()) - len(before))
        asked[day] = str(model.questions)
        merge_all(people)

    assert busy == [1, 2, 12]
    assert [issue.state for issue in people.issues()] == ["completed", "completed"]
    assert "Replace or revert its wording" in asked[12]
    assert "An earlier fix did not hold" in people.pulls()[-1].body
    assert people.read(SKILL) == first.replace(BETTER.old, BETTER.new)


def test_a_skill_over_its_budget_takes_twenty_fixes_and_ends_no_bigger(local):
    local.push("main", {"skills/audit/SKILL.md": f"{AUDIT}\n"})
    world = World(*RULES)
    world.Cuts = drop_a_story
    sizes = [Size.of(Target(local.git.root, "skills/audit")).total]
    for day in range(30):
        for rule in RULES[day : day + 1]:
            local.file_issue(rule.key, rule.issue)
        night(local.git, world.model())
        merge_all(local)
        sizes.append(Size.of(Target(local.git.root, "skills/audit")).total)

    text = local.read("skills/audit/SKILL.md")
    assert [rule.key for rule in RULES if rule.new not in text] == []
    assert {issue.state for issue in local.issues()} == {"completed"}
    assert 5_000 < sizes[-1] <= sizes[0]
    assert max(sizes) <= sizes[0] + 250
    assert sum("Trim" in pull.title for pull in local.pulls()) >= 2
    assert is_quiet(local)
