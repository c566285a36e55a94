"""Asking a model about a target, and showing it more of the text when it asks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from skillmend_core.errors import QuestionRefused
from skillmend_core.models import Control, Question
from skillmend_core.models.asker import Asker
from skillmend_core.targets.excerpt import Excerpt
from skillmend_core.templates import brief

MAX_LOOKUPS = 2
_MAX_REQUESTS = 8


class MayAskForMore(BaseModel):
    need_sections: list[str] = Field(
        default=[],
        description="Usually empty. If you cannot answer without text that was not shown, name "
        "it as `file#heading` or `file`. You will be shown it and asked again.",
    )
    need_search: list[str] = Field(
        default=[], description="Usually empty. Words to search for in the text that was not shown."
    )


A = TypeVar("A", bound=MayAskForMore)


class NotShown(QuestionRefused):
    """The model still lacks text that it needs, so its answer is no verdict."""


def ask_with_lookups(
    asker: Asker,
    question: Question,
    answer_type: type[A],
    excerpt: Excerpt,
    controls: Sequence[Control[Any]] = (),
) -> tuple[A, Excerpt]:
    """The excerpt goes before the question's own prefix.

    Use the excerpt that is returned for later questions, so that none asks for the same again.
    """
    notes = ""
    for _ in range(MAX_LOOKUPS + 1):
        prefix = excerpt.show() + question.prefix
        shown = replace(question, prefix=prefix, text=question.text + notes)
        answer = asker.ask(shown, answer_type, controls)
        sections, searches = _requests(answer.need_sections), _requests(answer.need_search)
        if not sections and not searches:
            return answer, excerpt
        wider, asked = excerpt.with_more(sections, searches), "; ".join(sections + searches)
        result = "There is no more of that" if wider is excerpt else "What was found is now shown"
        notes += f"\nYou asked to see: {asked}. {result}.\n"
        excerpt = wider
    raise NotShown(
        f"Could not check {excerpt.target.name}: after {MAX_LOOKUPS} lookups the model still asked "
        f"for text that it had not seen. Name the file or the section in the issue."
    )


def _requests(texts: list[str]) -> list[str]:
    return [brief(" ".join(text.split()), 200) for text in texts if text.strip()][:_MAX_REQUESTS]
