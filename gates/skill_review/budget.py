"""A skill's size budget, and the one allowance that the bot's edits share once it is over."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from skillmend_core.errors import UsageError
from skillmend_core.settings import SizeBudget
from skillmend_core.size import tokens
from skillmend_core.targets.target import Target

# In the repository, so that it moves with a merge, a squash or a revert.
FOLDER = ".skillmend/allowance"
_SMALLEST_FIX = 25


class Allowance(BaseModel):
    version: Literal[1]
    # Tokens, by the skill's path.
    spent: dict[str, int]


@dataclass(frozen=True)
class Size:
    """In tokens."""

    main: int
    references: int

    @classmethod
    def of(cls, skill: Target) -> "Size":
        main = tokens(skill.text)
        return cls(main, sum(map(tokens, skill.texts.values())) - main)

    @property
    def total(self) -> int:
        return self.main + self.references

    def excess(self, budget: SizeBudget) -> "Size":
        return Size(
            max(self.main - budget.skill_tokens, 0),
            max(self.references - budget.reference_tokens, 0),
        )


def room(skill: Target, budget: SizeBudget) -> Size:
    """How much each part may grow: up to its budget, or by what is left of the allowance."""
    size, left = Size.of(skill), _left(skill, budget)
    excess = size.excess(budget)
    return Size(
        left if excess.main else budget.skill_tokens - size.main,
        left if excess.references else budget.reference_tokens - size.references,
    )


def is_spent(skill: Target, budget: SizeBudget) -> bool:
    """Whether SKILL.md is over its budget, with too little of the allowance left for a fix."""
    least = min(_SMALLEST_FIX, budget.allowance_tokens)
    return Size.of(skill).excess(budget).main > 0 and _left(skill, budget) < least


def overrun(before: Target, after: Target, budget: SizeBudget) -> int:
    """The tokens that the change would have to lose to fit."""
    old, new, free = Size.of(before), Size.of(after), room(before, budget)
    return max(
        new.main - old.main - free.main,
        new.references - old.references - free.references,
        _cost(old, new, budget) - _left(before, budget),
        0,
    )


def charge(skill: Target, old: Size, budget: SizeBudget) -> None:
    """Record an edit's growth beyond the budget. Shrinking earns the allowance back."""
    allowance = _read(skill)
    before = allowance.spent.get(skill.path, 0)
    new = Size.of(skill)
    after = max(before + _cost(old, new, budget), 0) if new.excess(budget).total else 0
    if after != before:
        allowance.spent[skill.path] = after
        _file(skill).parent.mkdir(parents=True, exist_ok=True)
        _file(skill).write_text(allowance.model_dump_json(indent=2) + "\n", "utf-8", newline="\n")


def _cost(old: Size, new: Size, budget: SizeBudget) -> int:
    return new.excess(budget).total - old.excess(budget).total


def _left(skill: Target, budget: SizeBudget) -> int:
    return max(budget.allowance_tokens - _read(skill).spent.get(skill.path, 0), 0)


def _file(skill: Target) -> Path:
    return skill.root / FOLDER / f"{skill.name}.json"


def _read(skill: Target) -> Allowance:
    if not _file(skill).is_file():
        return Allowance(version=1, spent={})
    try:
        return Allowance.model_validate_json(_file(skill).read_text("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        raise UsageError(
            f"{FOLDER}/{skill.name}.json cannot be read. Restore it from git, or upgrade skillmend."
        ) from error
