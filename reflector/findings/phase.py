"""Did a use of a skill come before a fix or after it? Only the text that was loaded can tell."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from skillmend_core.markers import Fix

Phase = Literal["before", "after", "unknown"]
# The old and the new wording of each edit.
Wordings = tuple[tuple[str, str], ...]


def wordings_of(fix: "Fix") -> Wordings:
    """A log holds only the main file's text."""
    own = (edit for edit in fix.edits if edit.file.lower() == "skill.md")
    return tuple((_flat(edit.old), _flat(edit.new)) for edit in own)


@lru_cache(maxsize=1024)
def phase(wordings: Wordings, loaded: str) -> Phase:
    text = _flat(loaded)
    phases = {_of_edit(old, new, text) for old, new in wordings} - {"unknown"}
    return phases.pop() if len(phases) == 1 else "unknown"


def phases(fix: "Fix", loaded: Iterable[str]) -> set[Phase]:
    return {phase(wordings_of(fix), text) for text in loaded}


def _of_edit(old: str, new: str, text: str) -> Phase:
    """One wording may be part of the other, so the longer is looked for first."""
    wordings: list[tuple[str, Phase]] = [(old, "before"), (new, "after")]
    wordings.sort(key=lambda each: -len(each[0]))
    return next((name for wording, name in wordings if wording and wording in text), "unknown")


def _flat(text: str) -> str:
    return " ".join(text.split())
