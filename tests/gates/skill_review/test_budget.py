from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.skill_review.budget import allowance_file, charge, is_spent, overrun, room
from gates.skill_review.gate import OVER_BUDGET, SkillReview
from gates.skill_review.size import Size
from skillmend_core.settings import SizeBudget
from skillmend_core.targets.target import Target
from tests.support.gates import change_of
from tests.support.repos import write
from tests.support.skills import make_skill, skill_text

BUDGET = SizeBudget(skill_tokens=200, reference_tokens=300, allowance_tokens=50)


def sized(root, main, references=0):
    """About so many tokens."""
    skill = make_skill(root, skill_text("abc " * main), {"more.md": "abc " * references})
    assert skill.texts
    return skill


def edit(root, old, new):
    """Whether the gate lets the edit through. If so, it is charged."""
    before, after = sized(root, *old), sized(root, *new)
    if fits := not overrun(before, after, BUDGET):
        charge(after, Size.of(before), BUDGET)
    return fits


def check(change, author="model"):
    return SkillReview(None, None, BUDGET, author).check(change)


def test_the_budget_is_absolute_and_text_cannot_hide_in_references(tmp_path):
    assert edit(tmp_path, (100, 0), (170, 290))
    assert not edit(tmp_path, (100, 0), (200, 0))
    assert not edit(tmp_path, (100, 0), (100, 310))


def test_the_allowance_does_not_renew_until_a_trim_earns_it_back(tmp_path):
    assert edit(tmp_path, [900], [920]) and edit(tmp_path, [920], [940])
    assert not edit(tmp_path, [940], [960])
    assert is_spent(sized(tmp_path, 940), BUDGET)
    assert edit(tmp_path, [940], [600])
    assert edit(tmp_path, [600], [650]) and not edit(tmp_path, [650], [655])


@given(st.lists(st.tuples(st.integers(-40, 60), st.integers(-40, 60)), max_size=12))
def test_no_series_of_edits_outgrows_the_one_allowance(steps):
    with TemporaryDirectory() as folder:
        size = (900, 900)
        for main, references in steps:
            grown = (size[0] + main, size[1] + references)
            size = grown if edit(Path(folder), size, grown) else size
    assert sum(size) <= 1800 + BUDGET.allowance_tokens


@pytest.mark.parametrize("character", ["字", "あ", "한"])
def test_size_is_fair_to_scripts_that_say_more_in_a_character(tmp_path, character):
    assert check(change_of(tmp_path, new="a" * 400)).passed
    assert check(change_of(tmp_path, new=character * 400)).summary == OVER_BUDGET


def test_a_skill_over_its_budget_and_failing_lint_may_shrink(tmp_path):
    broken = "See [this](gone.md).\n"
    assert check(change_of(tmp_path, broken + "abc " * 900, broken + "abc " * 800)).passed


def test_a_new_warning_or_excess_binds_a_model_and_is_a_note_for_a_person(tmp_path):
    for new in ("See [this](gone.md).\n", "abc " * 900):
        change = change_of(tmp_path, new=new)
        assert not check(change).passed
        assert check(change, "person").passed and check(change, "person").notes


@pytest.mark.parametrize("new", ["Use the OLD way.\n", "Use  the OLD\nway.\n\n"])
def test_an_edit_of_nothing_or_white_space_is_sent_back_before_any_grader(tmp_path, new):
    assert check(change_of(tmp_path, new=new)).summary == "changes nothing"


def test_an_edit_that_shortens_fits_when_the_allowance_is_spent(tmp_path):
    assert edit(tmp_path, [900], [950]) and is_spent(sized(tmp_path, 950), BUDGET)
    assert edit(tmp_path, [950], [950]) and edit(tmp_path, [950], [945])


@pytest.mark.parametrize(
    ("path", "size", "free"),
    [
        ("AGENTS.md", 1500, 500),
        ("AGENTS.md", 3000, 100),
        (".claude/commands/a.md", 3000, 1000),
        (".claude/agents/a.md", 5000, 250),
    ],
)
def test_each_kind_has_its_budget(tmp_path, path, size, free):
    write(tmp_path, {path: "abc " * size})
    assert room(Target(tmp_path, path), SizeBudget()) == Size(free, 0)


def test_instructions_of_one_name_keep_their_allowances_apart(tmp_path):
    write(tmp_path, dict.fromkeys(["AGENTS.md", "web/AGENTS.md"], "abc " * 3000))
    top, web = Target(tmp_path, "AGENTS.md"), Target(tmp_path, "web/AGENTS.md")
    charge(top, Size(2940, 0), SizeBudget())
    assert (room(top, SizeBudget()).main, room(web, SizeBudget()).main) == (40, 100)
    assert allowance_file(top) != allowance_file(web)
