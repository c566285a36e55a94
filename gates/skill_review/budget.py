"""A target's size budget, and the one allowance that all fixes share once it is over budget."""

from typing import Literal

from pydantic import BaseModel, ValidationError

from gates.skill_review.size import Size, limit_of
from skillmend_core.errors import UsageError
from skillmend_core.settings import SizeBudget
from skillmend_core.targets.target import Target

# In the repository, so that it moves with a merge, a squash or a revert.
FOLDER = ".skillmend/allowance"
_SMALLEST_FIX = 25


class Allowance(BaseModel):
    version: Literal[1]
    # Tokens, by the target's path.
    spent: dict[str, int]


def room(target: Target, budget: SizeBudget) -> Size:
    """How much each part may grow: up to its budget, or by what is left of the allowance."""
    size, limit, left = Size.of(target), limit_of(target, budget), _left(target, budget)
    excess = size.over(limit)
    return Size(
        left if excess.main else limit.main - size.main,
        left if excess.references else limit.references - size.references,
    )


def is_spent(target: Target, budget: SizeBudget) -> bool:
    """Whether the main file is over budget, with too little allowance left to add a sentence.

    An edit that adds nothing, such as one that a maintainer asks for to shorten a fix, still fits.
    """
    least = min(_SMALLEST_FIX, _allowance(target, budget))
    is_over = Size.of(target).main > limit_of(target, budget).main
    return is_over and _left(target, budget) < least


def overrun(before: Target, after: Target, budget: SizeBudget) -> int:
    """The tokens that the change would have to lose to fit."""
    old, new, free = Size.of(before), Size.of(after), room(before, budget)
    return max(
        new.main - old.main - free.main,
        new.references - old.references - free.references,
        _cost(old, new, limit_of(before, budget)) - _left(before, budget),
        0,
    )


def charge(target: Target, old: Size, budget: SizeBudget) -> None:
    """Record an edit's growth beyond the budget. Shrinking earns the allowance back."""
    allowance, new, limit = _read(target), Size.of(target), limit_of(target, budget)
    before = allowance.spent.get(target.path, 0)
    after = max(before + _cost(old, new, limit), 0) if new.over(limit).total else 0
    if after != before:
        allowance.spent[target.path] = after
        file = target.root / allowance_file(target)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(allowance.model_dump_json(indent=2) + "\n", "utf-8", newline="\n")


def allowance_file(target: Target) -> str:
    """From the root. Many targets are called AGENTS.md, and their branches must not conflict."""
    name = target.name if target.kind == "skill" else f"{target.kind}-{target.path}"
    return f"{FOLDER}/{name.replace('/', '-')}.json"


def _cost(old: Size, new: Size, limit: Size) -> int:
    return new.over(limit).total - old.over(limit).total


def _allowance(target: Target, budget: SizeBudget) -> int:
    is_instructions = target.kind == "instructions"
    return budget.instructions_allowance_tokens if is_instructions else budget.allowance_tokens


def _left(target: Target, budget: SizeBudget) -> int:
    return max(_allowance(target, budget) - _read(target).spent.get(target.path, 0), 0)


def _read(target: Target) -> Allowance:
    file = target.root / allowance_file(target)
    if not file.is_file():
        return Allowance(version=1, spent={})
    try:
        return Allowance.model_validate_json(file.read_text("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        raise UsageError(
            f"{allowance_file(target)} cannot be read. Restore it from git, or upgrade skillmend."
        ) from error
