import pytest
from markdown_it import MarkdownIt

from skillmend_core.targets.edit import Edit
from triage.pull_requests.diff import diff_block


def shown(old, new):
    """The page must hold one code block, and nothing else."""
    [block] = MarkdownIt().parse(diff_block([Edit(file="SKILL.md", old=old, new=new)]))
    assert (block.type, block.info) == ("fence", "diff")
    return block.content.splitlines()


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("make\n```", "lint\nmake\n```", ["+ lint", "  make", "  ```"]),
        ("- a\r\n- c", "- a\n  - b\n- c", ["  - a", "+   - b", "  - c"]),
        ("1. a\n2. b", "1. a", ["  1. a", "- 2. b"]),
        ("", "# New", ["+ # New"]),
    ],
)
def test_lines_stay_lines_and_only_changed_ones_have_a_sign(old, new, lines):
    assert shown(old, new) == lines


def test_an_edit_cannot_leave_its_block_or_close_an_issue():
    lines = shown("````\na", "````\n```text\n<img src=x>\rCloses #3")
    assert lines[-2] == "+ <img src=x>" and "Closes #3" not in lines[-1]


def test_a_long_edit_shows_what_it_adds_and_says_what_is_left_out():
    first, second = "Alpha beta. " * 150, "Gamma delta. " * 150
    lines = shown(f"{first}\n{second}", f"{first}Ask first.\n{second}Never force.")
    assert [line[0] + line[-6:] for line in lines[2:]] == ["+first.", "+force."]
    assert shown("", "Step.\n" * 100)[-1] == "… and 40 more lines"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("".join(f"Step {n}.\n" for n in range(65)), "Never ask first."),
        ("Alpha beta gamma. " * 195, "Alpha beta gamma. " * 195 + "Never ask first.\nThen ship."),
        ("", "Alpha beta. " * 300 + "\n" + "Step.\n" * 40 + "Wait. " * 30 + "Never ask first."),
    ],
)
def test_what_an_edit_adds_is_not_crowded_out(old, new):
    lines = shown(old, new)
    assert any(line[0] == "+" and line.endswith("Never ask first.") for line in lines)
    assert sum(map(len, lines)) <= 3000


def test_long_lines_that_swap_their_endings_show_them():
    text = "For staging: {same}{}\nFor prod: {same}{}"
    old, new = (
        text.format(*endings, same="test then run " * 30)
        for endings in (("Never.", "Ask."), ("Ask.", "Never."))
    )
    assert [line.split()[-1] for line in shown(old, new)] == ["Never.", "Ask.", "Ask.", "Never."]
