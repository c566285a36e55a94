import stat
from random import Random
from string import ascii_letters, digits

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.errors import AnswerPending
from skillmend_core.leaks import Scanner
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.connect import open_model
from skillmend_core.models.mask import PLACEHOLDER, Mask
from skillmend_core.settings import NightLimits
from skillmend_core.system import home
from skillmend_core.targets.edit import BadEdit, Edit, apply_edits
from skillmend_core.targets.target import Target
from tests.support.models import Scripted, Word

TOKEN, OTHER = ("ghp_" + "".join(Random(n).choices(ascii_letters + digits, k=36)) for n in (1, 2))


def asker_of(model):
    return Asker(model, Budget(NightLimits()))


def test_an_asker_masks_secrets_and_the_users_private_words_unasked():
    home.write_whole(home.settings_file(), 'private_words = ["Bluefinch"]\n')
    model = Scripted(lambda *_: {"word": "yes"})
    asker_of(model).ask(Question("edit", f"Log in with {TOKEN}.", "bluefinch is slow."), Word)
    [sent] = model.questions
    assert PLACEHOLDER.sub("X", sent.prefix + sent.text) == "Log in with X.X is slow."


def test_a_handoff_file_is_masked():
    asker = asker_of(open_model("handoff"))
    with pytest.raises(AnswerPending):
        asker.ask(Question("edit", TOKEN, OTHER), Word)
    assert "ghp_" not in asker.waiting()[0].question.read_text()


def test_placeholders_last_between_runs_and_tell_values_apart():
    first, second, again = Mask().hide(f"{TOKEN} {OTHER} {TOKEN}").split()
    assert first == again == Mask().hide(TOKEN) != second


def test_a_placeholder_cannot_be_computed_without_the_users_key(new_home):
    mine = Mask().hide(TOKEN)
    [key] = home.cache_folder("mask").iterdir()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    new_home()
    assert Mask().hide(TOKEN) != mine


def test_a_value_that_one_text_gives_away_is_masked_in_the_other():
    texts = [form.format("tulip-Harbor-91") for form in ("DB_PASSWORD={}", "It typed {}.")]
    assert "tulip" not in "".join(Mask().hide_all(texts))


PIECES = [TOKEN, OTHER, "Bluefinch", "password=", " ", "\r\n", "é", "\ud83d", "a", "`"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_restoring_gives_the_text_back(text):
    mask = Mask(Scanner(private_words=["Bluefinch"]))
    assert mask.restore(mask.hide(text)) == text


def test_masking_twice_changes_nothing():
    once = Mask().hide(f"password={TOKEN}")
    assert Mask().hide(once) == once


def test_an_edit_beside_a_masked_value_applies_to_the_right_line(tmp_path):
    text = f"Use {TOKEN} first.\r\nUse {OTHER} first.\r\n"
    (tmp_path / "SKILL.md").write_bytes(text.encode())
    mask = Mask()
    old = mask.hide(text).splitlines()[1]
    edit = Edit(file="SKILL.md", old=old, new=old.replace("first", "second"))
    apply_edits(Target(tmp_path.parent, tmp_path.name), mask.restore_edits([edit]))
    written = (tmp_path / "SKILL.md").read_bytes().decode()
    assert written == f"Use {TOKEN} first.\r\nUse {OTHER} second.\r\n"


@pytest.mark.parametrize(("old", "new"), [("Log in.", "Log in with {}."), ("{}", "{0} or {0}")])
def test_an_edit_cannot_add_a_masked_value(old, new):
    mask = Mask()
    name = mask.hide(TOKEN)
    with pytest.raises(BadEdit, match=name):
        mask.restore_edits([Edit(file="SKILL.md", old=old.format(name), new=new.format(name))])


def test_an_answer_keeps_its_placeholders():
    model = Scripted(lambda question, _: {"word": question.text})
    answer = asker_of(model).ask(Question("review", "", TOKEN), Word)
    assert PLACEHOLDER.fullmatch(answer.word)
