"""Questions about a target whose answers count only once the model has passed its controls."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from skillmend_core.errors import AnswerPending, SkillmendError
from skillmend_core.models import Control, Question
from skillmend_core.models.asker import Asker
from skillmend_core.targets.excerpt import Excerpt
from skillmend_core.targets.lookup import A, ask_with_lookups


def ask_tested(
    asker: Asker,
    question: Question,
    answer_type: type[A],
    excerpt: Excerpt,
    controls: Sequence[Control[Any]],
) -> tuple[A, Excerpt]:
    try:
        asker.qualify(controls)
    except AnswerPending:
        # The question goes out in the same handoff round as its controls.
        with suppress(SkillmendError):
            ask_with_lookups(asker, question, answer_type, excerpt)
        raise
    return ask_with_lookups(asker, question, answer_type, excerpt)
