import pytest
from hypothesis import given

from skillmend_core.errors import SkillmendError
from skillmend_core.issues.markers import Attempt, Evidence, Fix, Notice, read_marker, with_marker
from skillmend_core.targets.edit import Edit
from tests.support.texts import AWKWARD

NOTICE = Notice(key="one")
BODY = with_marker(NOTICE, "Text")


def fix(old, new):
    edits = [Edit(file="SKILL.md", old=old, new=new)]
    return Fix(title="T", problem="P", edits=edits, evidence=Evidence(kind="proven"), verdicts={})


@given(AWKWARD, AWKWARD)
def test_any_text_survives_and_cannot_end_the_comment(old, text):
    attempt = Attempt(finding=1, number=2, status="ready", reason=text, fix=fix(old, text))
    body = with_marker(attempt, text)
    assert read_marker(body, trusted=True) == attempt
    assert body.index("-->") + 3 == body.index("\n")


@pytest.mark.parametrize("body", [BODY.replace("\n", "\r\n"), f"\ufeff{BODY}", BODY[:-5]])
def test_it_is_read_as_an_editor_saves_it(body):
    assert read_marker(body, trusted=True) == NOTICE


@pytest.mark.parametrize("before", ["> ", "Text\n", "    ", "```\n"])
def test_it_counts_only_at_the_start(before):
    assert read_marker(before + BODY, trusted=True) is None


@pytest.mark.parametrize(
    ("old", "new", "remedy"), [(":1 ", ":3 ", "Upgrade"), ('"key"', "key", "damaged")]
)
def test_an_unreadable_marker_is_an_error_only_from_those_we_trust(old, new, remedy):
    assert read_marker(BODY.replace(old, new), trusted=False) is None
    with pytest.raises(SkillmendError, match=remedy):
        read_marker(BODY.replace(old, new), trusted=True)


@pytest.mark.parametrize(
    ("old", "new"), [("Ship it.", "Test it."), ("Ship.", "Test. Ship."), ("Test. Ship.", "Ship.")]
)
def test_a_fix_knows_its_wording_from_the_old(old, new):
    before, after = ({"SKILL.md": f"# Steps\n{text}\n"} for text in (old, new))
    assert (fix(old, new).is_in(after), fix(old, new).is_left_out(after)) == (True, False)
    assert (fix(old, new).is_in(before), fix(old, new).is_left_out(before)) == (False, True)
