"""A model that runs in the test's own process."""

import json

from pydantic import BaseModel

from skillmend_core import token_count
from skillmend_core.models.answers import read_reply
from skillmend_core.models.asker import Asker
from skillmend_core.models.strict import strict_schema


class Scripted:
    """Answers with `script(question, answer_type)`: an answer, a dict, or a model's raw text.

    The script may raise, as a model may. `questions` holds all that it was asked.
    """

    def __init__(self, script, name="scripted", family="scripted", cost_usd=None):
        self.script = script
        self.name = name
        self.family = family
        self.cost_usd = cost_usd
        self.questions = []

    def ask(self, question, answer_type):
        # It raises for an answer type that no real provider would take.
        strict_schema(answer_type)
        self.questions.append(question)
        text = as_text(self.script(question, answer_type))
        tokens = token_count.tokens(question.prefix + question.text + text)
        return read_reply(text, answer_type, tokens, self.cost_usd)


class TrustingAsker(Asker):
    """Asks no control questions, for tests that are about something else."""

    def qualify(self, controls):
        pass


def as_text(answer):
    if isinstance(answer, BaseModel):
        return answer.model_dump_json(by_alias=True)
    return answer if isinstance(answer, str) else json.dumps(answer)


class Word(BaseModel):
    """The least answer."""

    word: str
