"""Which skill is in use? No client marks a skill's end, so it fades as the user moves on."""

import re
import sys

from reflector.logs.events import MAIN_FILE, Called, Returned, Use
from reflector.logs.reading import files_read, without_line_numbers

# A skill is over after three turns that start something new, or nine that reply or complain.
_PATIENCE = 9
_NEW_TASK = 3


class InUse:
    def __init__(self, inherited: Use | None = None) -> None:
        self.current = inherited
        self._before: Use | None = None
        self._known: dict[str, Use] = {}
        self._faded = 0

    def start(self, use: Use) -> None:
        self._before, self.current, self._faded = self.current, use, 0
        self._known[use.skill] = use

    def cancel(self, use: Use) -> None:
        """The load failed."""
        self._known.pop(use.skill, None)
        if self._before is use:
            self._before = None
        if self.current is use:
            self.current = self._before

    def resume(self, skill: str) -> None:
        if use := self._known.get(skill):
            self.start(use)

    def fade(self, new_task: bool) -> None:
        self._faded += _NEW_TASK if new_task else 1
        if self._faded > _PATIENCE:
            self.current = None

    def note_reading(self, call: Called, result: Returned) -> None:
        """The first reading counts: a later one may show the agent's own edit."""
        if not (use := self.current) or not use.folder or ".md" not in call.head:
            return
        folder = use.folder.replace("\\", "/").rstrip("/").rpartition("/")[2]
        for file in files_read(call):
            _, inside, name = f"/{file}".lower().rpartition(f"/{folder.lower()}/")
            if inside and name != MAIN_FILE:
                use.references.setdefault(name, sys.intern(without_line_numbers(result.text)))

    def named_in(self, text: str) -> Use | None:
        """A loaded skill that the text calls by name."""
        named = [use for skill, use in self._known.items() if skill in text and _names(text, skill)]
        return named[0] if len(named) == 1 else None


def _names(text: str, skill: str) -> bool:
    name = re.escape(skill)
    called = (
        rf"(?<![\w/.])[/$]{name}(?![\w/-])|(?<![\w-]){name}`?(?: skill\b|/SKILL\.md)|skills/{name}/"
    )
    return bool(re.search(called, text[:4000]))
