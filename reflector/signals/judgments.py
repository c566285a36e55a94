"""What a model decided about signals, kept by `reflect` for `report`. Safe to delete."""

from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct, ValidationError, convert, to_builtins

from skillmend_core.errors import SkillmendError
from skillmend_core.system import home
from skillmend_core.system.journal import Journal


class Judgment(Struct, frozen=True, omit_defaults=True):
    # None if the model was asked only whether one target owns the signal, and said no.
    trouble: bool | None = None
    # The id of the use that the trouble belongs to. Empty if it belongs to none.
    use: str = ""
    # The title of the finding that it led to, masked. Signals with one title are one problem.
    problem: str = ""


def save_judgments(judgments: Mapping[str, Judgment]) -> None:
    """By the id of the signal or turn. A later judgment replaces an earlier one."""
    if judgments:
        _journal().add(judgments=to_builtins(dict(judgments)))


def load_judgments() -> dict[str, Judgment]:
    judgments: dict[str, Judgment] = {}
    # Without them the report only guesses more, and the home may be read-only.
    with suppress(OSError, SkillmendError):
        for row in _journal().rows():
            with suppress(ValidationError):
                judgments |= convert(row.get("judgments"), dict[str, Judgment])
    return judgments


def _journal() -> Journal:
    return Journal(home.cache_folder("judgments") / "judgments.jsonl", 1)
