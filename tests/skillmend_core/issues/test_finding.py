import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.issues.finding import (
    Finding,
    UnreadableIssue,
    read_findings,
    visible,
    write_finding,
)
from tests.support.texts import AWKWARD

FORM = """\
### Finding 1
**Target skill:** deploy
**Category:** missing-branch
**Description:** It skips the tests.
**Suggested fix direction:** Run them first.

Findings: 1
"""
FINDING = Finding(
    skill="deploy",
    category="missing-branch",
    description="It skips the tests.",
    direction="Run them first.",
)
AS_SAVED = {
    "plain": FORM,
    "CRLF": FORM.replace("\n", "\r\n"),
    "BOM": f"\ufeff{FORM}",
    "empty lines": FORM.replace("\n", "\n\n\n"),
    "trailing spaces": FORM.replace("\n", "  \n"),
    "letter case": FORM.replace("Target skill", "TARGET SKILL").replace("missing-b", "Missing B"),
    "colon outside": FORM.replace(":**", "**:"),
    "wide colon": FORM.replace(":**", "：**"),
    "bullets": FORM.replace("\n**", "\n- **"),
    "code span": FORM.replace("deploy", "`deploy`"),
    "no heading": FORM.partition("\n")[2],
    "no count": FORM.replace("Findings: 1", ""),
    "other sections": f"# Notes\n**Producer version:** flow v1.2.3\n\n{FORM}\n## Usage\nA table.",
    "issue form": "### Target skill\n\ndeploy\n\n### Category\n\nmissing-branch\n\n"
    "### Description\n\nIt skips the tests.\n\n### Suggested fix direction\n\nRun them first.",
}


@pytest.mark.parametrize("body", AS_SAVED.values(), ids=AS_SAVED)
def test_the_form_as_people_save_it(body):
    assert read_findings(body) == [FINDING]


@given(AWKWARD, AWKWARD)
def test_what_is_written_is_read_back_as_one_finding(description, direction):
    description, direction = (" ".join(text.split()) for text in (f"x{description}", direction))
    finding = FINDING.model_copy(update={"description": description, "direction": direction})
    assert read_findings(write_finding(finding)) == [finding]


@given(st.lists(st.sampled_from(FORM.splitlines()) | AWKWARD).map("\n".join))
def test_any_body_gives_whole_findings_or_a_refusal(body):
    try:
        assert all(finding.skill and finding.description for finding in read_findings(body))
    except UnreadableIssue as refusal:
        assert "finding" in str(refusal)


@pytest.mark.parametrize("quote", ["```\n{}```", "~~~md\n{}~~~", "<!--\n{}-->"])
def test_a_quoted_or_hidden_form_is_no_finding(quote):
    assert read_findings(quote.format(FORM)) == []


def test_a_description_keeps_its_paragraphs_and_code():
    more = "It skips the tests.\n\n```yaml\n# a comment\nsteps:\n  - run: ship\n```"
    assert read_findings(FORM.replace(FINDING.description, more))[0].description == more


def test_an_unknown_category_is_other():
    assert read_findings(FORM.replace("missing-branch", "曖昧"))[0].category == "other"


@pytest.mark.parametrize(
    ("old", "new"), [("Findings: 1", "Findings: 2"), (FINDING.description, "")]
)
def test_a_form_that_lost_a_part_is_refused(old, new):
    with pytest.raises(UnreadableIssue):
        read_findings(FORM.replace(old, new))


def test_only_what_the_page_shows_is_visible():
    assert visible("a <!-- b --> `<!-- c -->`\n<!-- d") == "a  `<!-- c -->`"


def test_a_fence_on_a_list_items_first_line_hides_no_later_finding():
    form = "### Finding {}\n**Target skill:** deploy\n**Description:** It fails.\n"
    body = f"{form.format(1)}- ```sh\n  make\n  ```\n\n{form.format(2)}"
    assert len(read_findings(body)) == 2
