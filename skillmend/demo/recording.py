"""A real model's answers to the demo's questions, played back."""

import json
from pathlib import Path

from skillmend_core.errors import SkillmendError
from skillmend_core.models import A, Question, Reply
from skillmend_core.size import tokens
from skillmend_core.text import digest

FILE = Path(__file__).with_name("recording.json")


def key_of(question: Question) -> str:
    """Without the answer's schema, which varies with the version of pydantic."""
    return f"{question.role}-{digest(question.prefix, question.text)}-{question.sample}"


class Recording:
    name = "a recording made through handoff"
    family = "handoff"

    def __init__(self) -> None:
        self._answers = json.loads(FILE.read_bytes())["answers"]

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        if (data := self._answers.get(key_of(question))) is None:
            raise SkillmendError(
                "The recording has no answer to this, since the sample has changed. "
                "Use a new --dir, or ask a live model with --model."
            )
        answer = answer_type.model_validate(data)
        return Reply(answer, tokens(question.prefix + question.text + answer.model_dump_json()))
