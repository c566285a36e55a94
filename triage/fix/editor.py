"""The editor: a model that proposes edits, and revises them when a gate objects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import BaseModel

from gates.verdict import Gate, TargetChange, Verdict
from skillmend_core.errors import SkillmendError
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.targets.edit import BadEdit
from skillmend_core.templates import render
from triage.loop import LoopResult, converge

TRIES_TO_APPLY = 3

D = TypeVar("D", bound=BaseModel)


@dataclass(frozen=True)
class EditRequest(Generic[D]):
    """What an editor is asked for, and how its draft becomes a change."""

    question: Question
    draft_type: type[D]
    # None where the draft gives up. Raises BadEdit.
    apply: Callable[[D], TargetChange | None]


@dataclass
class Editor(Generic[D]):
    asker: Asker
    brief: EditRequest[D]
    # Each draft, with what was said against it.
    tries: list[tuple[D, Sequence[str]]] = field(default_factory=list)

    @property
    def draft(self) -> D:
        return self.tries[-1][0]

    def write(self) -> TargetChange | None:
        first = self.brief.question
        for _ in range(TRIES_TO_APPLY):
            text = render(__package__, "revise", task=first.text, tries=self.tries)
            draft = self.asker.ask(Question(first.role, first.prefix, text), self.brief.draft_type)
            try:
                change = self.brief.apply(draft)
            except BadEdit as fault:
                self.tries.append((draft, [str(fault)]))
            else:
                self.tries.append((draft, []))
                return change
        raise SkillmendError(
            f"{self.asker.model.name} wrote {TRIES_TO_APPLY} edits in a row that do not apply. "
            "Choose a stronger model."
        )

    def revise(self, _: TargetChange, verdict: Verdict) -> TargetChange | None:
        self.tries[-1] = (self.draft, verdict.objections)
        return self.write()


def edit_until_converged(
    askers: Sequence[Asker], brief: EditRequest[D], gates: Sequence[Gate[TargetChange]]
) -> tuple[D, LoopResult[TargetChange] | None]:
    """The last draft, and how its loop ended: None if there was no edit to judge.

    When revising does not converge, a second model gets one fresh try.
    """
    editor = Editor(askers[0], brief)
    if (change := editor.write()) is None:
        return editor.draft, None
    ending = converge(change, gates, editor.revise)
    if ending.why in ("converged", "fatal") or len(askers) == 1:
        return editor.draft, ending
    second = Editor(askers[1], brief)
    if (change := second.write()) is None:
        return editor.draft, ending
    ending = converge(change, gates, second.revise)
    return second.draft, ending
