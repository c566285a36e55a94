"""Real calls to one model: a few at a time, within the budget, and not during an outage."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Semaphore
from time import sleep

from skillmend_core.errors import ModelUnavailable, SkillmendError
from skillmend_core.models import A, Model, Question, Reply
from skillmend_core.models.answers import InvalidAnswer
from skillmend_core.models.budget import Budget
from skillmend_core.models.failures import Busy, Declined, Rejected

CALLS_AT_ONCE = 4
# The waits before each new attempt, while the provider is busy.
BACKOFF_SECONDS = (2, 8, 30, 60, 120)
_HARMLESS = Question("test", "", "This is a connection test. Give the shortest answer that fits.")


class Caller:
    def __init__(self, model: Model, budget: Budget) -> None:
        self._model = model
        self._budget = budget
        self._slots = Semaphore(CALLS_AT_ONCE)
        self._outage = ""

    def call(self, work: Callable[[], Reply[A]], answer_type: type[A]) -> Reply[A]:
        try:
            return self._with_backoff(work, is_run=False)
        except Rejected:
            self._rule_out_an_outage(answer_type)
            raise

    def run(self, work: Callable[[], Reply[A]]) -> Reply[A]:
        """An agent's run. `work` sets the task up anew each time that it is called."""
        return self._with_backoff(work, is_run=True)

    def _rule_out_an_outage(self, answer_type: type[A]) -> None:
        """A question is blamed for a bad request only if a harmless one gets through."""
        try:
            with suppress(InvalidAnswer):
                self._with_backoff(partial(self._model.ask, _HARMLESS, answer_type), is_run=False)
        except Rejected as rejected:
            self._outage = (
                f"{self._model.name} rejects every question ({rejected.said}). Check its account "
                "and settings, or choose another model with --model."
            )
            raise ModelUnavailable(self._outage) from None
        except Declined:
            pass

    def _with_backoff(self, work: Callable[[], Reply[A]], *, is_run: bool) -> Reply[A]:
        with self._slots:
            try:
                for seconds in BACKOFF_SECONDS:
                    with suppress(Busy):
                        return self._counted(work, is_run=is_run)
                    sleep(seconds)
                return self._counted(work, is_run=is_run)
            except ModelUnavailable as outage:
                self._outage = str(outage)
                raise

    def _counted(self, work: Callable[[], Reply[A]], *, is_run: bool) -> Reply[A]:
        if self._outage:
            raise ModelUnavailable(self._outage)
        with self._budget.call():
            try:
                reply = work()
            except SkillmendError as failed:
                self._budget.spend(failed.tokens, failed.cost_usd, is_run=is_run)
                raise
            self._budget.spend(reply.tokens, reply.cost_usd, reply.reused_tokens, is_run=is_run)
            return reply
