"""Was a sub-agent sent on the same task again?"""

import re
from collections import deque

from rapidfuzz.fuzz import ratio

from reflector.logs.events import Called

_ALIKE = 90
_DETAIL = re.compile(r"\S*[\d/]\S*")


class Errands:
    """The tasks of the sub-agents that came back since the last edit or human turn."""

    def __init__(self) -> None:
        self._done: deque[str] = deque(maxlen=8)

    def came_back(self, call: Called) -> None:
        self._done.append(call.subject[:4000])

    def forget(self) -> None:
        self._done.clear()

    def sent_again(self, call: Called) -> bool:
        task = call.subject[:4000]
        return any(
            ratio(task, done, score_cutoff=_ALIKE)
            and set(_DETAIL.findall(done)) <= set(_DETAIL.findall(task))
            for done in self._done
        )
