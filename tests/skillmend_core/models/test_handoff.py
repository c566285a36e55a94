from dataclasses import replace
from functools import partial

import pytest

from skillmend_core.errors import AnswerPending
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.connect import open_model
from skillmend_core.settings import NightLimits
from skillmend_core.system.parallel import run_in_threads
from tests.support.models import Word

QUESTION = Question("judge", "A skill.", "A question.")
ANSWER = '{\n"word": "é"\n}\n'


def new_run():
    return Asker(open_model("handoff"), Budget(NightLimits()))


@pytest.fixture
def handoff():
    asker = new_run()
    with pytest.raises(AnswerPending):
        asker.about("finding 1").ask(QUESTION, Word)
    assert asker.budget.calls == 0
    (waiting,) = asker.waiting()
    return waiting


def test_the_question_file_is_private_and_holds_all_that_is_needed(handoff):
    page = handoff.question.read_text()
    for part in (QUESTION.prefix, QUESTION.text, '"word"', str(handoff.answer)):
        assert part in page
    assert handoff.topic == "finding 1"
    assert not handoff.question.stat().st_mode & 0o077


@pytest.mark.parametrize(
    "text",
    [
        ANSWER,
        "\ufeff" + ANSWER.replace("\n", "\r\n"),
        f"```json\n{ANSWER}```",
        f"\ufeff\r\n````JSON\r\n{ANSWER}````\r\n\r\n",
    ],
)
def test_an_answer_as_people_save_it_is_taken_and_kept(handoff, text):
    handoff.answer.write_bytes(text.encode())
    asker = new_run()

    assert asker.ask(QUESTION, Word).word == "é"
    assert not asker.waiting()
    assert not list(handoff.answer.parent.iterdir())
    assert new_run().ask(QUESTION, Word).word == "é"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "Invalid JSON"),
        (b'{"word": "hal', "Invalid JSON"),
        (b'{"other": 1}', "word: Field required"),
        (ANSWER.encode("utf-16"), "readable file in UTF-8"),
    ],
)
def test_a_bad_answer_is_reported_and_asked_again(handoff, data, reason):
    handoff.answer.write_bytes(data)
    asker = new_run()

    with pytest.raises(AnswerPending, match=f"{handoff.answer.name} was refused"):
        asker.ask(QUESTION, Word)

    assert [each.question for each in asker.waiting()] == [handoff.question]
    assert reason in handoff.question.read_text()
    handoff.answer.write_bytes(ANSWER.encode())
    assert new_run().ask(QUESTION, Word).word == "é"


def test_every_question_that_can_be_asked_now_is_written_and_a_rerun_goes_on():
    def run():
        asker = new_run()
        questions = [replace(QUESTION, sample=n) for n in range(6)]
        with pytest.raises(AnswerPending):
            run_in_threads(*(partial(asker.ask, question, Word) for question in questions))
        return asker.waiting()

    first, *others = run()
    first.answer.write_bytes(ANSWER.encode())

    assert len(others) == 5
    assert run() == others
