"""A real night, played back: the model's answers, the agent's runs and the sandbox's results."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NoReturn

from pydantic import BaseModel, JsonValue

from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import Scanner
from skillmend_core.models import A, Question, Reply
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.mask import Mask
from skillmend_core.settings import NightLimits
from skillmend_core.text import digest

FILE = Path(__file__).with_name("recording.json")


class RecordedReply(BaseModel):
    tokens: int
    answer: JsonValue


class Recording(BaseModel):
    version: Literal[2] = 2
    replies: dict[str, RecordedReply] = {}

    def save(self) -> None:
        text = json.dumps(self.model_dump(), indent=1, ensure_ascii=False, sort_keys=True)
        FILE.write_text(text + "\n", "utf-8")


def key_of(question: Question) -> str:
    """Without the answer's schema, which varies with the version of pydantic."""
    return f"{question.role}-{digest(question.prefix, question.text)}-{question.sample}"


def sample_mask() -> Mask:
    """Its placeholders are the same on every machine, so the questions are too."""
    return Mask(Scanner(), key=b"demo")


class _NothingRuns:
    """The model, the agent and the sandbox of a playback. Whatever reaches it was not recorded."""

    name = family = "handoff"

    def __init__(self) -> None:
        self.agent = self.sandbox = self

    def run(self, *_: object, **__: object) -> NoReturn:
        raise SkillmendError(
            "The recording has no answer to this, since the sample has changed. "
            "Use a new --dir, or ask a live model with --model."
        )

    ask = run


class Playback(Asker):
    def __init__(self) -> None:
        super().__init__(_NothingRuns(), Budget(NightLimits()), mask=sample_mask())
        self._replies = Recording.model_validate_json(FILE.read_bytes()).replies

    def cached(
        self, question: Question, answer_type: type[A], fetch: Callable[[], Reply[A]]
    ) -> Reply[A]:
        if not (reply := self._replies.get(key_of(question))):
            _NothingRuns().run()
        return Reply(answer_type.model_validate(reply.answer), reply.tokens)
