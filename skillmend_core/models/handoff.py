"""Questions as files, for fresh sub-agents of the agent that ran the command."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from skillmend_core import token_count
from skillmend_core.errors import AnswerPending
from skillmend_core.models import A, Question, Reply
from skillmend_core.models.answers import InvalidAnswer, key_of, read_reply, schema_of
from skillmend_core.system import home
from skillmend_core.templates import render


@dataclass(frozen=True, order=True)
class Handoff:
    question: Path
    answer: Path
    # One sub-agent must not get two questions on the same topic.
    topic: str = ""


class Unanswered(AnswerPending):
    def __init__(self, handoff: Handoff, refused: bool = False) -> None:
        cause = "A question waits for its answer."
        if refused:
            cause = f"The answer in {handoff.answer} was refused, and its question now says why."
        super().__init__(f"{cause} Have it answered, then run again.")
        self.handoff = handoff


class HandoffModel:
    name = "handoff"
    family = "handoff"

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or home.cache_folder("handoff")).absolute()

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        handoff = self._files(question, answer_type)
        schema = schema_of(answer_type)
        problem = ""
        try:
            text = handoff.answer.read_text("utf-8-sig")
            tokens = token_count.tokens(question.prefix + question.text + schema + text)
            return read_reply(text, answer_type, tokens)
        except FileNotFoundError:
            pass
        except (OSError, UnicodeDecodeError):
            problem = "It is not a readable file in UTF-8."
        except InvalidAnswer as invalid:
            problem = invalid.problem
        page = render(
            __package__,
            "handoff",
            question=question,
            schema=schema,
            path=handoff.answer,
            problem=problem,
        )
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.write_whole(handoff.question, page)
        raise Unanswered(handoff, refused=bool(problem))

    def remove(self, question: Question, answer_type: type[BaseModel]) -> None:
        handoff = self._files(question, answer_type)
        handoff.question.unlink(missing_ok=True)
        handoff.answer.unlink(missing_ok=True)

    def _files(self, question: Question, answer_type: type[BaseModel]) -> Handoff:
        # A hash does not show which text, sample or control the question is about.
        stem = key_of(self.name, question, answer_type)[:16]
        return Handoff(self.folder / f"{stem}.md", self.folder / f"{stem}.json")
