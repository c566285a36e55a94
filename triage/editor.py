"""The editor: a model that proposes a change, and revises it when a gate objects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar, cast

from pydantic import BaseModel

from gates.verdict import Gate, Verdict
from skillmend_core.errors import SkillmendError
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.models.mask import PLACEHOLDER, Mask
from skillmend_core.targets.edit import BadEdit, Edit
from skillmend_core.targets.excerpt import Excerpt
from skillmend_core.targets.lookup import MayAskForMore, ask_with_lookups
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from triage.loop import MAX_REVISIONS, C, LoopResult, converge

TRIES_TO_APPLY = 3

D = TypeVar("D", bound=BaseModel)


def unmasked(edits: Sequence[Edit], mask: Mask, target: Target) -> list[Edit]:
    """A model's edits as they apply to the real text. They are published, so quote no masked value.

    An edit that keeps such values where they are is split into the edits between them.
    """
    parts: list[Edit] = []
    for edit in edits:
        values = PLACEHOLDER.findall(edit.old)
        if not values:
            parts.append(edit)
            continue
        pairs = zip(PLACEHOLDER.split(edit.old), PLACEHOLDER.split(edit.new), strict=False)
        between = [Edit(file=edit.file, old=old, new=new) for old, new in pairs if old != new]
        text = target.texts.get(edit.file, "")
        if values != PLACEHOLDER.findall(edit.new) or any(text.count(e.old) != 1 for e in between):
            raise BadEdit(
                f"{values[0]} stands for a private value, which only a person may move or remove. "
                "Quote only text before or after it."
            )
        parts += between
    return mask.restore_edits(parts)


@dataclass
class Editor(Generic[D, C]):
    question: Question
    draft_type: type[D]
    # Turns a draft into a change, or into None if the draft gives up. Raises BadEdit.
    apply: Callable[[D], C | None]
    # What is shown of the target, for drafts that may ask for more. It goes before the question.
    excerpt: Excerpt | None = None
    # Each draft, with what was said against it.
    tries: list[tuple[D, Sequence[str]]] = field(default_factory=list)

    def edit_until_converged(
        self, askers: Sequence[Asker], gates: Sequence[Gate[C]], revisions: int = MAX_REVISIONS
    ) -> tuple[D, LoopResult[C] | None]:
        """The last draft, and how its loop ended: None if there was no edit to judge.

        When revising does not converge, a second model gets one fresh try.
        """
        draft, result = self._run(askers[0], gates, revisions)
        if result and result.why in ("out of revisions", "gave up") and askers[1:]:
            second_draft, second = self._run(askers[1], gates, revisions)
            return (second_draft, second) if second else (draft, result)
        return draft, result

    def _run(
        self, asker: Asker, gates: Sequence[Gate[C]], revisions: int
    ) -> tuple[D, LoopResult[C] | None]:
        def revise(_: C, verdict: Verdict) -> C | None:
            self.tries[-1] = (self.tries[-1][0], verdict.objections)
            return self._write(asker)

        self.tries = []
        change = self._write(asker)
        result = converge(change, gates, revise, revisions) if change else None
        return self.tries[-1][0], result

    def _ask(self, asker: Asker, question: Question) -> D:
        if self.excerpt and issubclass(self.draft_type, MayAskForMore):
            draft, self.excerpt = ask_with_lookups(asker, question, self.draft_type, self.excerpt)
            return cast(D, draft)
        return asker.ask(question, self.draft_type)

    def _write(self, asker: Asker) -> C | None:
        for _ in range(TRIES_TO_APPLY):
            text = render(__package__, "revise", task=self.question.text, tries=self.tries)
            draft = self._ask(asker, replace(self.question, text=text))
            self.tries.append((draft, []))
            try:
                return self.apply(draft)
            except BadEdit as fault:
                self.tries[-1] = (draft, [str(fault)])
        raise SkillmendError(
            f"{asker.model.name} wrote {TRIES_TO_APPLY} edits in a row that do not apply. "
            "Choose a stronger model."
        )
