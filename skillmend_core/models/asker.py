"""The one way to ask a model: masked, through the answer cache, and within the run's budget."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from skillmend_core import token_count
from skillmend_core.errors import AnswerPending, FailedControls, QuestionRefused
from skillmend_core.models import A, Control, Model, Question, Reply
from skillmend_core.models.answers import AnswerCache, InvalidAnswer, key_of, schema_of
from skillmend_core.models.budget import Budget, Tally
from skillmend_core.models.caller import Caller
from skillmend_core.models.cli import Cli
from skillmend_core.models.handoff import Handoff, HandoffModel, Unanswered
from skillmend_core.models.mask import Mask
from skillmend_core.sandbox import Sandbox
from skillmend_core.sandbox.agent import Agent
from skillmend_core.system import home
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.templates import render

# With its answer, this fits a context window of 200,000 tokens.
MAX_QUESTION_TOKENS = 150_000
# Providers cache no shorter prefix.
CACHEABLE_TOKENS = 1024


class Asker:
    def __init__(
        self,
        model: Model,
        budget: Budget,
        cache_folder: Path | None = None,
        mask: Mask | None = None,
    ) -> None:
        """The default mask knows the user's private words, but not a repository's patterns."""
        self.mask = mask or Mask()
        self.model = model
        self.budget = budget
        self.tally = Tally()
        self._topic = ""
        self._attempt: int | None = None
        # The views that `about` returns share the rest.
        self._cache = AnswerCache(cache_folder or home.cache_folder("answers"))
        self._caller = Caller(model, budget)
        self._locks: dict[Hashable, Lock] = {}
        self._warm: set[Hashable] = set()
        self._waiting: dict[str, Handoff] = {}
        self._failed_handoffs: set[Path] = set()

    def about(self, topic: str, attempt: int = 0, tally: Tally | None = None) -> "Asker":
        """A view for one finding, which adds its attempt to each question and has its own tally."""
        view = copy(self)
        view._topic, view._attempt, view.tally = topic, attempt, tally or Tally()
        return view

    def waiting(self) -> list[Handoff]:
        """This run's unanswered handoff questions, in the order of their hashes."""
        return sorted(self._waiting.values())

    def ask(
        self, question: Question, answer_type: type[A], controls: Sequence[Control[Any]] = ()
    ) -> A:
        """The answer, which may hold placeholders. It counts only if the controls are passed."""
        question = self._masked(self._stamped(question))
        try:
            self.qualify(controls)
        except AnswerPending:
            # The question goes out in the same handoff round as its controls.
            self._hand_off(question, answer_type)
            raise
        except FailedControls:
            self._close_handoff(question, answer_type)
            raise
        reply = self._reply(question, answer_type)
        self.tally.add(self._key(question, answer_type), reply.tokens)
        return reply.answer

    def run(self, question: Question, answer_type: type[A], work: Callable[[], Reply[A]]) -> A:
        """An agent's run, cached and counted like an answer. The question is only its key."""
        question = self._stamped(question)
        reply = self.cached(question, answer_type, partial(self._caller.run, work))
        self.tally.add(self._key(question, answer_type), reply.tokens, is_run=True)
        return reply.answer

    @property
    def agent(self) -> Agent | None:
        """This model as the agent under test, if it can be one."""
        return getattr(self.model, "agent", None)

    @property
    def sandbox(self) -> Sandbox | None:
        """Only a recording has its own, which runs nothing."""
        return getattr(self.model, "sandbox", None)

    def qualify(self, controls: Sequence[Control[Any]]) -> None:
        """Raise `FailedControls` unless the model passes them all. Its answers are cached."""
        if not controls:
            return
        results = run_in_threads(*(partial(self._failure_file, control) for control in controls))
        if wrong := [path for path in results if path]:
            remedy = "Choose a stronger model with --model. To test this one again, delete {}."
            if isinstance(self.model, HandoffModel):
                self._failed_handoffs.update(wrong)
                remedy = "Run again, and give the questions to a stronger model."
            raise FailedControls(
                f"{self.model.name} got {len(wrong)} of {len(controls)} control questions wrong "
                f'in the role "{controls[0].question.role}", so its answers there are not used. '
                + remedy.format(" and ".join(map(str, wrong)))
            )

    def finish(self) -> None:
        """Another model may answer the next handoff, so a failure lasts until this one is over."""
        if not self._waiting:
            for path in self._failed_handoffs:
                path.unlink(missing_ok=True)

    def _failure_file(self, control: Control[A]) -> Path | None:
        """The file that holds the model's answer to the control, if that answer is wrong."""
        question = self._masked(control.question)
        try:
            reply = self._reply(question, control.answer_type)
        except (InvalidAnswer, QuestionRefused) as error:
            raise FailedControls(
                f"{self.model.name} gave no usable answer to a control question in the role "
                f'"{question.role}". Run again, or choose a stronger model with --model.'
            ) from error
        if control.passes(reply.answer):
            return None
        return self._cache.path(self._key(question, control.answer_type))

    def _stamped(self, question: Question) -> Question:
        return question if self._attempt is None else replace(question, attempt=self._attempt)

    def _masked(self, question: Question) -> Question:
        if (tokens := token_count.tokens(question.prefix + question.text)) > MAX_QUESTION_TOKENS:
            raise QuestionRefused(
                f'A question in the role "{question.role}" has about {tokens:,} tokens, and the '
                f"limit is {MAX_QUESTION_TOKENS:,}. Shorten the issue, or split the skill's files."
            )
        prefix, text = self.mask.hide_all([question.prefix, question.text])
        return replace(question, prefix=prefix, text=text)

    def _key(self, question: Question, answer_type: type[A]) -> str:
        # `claude` is another model once the user has chosen another in its settings.
        chosen = self.model.chosen_model if isinstance(self.model, Cli) else ""
        return key_of(f"{self.model.name} {chosen}".strip(), question, answer_type)

    def _reply(self, question: Question, answer_type: type[A]) -> Reply[A]:
        reply = self.cached(question, answer_type, partial(self._fetch, question, answer_type))
        self._close_handoff(question, answer_type)
        return reply

    def cached(
        self, question: Question, answer_type: type[A], fetch: Callable[[], Reply[A]]
    ) -> Reply[A]:
        """Every answer, agent's run and sandbox result passes here. `fetch` gets a new one."""
        key = self._key(question, answer_type)
        # The same question from two threads must get the same answer.
        with self._locks.setdefault(key, Lock()):
            if not (reply := self._cache.get(key, answer_type)):
                try:
                    reply = fetch()
                except Unanswered as pending:
                    self._waiting[key] = replace(pending.handoff, topic=self._topic)
                    raise
                self._cache.put(key, self.model.name, question.role, reply)
            self._waiting.pop(key, None)
        return reply

    def _hand_off(self, question: Question, answer_type: type[A]) -> None:
        """Write the question out. An answer stays in its file until the controls are passed."""
        key = self._key(question, answer_type)
        if isinstance(self.model, HandoffModel) and not self._cache.get(key, answer_type):
            try:
                self.model.ask(question, answer_type)
            except Unanswered as pending:
                self._waiting[key] = replace(pending.handoff, topic=self._topic)

    def _close_handoff(self, question: Question, answer_type: type[A]) -> None:
        if isinstance(self.model, HandoffModel):
            self._waiting.pop(self._key(question, answer_type), None)
            self.model.remove(question, answer_type)

    def _fetch(self, question: Question, answer_type: type[A]) -> Reply[A]:
        try:
            return self._send_in_turn(question, answer_type)
        except InvalidAnswer as invalid:
            text = render(__package__, "again", text=question.text, problem=invalid.problem)
            reply = self._send(replace(question, text=text), answer_type)
            return replace(reply, tokens=reply.tokens + invalid.tokens)

    def _send_in_turn(self, question: Question, answer_type: type[A]) -> Reply[A]:
        """A provider reuses a prefix only once it has answered, so the first call goes alone."""
        start = (schema_of(answer_type), question.prefix)
        if token_count.tokens(question.prefix) >= CACHEABLE_TOKENS:
            with self._locks.setdefault(start, Lock()):
                if start not in self._warm:
                    self._warm.add(start)
                    return self._send(question, answer_type)
        return self._send(question, answer_type)

    def _send(self, question: Question, answer_type: type[A]) -> Reply[A]:
        def work() -> Reply[A]:
            reply = self.model.ask(question, answer_type)
            # Some servers count no tokens, and the limit must hold for them too.
            whole = question.prefix + question.text + reply.answer.model_dump_json()
            return replace(reply, tokens=reply.tokens or token_count.tokens(whole))

        return self._caller.call(work, answer_type)
