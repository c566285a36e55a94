"""Grade the outcomes that no script can decide: blind, in one call, and with controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field, create_model

from skillmend_core.errors import SkillmendError
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.templates import render
from skillmend_core.text import digest

TRIES = 2


class Grade(BaseModel):
    why: str = Field(description="A few words.")
    passed: bool


@dataclass(frozen=True)
class TaskOutcomes:
    """One task's outcomes."""

    request: str
    rubric: str
    outcomes: Sequence[str]
    # Outcomes whose grades are known.
    controls: Mapping[str, bool]

    @property
    def shuffled(self) -> list[str]:
        """In the order of their hashes, which says nothing of where each came from."""
        return sorted({*self.outcomes, *self.controls}, key=digest)


def ask_for_grades(asker: Asker, question: Question, number: int) -> list[Grade]:
    one_each = Field(min_length=number, max_length=number)
    answer = asker.ask(question, create_model("Grades", grades=(list[Grade], one_each)))
    return list(dict(answer)["grades"])


def grade(asker: Asker, tasks: Sequence[TaskOutcomes]) -> list[dict[str, Grade]]:
    """For each task, the grade of each outcome."""
    if not tasks:
        return []
    number = sum(len(task.shuffled) for task in tasks)
    text = render(__package__, "grade_outcomes", tasks=tasks)
    for sample in range(TRIES):
        given = iter(ask_for_grades(asker, Question("grade", "", text, sample), number))
        graded = [{outcome: next(given) for outcome in task.shuffled} for task in tasks]
        if all(
            grades[outcome].passed == known
            for task, grades in zip(tasks, graded, strict=True)
            for outcome, known in task.controls.items()
        ):
            return graded
    raise SkillmendError(
        f"As a grader, {asker.model.name} twice misjudged an outcome whose grade is known, so its "
        "grades are not used. Choose a stronger model with --model."
    )
