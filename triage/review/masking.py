"""Changes as a model may see them: without credentials, even those that were there before."""

from dataclasses import dataclass
from functools import cached_property

from gates.verdict import Change, TargetChange
from skillmend_core.leaks import Scanner
from skillmend_core.targets.target import Target


def mask(text: str) -> str:
    return Scanner().redact(text, only="credential")


def masked_change(change: Change, intent: str) -> Change:
    files = {mask(name): (mask(old), mask(new)) for name, (old, new) in change.files.items()}
    return Change(files, intent)


def masked_skill_change(change: TargetChange, intent: str) -> TargetChange:
    return TargetChange.between(masked_skill(change.before), masked_skill(change.after), intent)


def masked_skill(skill: Target) -> Target:
    return _Masked(skill.root, skill.path)


@dataclass(frozen=True)
class _Masked(Target):
    @cached_property
    def text(self) -> str:
        return mask(super().text)

    def read(self, file: str) -> str:
        return mask(super().read(file))
