"""The one way to ask a model: through the answer cache, and within the run's budget."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from copy import copy
from dataclasses import replace
from pathlib import Path
from threading import Lock, Semaphore, Thread
from typing import TypeVar

from skillmend_core import size
from skillmend_core.errors import (
    AnswerPending,
    LimitReached,
    ModelUnavailable,
    NoModel,
    SkillmendError,
)
from skillmend_core.models import A, Model, Question, Reply
from skillmend_core.models.answers import AnswerCache, InvalidAnswer, key_of
from skillmend_core.models.budget import Budget, Tally
from skillmend_core.models.handoff import Handoff, HandoffModel, Unanswered
from skillmend_core.system import home
from skillmend_core.templates import render

__all__ = ["Asker", "Budget", "Handoff", "Tally", "run_in_threads"]

T = TypeVar("T")

CALLS_AT_ONCE = 4
# Providers cache no shorter prefix.
CACHEABLE_TOKENS = 1024


class Asker:
    def __init__(self, model: Model, budget: Budget, cache_folder: Path | None = None) -> None:
        self.model = model
        self.budget = budget
        self.tally = Tally()
        self._topic = ""
        self._attempt: int | None = None
        # Every view shares what follows.
        self._cache = AnswerCache(cache_folder or home.cache_folder("answers"))
        self._slots = Semaphore(CALLS_AT_ONCE)
        self._locks: dict[Hashable, Lock] = {}
        self._warm: set[Hashable] = set()
        self._outages: list[str] = []
        self._waiting: dict[str, Handoff] = {}

    def about(self, topic: str, attempt: int = 0, tally: Tally | None = None) -> "Asker":
        """A view for one finding, which stamps its attempt and keeps its tally."""
        view = copy(self)
        view._topic, view._attempt, view.tally = topic, attempt, tally or Tally()
        return view

    def waiting(self) -> list[Handoff]:
        """The handoff questions of this run that have no answer, in an order that tells nothing."""
        return sorted(self._waiting.values())

    def ask(self, question: Question, answer_type: type[A]) -> A:
        if self._attempt is not None:
            question = replace(question, attempt=self._attempt)
        key = key_of(self.model.name, question, answer_type)
        # The same question from two threads must get the same answer.
        with self._locks.setdefault(key, Lock()):
            reply = self._cache.get(key, answer_type) or self._fetch(key, question, answer_type)
        self._waiting.pop(key, None)
        if isinstance(self.model, HandoffModel):
            self.model.remove(question, answer_type)
        self.tally.add(key, reply)
        return reply.answer

    def _fetch(self, key: str, question: Question, answer_type: type[A]) -> Reply[A]:
        try:
            reply = self._call_in_turn(question, answer_type)
        except InvalidAnswer as invalid:
            text = render(__package__, "again", text=question.text, problem=invalid.problem)
            reply = self._call(replace(question, text=text), answer_type)
            reply = replace(reply, tokens=reply.tokens + invalid.tokens)
        except Unanswered as pending:
            self._waiting[key] = replace(pending.handoff, topic=self._topic)
            raise
        self._cache.put(key, self.model.name, question.role, reply)
        return reply

    def _call_in_turn(self, question: Question, answer_type: type[A]) -> Reply[A]:
        """A provider reuses a prefix only once it has answered, so the first call goes alone."""
        start = (answer_type, question.prefix)
        if size.tokens(question.prefix) >= CACHEABLE_TOKENS:
            with self._locks.setdefault(start, Lock()):
                if start not in self._warm:
                    self._warm.add(start)
                    return self._call(question, answer_type)
        return self._call(question, answer_type)

    def _call(self, question: Question, answer_type: type[A]) -> Reply[A]:
        name, prefix = self.model.name, question.prefix
        with self._slots:
            if self._outages:
                raise ModelUnavailable(self._outages[0])
            with self.budget.call():
                try:
                    reply = self.model.ask(question, answer_type)
                except InvalidAnswer as invalid:
                    self.budget.spend(name, prefix, invalid.tokens, invalid.cost_usd)
                    raise
                except ModelUnavailable as outage:
                    self._outages.append(str(outage))
                    raise
                self.budget.spend(name, prefix, reply.tokens, reply.cost_usd)
                return reply


def run_in_threads(*jobs: Callable[[], T]) -> list[T]:
    """Run every job to its end, then give the results in order or raise the gravest failure."""
    futures = [_start(job) for job in jobs]
    failures = [failure for future in futures if (failure := future.exception()) is not None]
    if failures:
        raise max(failures, key=_gravity)
    return [future.result() for future in futures]


def _start(job: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as failure:  # noqa: BLE001 (raised again in the caller's thread)
            future.set_exception(failure)

    # An executor's threads would hold up Ctrl-C until the last call had ended.
    Thread(target=work, daemon=True).start()
    return future


def _gravity(failure: BaseException) -> int:
    mildest_first = (NoModel, AnswerPending, LimitReached, SkillmendError, BaseException)
    return next(rank for rank, kind in enumerate(mildest_first) if isinstance(failure, kind))
