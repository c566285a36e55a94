"""Reading what a model wrote, and keeping the valid answers."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Generic, Literal

from pydantic import BaseModel, NonNegativeInt, ValidationError

from skillmend_core.errors import SkillmendError
from skillmend_core.models import A, Question, Reply
from skillmend_core.system import home

_FENCED = re.compile(r"(`{3,40}+|~{3,40}+)[a-z]*+(.*?)\1", re.S | re.I)


class InvalidAnswer(SkillmendError):
    """`problem` may quote the answer, so it is for the model alone and not in the message."""

    def __init__(self, problem: str, tokens: int = 0, cost_usd: float | None = None) -> None:
        super().__init__(
            "The model's answer did not have the form that was asked for. "
            "Run again, or choose a stronger model with --model."
        )
        self.problem = problem
        self.tokens = tokens
        self.cost_usd = cost_usd


@cache
def schema_of(answer_type: type[BaseModel]) -> str:
    return json.dumps(answer_type.model_json_schema(), ensure_ascii=False)


def unfenced(text: str) -> str:
    text = text.strip()
    return fenced[2] if (fenced := _FENCED.fullmatch(text)) else text


def read_reply(
    text: str, answer_type: type[A], tokens: int, cost_usd: float | None = None, reused: int = 0
) -> Reply[A]:
    try:
        answer = answer_type.model_validate_json(unfenced(text))
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, each['loc'])) or 'answer'}: {each['msg']}"
            for each in error.errors()[:10]
        )
        raise InvalidAnswer("\n".join(problems), tokens, cost_usd) from None
    # Where every field has a default, any object would pass: an error's, or an empty one.
    if answer_type.model_fields and not answer.model_fields_set:
        raise InvalidAnswer("answer: It has none of the schema's fields.", tokens, cost_usd)
    return Reply(answer, tokens, cost_usd, reused)


def key_of(model: str, question: Question, answer_type: type[BaseModel]) -> str:
    parts = [model, vars(question), json.loads(schema_of(answer_type))]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class _Kept(BaseModel, Generic[A]):
    version: Literal[1]
    model: str
    role: str
    tokens: NonNegativeInt
    answer: A


class AnswerCache:
    """One file for each answer. It never holds the question."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def get(self, key: str, answer_type: type[A]) -> Reply[A] | None:
        try:
            text = self.path(key).read_text("utf-8-sig")
            kept = _Kept[answer_type].model_validate_json(text)  # type: ignore[valid-type]
        except (OSError, ValueError):
            return None
        return Reply(kept.answer, kept.tokens)

    def put(self, key: str, model: str, role: str, reply: Reply[A]) -> None:
        kept = _Kept(version=1, model=model, role=role, tokens=reply.tokens, answer=reply.answer)
        text = kept.model_dump_json(indent=2, by_alias=True, round_trip=True)
        home.write_whole(self.path(key), text + "\n")
