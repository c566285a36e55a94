"""An asker that remembers every question and answer, cached or not."""

from pathlib import Path

from pydantic import BaseModel

from skillmend_core.models import A, Question
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.connect import open_model
from skillmend_core.settings import NightLimits

NO_LIMITS = NightLimits(model_calls=10**6, spend_usd=10**6, minutes=10**6)


class Listener(Asker):
    def __init__(self, spec: str, cache: Path | None = None) -> None:
        super().__init__(open_model(spec), Budget(NO_LIMITS), cache)
        self.heard: dict[Question, BaseModel] = {}

    def ask(self, question: Question, answer_type: type[A]) -> A:
        self.heard[question] = answer = super().ask(question, answer_type)
        return answer
