"""A model gets one question and no tools, and returns one typed answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel

A = TypeVar("A", bound=BaseModel)


@dataclass(frozen=True)
class Question:
    """It is the key of the answer cache, so nothing in it may vary between runs."""

    role: str
    # The long part that many questions share, such as the skill. It goes first, for prompt caches.
    prefix: str
    text: str
    # Independent opinions on one question differ in these.
    sample: int = 0
    attempt: int = 0


@dataclass(frozen=True)
class Control(Generic[A]):
    """A question whose right answer is known. It tests a model before its answers count."""

    question: Question
    answer_type: type[A]
    passes: Callable[[A], bool]


@dataclass(frozen=True)
class Reply(Generic[A]):
    answer: A
    tokens: int
    # None where the model does not say.
    cost_usd: float | None = None
    # Those of the tokens that the provider says it read from its prompt cache.
    reused_tokens: int = 0


class Model(Protocol):
    @property
    def name(self) -> str:
        """As `--model` spells it."""

    @property
    def family(self) -> str:
        """Who made it. Reviewers of one family are less independent."""

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]: ...
