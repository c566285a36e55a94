import re
from functools import partial
from pathlib import Path

import pytest

from skillmend_core.errors import AnswerPending, FailedControls, QuestionRefused
from skillmend_core.models import Control, Question
from skillmend_core.models.asker import MAX_QUESTION_TOKENS, Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.connect import open_model
from skillmend_core.settings import NightLimits
from skillmend_core.system.parallel import run_in_threads
from tests.support.models import Scripted, Word

REAL = Question("decide", "", "Say real.")
CONTROLS = [
    Control(Question("decide", "", f"Say {word}."), Word, lambda a, word=word: a.word == word)
    for word in ("yes", "no")
]


def right(question, _=None):
    return {"word": re.search(r"Say (\w+)\.", question.text)[1]}


def always_yes(*_):
    return {"word": "yes"}


def new_run(model):
    return Asker(model, Budget(NightLimits()))


def test_controls_are_asked_once_and_do_not_count_towards_a_finding():
    model = Scripted(right)
    view = new_run(model).about("finding 1", attempt=2)
    run_in_threads(*[partial(view.ask, REAL, Word, CONTROLS)] * 4)
    assert new_run(model).about("finding 2", attempt=3).ask(REAL, Word, CONTROLS).word == "real"
    assert sorted(q.text for q in model.questions) == ["Say no.", *["Say real."] * 2, "Say yes."]
    assert view.tally.calls == 1


def test_a_failure_is_remembered_until_the_named_file_is_deleted():
    model = Scripted(always_yes)
    for _ in range(2):
        with pytest.raises(FailedControls, match=r"1 of 2.*decide.*--model") as failure:
            new_run(model).ask(REAL, Word, CONTROLS)
    assert failure.value.exit_code == 3
    assert len(model.questions) == 2
    Path(re.search(r"delete (.*)\.$", str(failure.value))[1]).unlink()
    assert new_run(Scripted(right)).ask(REAL, Word, CONTROLS).word == "real"


def test_a_pass_holds_for_one_model_only_and_a_failure_for_one_role():
    new_run(Scripted(right, name="strong")).ask(REAL, Word, CONTROLS)
    weak = new_run(Scripted(always_yes, name="weak"))
    with pytest.raises(FailedControls):
        weak.ask(REAL, Word, CONTROLS)
    assert weak.ask(Question("edit", "", "Say yes."), Word).word == "yes"


def test_a_cached_answer_does_not_get_round_the_controls():
    new_run(Scripted(always_yes)).ask(REAL, Word)
    with pytest.raises(FailedControls):
        new_run(Scripted(always_yes)).ask(REAL, Word, CONTROLS)


def test_a_model_that_cannot_answer_in_form_fails_its_controls():
    with pytest.raises(FailedControls):
        new_run(Scripted(lambda *_: "Sure!")).ask(REAL, Word, CONTROLS)


def answer_one_round(word=None):
    asker = new_run(open_model("handoff"))
    with pytest.raises(AnswerPending):
        asker.about("finding 1").ask(REAL, Word, CONTROLS)
    for each in asker.waiting():
        asked = re.search(r"Say (\w+)\.", each.question.read_text())[1]
        each.answer.write_text(Word(word=word or asked).model_dump_json())
    return asker.waiting()


def test_handoff_controls_go_out_with_the_first_question_and_look_like_it():
    waiting = answer_one_round()
    pages = {re.sub(r"Say \w+|\w+\.json", "", each.question.read_text()) for each in waiting}
    assert (len(waiting), len(pages), {each.topic for each in waiting}) == (3, 1, {"finding 1"})
    assert new_run(open_model("handoff")).ask(REAL, Word, CONTROLS).word == "real"


def test_a_handoff_answer_given_beside_a_wrong_control_is_never_used():
    answer_one_round("yes")
    with pytest.raises(FailedControls):
        new_run(open_model("handoff")).ask(REAL, Word, CONTROLS)
    with pytest.raises(AnswerPending):
        new_run(open_model("handoff")).ask(REAL, Word)


def test_after_a_failed_handoff_a_better_model_is_tested_afresh():
    answer_one_round("yes")
    failed = new_run(open_model("handoff"))
    with pytest.raises(FailedControls, match="stronger model"):
        failed.ask(REAL, Word, CONTROLS)
    failed.finish()
    answer_one_round()
    assert new_run(open_model("handoff")).ask(REAL, Word, CONTROLS).word == "real"


def test_a_failure_outlasts_a_handoff_round_in_which_other_questions_wait():
    answer_one_round("yes")
    for _ in range(2):
        asker = new_run(open_model("handoff"))
        with pytest.raises(FailedControls):
            asker.ask(REAL, Word, CONTROLS)
        with pytest.raises(AnswerPending):
            asker.ask(Question("edit", "", "Say more."), Word)
        asker.finish()


@pytest.mark.parametrize("letters", ["abcd", "語"])
def test_a_question_past_the_bound_is_refused_unsent(letters):
    model = Scripted(right)
    with pytest.raises(QuestionRefused, match="150,000"):
        new_run(model).ask(Question("decide", letters * MAX_QUESTION_TOKENS, "Say no."), Word)
    assert not model.questions
