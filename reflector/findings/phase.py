"""Did a use of a skill come before a fix or after it? Only the text that was loaded can tell."""

from typing import Literal

from skillmend_core.markers import Fix

Phase = Literal["before", "after", "unknown"]


def phase(fix: Fix, loaded: str) -> Phase:
    text = " ".join(loaded.split())
    phases = {
        _of_edit(" ".join(edit.old.split()), " ".join(edit.new.split()), text)
        for edit in fix.edits
        if edit.file.lower() == "skill.md"
    } - {"unknown"}
    return phases.pop() if len(phases) == 1 else "unknown"


def _of_edit(old: str, new: str, text: str) -> Phase:
    """One wording may be part of the other, so the longer is looked for first."""
    wordings: list[tuple[str, Phase]] = [(old, "before"), (new, "after")]
    wordings.sort(key=lambda each: -len(each[0]))
    return next((name for wording, name in wordings if wording and wording in text), "unknown")
