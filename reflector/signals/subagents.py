"""The sub-agents that a conversation sent, and whether one is sent on the same task again."""

import re
from collections import deque

from rapidfuzz.fuzz import ratio

from reflector.logs.events import Called, Returned, Use, moment
from reflector.signals.model import Spawn
from skillmend_core.text import digest

_ALIKE = 90
_LONGEST = 4000
_DETAIL = re.compile(r"(?<!\S)(?=\S*?(?:[\d/]|\.\w))\S+")
# The clients' own types of sub-agent, which have no file to mend.
_BUILT_IN = frozenset(
    {"", "general-purpose", "explore", "plan", "bash", "claude-code-guide", "statusline-setup"}
    | {"claude", "fork", "default", "explorer", "worker", "awaiter", "general", "build", "task"}
    | {"generalist", "generalpurpose", "codebase_investigator", "cli_help", "shell"}
)


def agent_use(call: Called, model: str) -> Use | None:
    """The use of the sub-agent definition that the call asks for."""
    name = call.agent_type
    if name.lower() in _BUILT_IN:
        return None
    plugin, _, agent = name.rpartition(":")
    use_id = digest("use", call.key, call.call, name)
    return Use(
        use_id, agent, plugin or None, call.line, moment(call.time), kind="agent", model=model
    )


class Subagents:
    def __init__(self, spawns: list[Spawn]) -> None:
        self._spawns = spawns
        # By call, and once it is known by the sub-agent's id.
        self._running: dict[str, tuple[str, Spawn]] = {}
        self._done: deque[str] = deque(maxlen=8)

    def send(self, call: Called, spawn: Spawn) -> bool:
        """Whether this task has come back before, with no edit or human turn since."""
        task = call.subject[:_LONGEST]
        self._spawns.append(spawn)
        self._running[call.call] = (task, spawn)
        again = any(_same(task, done) for done in self._done)
        if again:
            self.forget()
        return again

    def started(self, result: Returned) -> None:
        if result.agent and (sent := self._running.pop(result.call, None)):
            sent[1].agent = result.agent
            self._running[result.agent] = sent

    def came_back(self, name: str, failed: bool) -> Spawn | None:
        """To send a failed one again is part of the same trouble."""
        task, spawn = self._running.pop(name, ("", None))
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
