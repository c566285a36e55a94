"""Did a use of a target come before a fix or after it? Only the text that was loaded can tell."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from reflector.logs.events import MAIN_FILE

if TYPE_CHECKING:
    from skillmend_core.issues.markers import Fix
    from skillmend_core.targets.target import Target

Phase = Literal["before", "after", "unknown"]
# The file, the old wording and the new wording of each edit.
Wordings = tuple[tuple[str, str, str], ...]
# What the agent got of each of a target's files.
Texts = Mapping[str, str]


def wordings_of(fix: "Fix", target: "Target") -> Wordings:
    """A log knows the main file of every kind of target by one name."""
    names = {target.main_file: MAIN_FILE}
    return tuple((names.get(e.file, e.file.lower()), _flat(e.old), _flat(e.new)) for e in fix.edits)


def phase(wordings: Wordings, loaded: Texts) -> Phase:
    each = (_of_edit(old, new, loaded.get(file, "")) for file, old, new in wordings)
    phases = set(each) - {"unknown"}
    return phases.pop() if len(phases) == 1 else "unknown"


def phases(fix: "Fix", target: "Target", loaded: Iterable[Texts]) -> set[Phase]:
    return {phase(wordings_of(fix, target), texts) for texts in loaded}


@lru_cache(maxsize=1024)
def _of_edit(old: str, new: str, loaded: str) -> Phase:
    """One wording may be part of the other, so the longer is looked for first."""
    text = _flat(loaded)
    wordings: list[tuple[str, Phase]] = [(old, "before"), (new, "after")]
    wordings.sort(key=lambda each: -len(each[0]))
    return next((name for wording, name in wordings if wording and wording in text), "unknown")


def _flat(text: str) -> str:
    return " ".join(text.split())
