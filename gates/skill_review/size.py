"""How large a target is, and how large it may be."""

from dataclasses import dataclass

from skillmend_core.settings import SizeBudget
from skillmend_core.targets.target import Target
from skillmend_core.token_count import tokens


@dataclass(frozen=True)
class Size:
    """In tokens."""

    main: int
    references: int

    @classmethod
    def of(cls, target: Target) -> "Size":
        """Only a skill has references, which are read on demand. All other text is loaded."""
        total = sum(map(tokens, target.texts.values()))
        main = tokens(target.text) if target.kind == "skill" else total
        return cls(main, total - main)

    @property
    def total(self) -> int:
        return self.main + self.references

    def over(self, limit: "Size") -> "Size":
        return Size(max(self.main - limit.main, 0), max(self.references - limit.references, 0))


def limit_of(target: Target, budget: SizeBudget) -> Size:
    return {
        "skill": Size(budget.skill_tokens, budget.reference_tokens),
        "command": Size(budget.command_tokens, 0),
        "agent": Size(budget.agent_tokens, 0),
        "instructions": Size(budget.instructions_tokens, 0),
    }[target.kind]
