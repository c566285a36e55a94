"""What one failed call means for the calls after it, and what calls and runs cost."""

from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from skillmend_core.errors import LimitReached, ModelUnavailable, QuestionRefused
from skillmend_core.models import Question, Reply, caller
from skillmend_core.models.answers import InvalidAnswer, read_reply
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.failures import failure
from skillmend_core.sandbox.agent import RunFailed
from skillmend_core.settings import NightLimits
from skillmend_core.system.environment import converse
from tests.support.models import Scripted, Word

BAD, GOOD = Question("decide", "", "Bad."), Question("decide", "", "Good.")


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(caller, "sleep", seconds.append)
    return seconds


def failing(status, said, when):
    def script(question, _):
        if when(question):
            raise failure("scripted", status, said, "Log in.")
        return {"word": "yes"}

    return Scripted(script)


def asker_of(model, **limits):
    return Asker(model, Budget(NightLimits(**limits)))


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "prompt is too long: 250000 tokens"),
        (413, "Payload"),
        (None, "This content was flagged for possible risk"),
        (400, "a reason that nobody has seen before"),
    ],
)
def test_a_refused_question_holds_up_no_other(status, said):
    asker = asker_of(failing(status, said, BAD.__eq__))
    with pytest.raises(QuestionRefused):
        asker.ask(BAD, Word)
    assert asker.ask(GOOD, Word).word == "yes"


@pytest.mark.parametrize(
    ("status", "said", "calls"),
    [
        (400, "Credit balance is too low", 1),
        (429, "insufficient_quota", 1),
        (402, "Pay", 1),
        (400, "This organization has been disabled.", 2),
    ],
)
def test_a_fault_of_the_account_is_an_outage(status, said, calls, waits):
    model = failing(status, said, lambda _: True)
    asker = asker_of(model)
    for question in (BAD, GOOD):
        with pytest.raises(ModelUnavailable, match=said):
            asker.ask(question, Word)
    assert (len(model.questions), waits) == (calls, [])


@pytest.mark.parametrize(("status", "said"), [(529, "x"), (429, "x"), (None, "Overloaded")])
def test_a_busy_provider_is_waited_for(status, said, waits):
    model = failing(status, said, lambda _: len(model.questions) <= 3)
    asker = asker_of(model)
    assert asker.ask(GOOD, Word).word == "yes"
    assert (waits, asker.budget.calls) == ([2, 8, 30], 1)


def test_a_provider_that_stays_busy_is_given_up_once(waits):
    asker = asker_of(failing(529, "x", lambda _: True))
    for question in (BAD, GOOD):
        with pytest.raises(ModelUnavailable, match="later"):
            asker.ask(question, Word)
    assert tuple(waits) == caller.BACKOFF_SECONDS


@pytest.mark.parametrize("reported", [1000, 0])
def test_tokens_are_bounded_with_no_cost_and_even_with_no_count(reported):
    reply = Reply(Word(word="yes"), reported)
    asker = asker_of(SimpleNamespace(name="free", ask=lambda *_: reply), tokens=1000)
    asker.ask(Question("decide", "word" * 1000, ""), Word)
    assert not asker.budget.can_afford(1)
    with pytest.raises(LimitReached, match="tokens = 1000"):
        asker.ask(GOOD, Word)


def test_only_the_providers_own_count_is_reuse():
    counts = iter([0, 0, 700])
    ask = lambda *_: Reply(Word(word="yes"), 2000, None, next(counts))  # noqa: E731
    asker = asker_of(SimpleNamespace(name="any", ask=ask))
    for text in "abc":
        asker.ask(Question("decide", "word" * 1500, text), Word)
    assert asker.budget.reused_tokens == 700


def test_a_run_is_cached_and_counted_apart_and_a_failed_one_is_only_paid_for():
    def crash():
        raise RunFailed("It crashed.", 50, 0.5)

    first, second = (asker_of(Scripted(None)) for _ in range(2))
    with pytest.raises(RunFailed):
        first.run(GOOD, Word, crash)
    first.run(GOOD, Word, lambda: Reply(Word(word="ran"), 300, 1.0))

    assert second.run(GOOD, Word, crash).word == "ran"
    assert (first.budget.tokens, first.budget.run_tokens, first.budget.cost_usd) == (350, 350, 1.5)
    assert (second.budget.tokens, second.tally.tokens, second.tally.run_tokens) == (0, 0, 300)


@pytest.mark.parametrize("text", ["{}", '{"error": "overloaded"}'])
def test_another_object_is_not_an_answer_made_of_defaults(text):
    class Findings(BaseModel):
        findings: list[str] = []

    with pytest.raises(InvalidAnswer):
        read_reply(text, Findings, 0)


@pytest.mark.parametrize("length", [1, 200_000])
def test_a_child_that_never_reads_hides_no_error(length, tmp_path):
    def talk():
        with converse(["/bin/sh", "-c", "exec 0<&-"], cwd=tmp_path, env={}, timeout=30) as child:
            assert not list(child.lines())
            child.send("a" * length)
            raise RunFailed("It crashed.")

    with pytest.raises(RunFailed):
        talk()
