"""The sub-agents that a conversation sent, and whether one is sent on the same task again."""

import re
from collections import deque

from rapidfuzz.fuzz import ratio

from reflector.logs.events import Called, Returned, Use, moment
from reflector.signals.model import Spawn

_ALIKE = 90
_LONGEST = 4000
_DETAIL = re.compile(r"(?<!\S)(?=\S*?(?:[\d/]|\.\w))\S+")


class Errands:
    def __init__(self, spawns: list[Spawn]) -> None:
        self._spawns = spawns
        # By call, and once it is known by the sub-agent's id.
        self._away: dict[str, tuple[str, Spawn]] = {}
        self._done: deque[str] = deque(maxlen=8)

    def send(self, call: Called, use: Use | None) -> bool:
        """Whether this task has come back before, with no edit or human turn since."""
        task, spawn = call.subject[:_LONGEST], Spawn(moment(call.time), use)
        self._spawns.append(spawn)
        self._away[call.call] = (task, spawn)
        again = any(_same(task, done) for done in self._done)
        if again:
            self.forget()
        return again

    def started(self, result: Returned) -> None:
        if result.agent and (errand := self._away.pop(result.call, None)):
            errand[1].agent = result.agent
            self._away[result.agent] = errand

    def came_back(self, name: str, failed: bool) -> Spawn | None:
        """To send a failed one again is part of the same trouble."""
        task, spawn = self._away.pop(name, ("", None))
        if not failed:
            self._done.append(task)
        return spawn

    def forget(self) -> None:
        self._done.clear()


def _same(task: str, done: str) -> bool:
    """The same words about another file are a new task. An encrypted task has no words."""
    wordy = " " in task or not task.isascii()
    alike = wordy and (ratio(task, done, score_cutoff=_ALIKE) or (done and done in task))
    return bool(alike) and set(_DETAIL.findall(done)) <= set(_DETAIL.findall(task))
