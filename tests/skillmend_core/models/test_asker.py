import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from threading import Barrier

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from skillmend_core.errors import AnswerPending, LimitReached, ModelUnavailable, NoModel
from skillmend_core.models import Question
from skillmend_core.models.answers import InvalidAnswer, key_of, read_reply
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.caller import CALLS_AT_ONCE
from skillmend_core.models.connect import open_model
from skillmend_core.settings import NightLimits
from skillmend_core.system.parallel import run_in_threads
from tests.support.models import Scripted, Word

QUESTION = Question("judge", "A skill.", "A question.")


def counting(**options):
    numbers = count()
    return Scripted(lambda *_: {"word": str(next(numbers))}, **options)


def saying(*answers):
    left = iter(answers)
    return Scripted(lambda *_: next(left))


def asker_of(model, folder=None, **limits):
    return Asker(model, Budget(NightLimits(**limits)), folder)


def samples(asker, number, question=QUESTION):
    return [partial(asker.ask, replace(question, sample=n), Word) for n in range(number)]


def raising(error):
    def job(*_):
        raise error

    return job


def test_a_second_run_makes_no_call_and_states_the_same_tally():
    first, second = asker_of(counting()), asker_of(saying())

    assert first.ask(QUESTION, Word) == second.ask(QUESTION, Word)
    assert (second.budget.calls, second.budget.tokens) == (0, 0)
    assert (second.tally.calls, second.tally.tokens) == (1, first.budget.tokens)


def test_each_part_of_the_key_gives_another_answer():
    class Other(BaseModel):
        word: str

    model = counting()
    asker = asker_of(model)
    changes = [{}, {"role": "x"}, {"prefix": "x"}, {"text": "x"}, {"sample": 1}, {"attempt": 1}]
    changes += [{"prefix": "A skill.A", "text": " question."}]
    answers = [asker.ask(replace(QUESTION, **change), Word) for change in changes]
    answers += [asker.ask(QUESTION, Other), asker.about("a", attempt=2).ask(QUESTION, Word)]
    answers += [asker_of(Scripted(model.script, name="other")).ask(QUESTION, Word)]

    assert len({answer.word for answer in answers}) == len(answers)


@given(st.lists(st.text("ab\ud800", max_size=2), min_size=6, max_size=6))
def test_keys_are_equal_only_for_equal_questions(texts):
    one, two = Question(*texts[:3]), Question(*texts[3:])
    assert (key_of("m", one, Word) == key_of("m", two, Word)) == (one == two)


def test_a_nested_answer_with_an_alias_survives_the_cache():
    class Outer(BaseModel):
        inner: list[Word] = Field(alias="from")

    answer = asker_of(saying({"from": [{"word": "é\r\n"}]})).ask(QUESTION, Outer)
    assert asker_of(saying()).ask(QUESTION, Outer) == answer


def test_the_cache_is_private_and_holds_no_question(tmp_path):
    asker_of(counting(), tmp_path).ask(QUESTION, Word)

    (file,) = tmp_path.iterdir()
    assert QUESTION.text not in file.read_text()
    assert not file.stat().st_mode & 0o077


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"\xff" + data,
        lambda data: data.replace(b'"version": 1', b'"version": 2'),
        lambda data: data.replace(b'"word"', b'"other"'),
    ],
)
def test_a_damaged_entry_is_asked_again(damage, tmp_path):
    asker = asker_of(counting(), tmp_path)
    asker.ask(QUESTION, Word)
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))

    assert [asker.ask(QUESTION, Word).word for _ in range(2)] == ["1", "1"]


def test_a_kill_in_the_middle_of_a_write_loses_only_that_answer(tmp_path):
    # The kernel kills the process when a file reaches the limit on size.
    code = f"""
import resource, signal
from pathlib import Path
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.settings import NightLimits
from tests.support.models import Scripted, Word
model = Scripted(lambda question, _: Word(word=question.text * 100))
asker = Asker(model, Budget(NightLimits()), Path({str(tmp_path)!r}))
asker.ask(Question("judge", "", "a"), Word)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))
asker.ask(Question("judge", "", "b"), Word)
"""
    killed = subprocess.run([sys.executable, "-Bc", code], cwd=Path(__file__).parents[3])
    assert killed.returncode < 0
    assert min(file.stat().st_size for file in tmp_path.iterdir()) == 50

    asker = asker_of(counting(), tmp_path)
    assert [asker.ask(Question("judge", "", text), Word).word for text in "ab"] == ["a" * 100, "0"]


@pytest.mark.parametrize(
    "garbage",
    ["", "Yes!", "null", "[]", "{}", '{"word": 1}', '{"word": "a"', '{"word": "a"} {"word": "b"}'],
)
def test_garbage_is_asked_again_once_with_the_reason(garbage):
    model = saying(garbage, {"word": "yes"})
    asker = asker_of(model)

    assert asker.ask(QUESTION, Word).word == "yes"
    assert "What was wrong" in model.questions[1].text
    assert model.questions[1].prefix == QUESTION.prefix
    assert (asker.budget.calls, asker.budget.tokens) == (2, asker.tally.tokens)
    assert asker_of(saying()).ask(QUESTION, Word).word == "yes"


def test_garbage_twice_is_an_error_that_is_not_kept():
    asker = asker_of(saying("PRIVATE", "PRIVATE", {"word": "yes"}))

    with pytest.raises(InvalidAnswer) as caught:
        asker.ask(QUESTION, Word)

    assert "PRIVATE" not in str(caught.value)
    assert asker.ask(QUESTION, Word).word == "yes"


@given(st.text('`~\n\r{}"json\\ é'), st.sampled_from(["{}", "```json\n{}\n```", " ~~~\r\n{}~~~"]))
def test_any_answer_is_read_back_with_or_without_a_fence(word, form):
    text = form.format(Word(word=word).model_dump_json())
    assert read_reply(text, Word, 0).answer.word == word


def test_after_an_outage_only_the_cache_answers():
    asker_of(counting()).ask(QUESTION, Word)
    model = Scripted(raising(ModelUnavailable("Log in.")))
    asker = asker_of(model)

    for text in "ab":
        with pytest.raises(ModelUnavailable, match="Log in"):
            asker.about(text).ask(replace(QUESTION, text=text), Word)

    assert (len(model.questions), asker.budget.calls) == (1, 0)
    assert asker.ask(QUESTION, Word).word == "0"


def test_none_counts_no_call():
    asker = asker_of(open_model("none"))
    with pytest.raises(NoModel):
        asker.ask(QUESTION, Word)
    assert asker.budget.calls == 0


def test_threads_never_pass_the_limit_on_calls_and_a_rerun_goes_on():
    model = counting()
    with pytest.raises(LimitReached, match="model_calls = 5"):
        run_in_threads(*samples(asker_of(model, model_calls=5), 10))
    assert len(model.questions) == 5

    assert len(run_in_threads(*samples(asker_of(model, model_calls=5), 10))) == 10
    assert len(model.questions) == 10


def test_garbage_counts_towards_the_limit_on_spend():
    asker = asker_of(Scripted(lambda *_: "No.", cost_usd=1.5), spend_usd=1)
    with pytest.raises(LimitReached, match="spend_usd = 1"):
        asker.ask(QUESTION, Word)
    assert asker.budget.cost_usd == 1.5


def test_the_budget_looks_ahead_at_the_pace_so_far_and_stops_on_time():
    now = [0]

    def slowly(*_):
        now[0] += 20
        return {"word": "yes"}

    budget = Budget(NightLimits(minutes=1), clock=lambda: now[0])
    first, *others, last = samples(Asker(Scripted(slowly), budget), 4)
    first()
    assert (budget.can_afford(2), budget.can_afford(3)) == (True, False)
    for job in others:
        job()
    with pytest.raises(LimitReached, match="minutes = 1"):
        last()


@pytest.mark.parametrize("limits", [{"model_calls": 3}, {"spend_usd": 3}])
def test_the_budget_looks_ahead_at_calls_and_spend(limits):
    asker = asker_of(counting(cost_usd=1), **limits)
    asker.ask(QUESTION, Word)
    assert (asker.budget.can_afford(2), asker.budget.can_afford(3)) == (True, False)


def test_one_question_from_many_threads_is_asked_once():
    asker = asker_of(counting())
    answers = run_in_threads(*[partial(asker.ask, QUESTION, Word)] * 12)
    assert ({answer.word for answer in answers}, asker.budget.calls) == ({"0"}, 1)


def test_a_long_prefix_goes_alone_first_and_then_side_by_side():
    together = Barrier(CALLS_AT_ONCE, timeout=30)

    def script(*_):
        finished = asker.budget.calls
        if finished:
            together.wait()
        return {"word": "later" if finished else "first"}

    asker = asker_of(Scripted(script))
    jobs = samples(asker, CALLS_AT_ONCE + 1, replace(QUESTION, prefix="word" * 2000))

    assert [answer.word for answer in run_in_threads(*jobs)].count("first") == 1


def test_side_by_side_finishes_every_job_and_raises_the_gravest_failure():
    done = []
    failures = [NoModel(), ModelUnavailable(), AnswerPending(), LimitReached()]
    with pytest.raises(ModelUnavailable):
        run_in_threads(*map(raising, failures), lambda: done.append(1))
    assert done == [1]
