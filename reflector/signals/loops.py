"""Is the agent stuck? Editing and rerunning a failing test is progress."""

import re
from collections import defaultdict

from reflector.logs.events import Called, Returned

_FAILURES = 3
# Different commands that all meet one error, which must say more than its exit code.
_VARIED_FAILURES = 4
_TELLING_ERROR = 50
_IDLE_CALLS = 5
_NUMBER = re.compile(r"\d[\da-f.:-]*")
_LOOKS_ONLY = re.compile(
    r"(?>(?:\s*(?:cd|ls|cat|head|tail|grep|rg|find|pwd|echo|which|wc|nl|sleep|sed -n"
    r"|git (?:status|diff|log|show))\b[^;&|>\n]*+[;&|\n]*+)+)"
)
_WAITS = re.compile(r"sleep|wait|watch|poll|status|checks|output|stdin|monitor|list|snapshot", re.I)


class Loops:
    def __init__(self) -> None:
        self._failures: defaultdict[int, int] = defaultdict(int)
        self._last: tuple[Called, Returned] | None = None
        self._failed_at = 0
        self._idle = 0
        self._told = False

    def stuck(self, call: Called, result: Returned) -> bool:
        """True once for each loop, at the result that makes it one."""
        if result.failed:
            self._last = None
            looping = self._fails_again(call, result)
        else:
            looping = self._idles(call, result)
            if (self._failures or self._told) and not looping and _changes(call):
                self._failures.clear()
                self._told = False
        if not looping or self._told:
            return False
        self._told = True
        return True

    def _fails_again(self, call: Called, result: Returned) -> bool:
        if call.line < self._failed_at:
            return False  # It was made before the agent saw the last failure.
        self._failed_at, text = result.line, result.text
        # An edit's error goes on to quote the text that was tried, which differs each time.
        error = text.partition("\n")[0] if call.action == "edit" else f"{text[:300]} {text[-300:]}"
        error = _NUMBER.sub("", error)
        same_call, any_call = hash((call.action, call.subject, error)), hash(error)
        self._failures[same_call] += 1
        if call.action == "shell" and len(error) > _TELLING_ERROR:
            self._failures[any_call] += 1
        return (
            self._failures[same_call] >= _FAILURES or self._failures[any_call] >= _VARIED_FAILURES
        )

    def _idles(self, call: Called, result: Returned) -> bool:
        """The same call with the same result, over and over, when it is not waiting."""
        last, self._last = self._last, (call, result)
        same = last and last[0].input == call.input and last[1].output == result.output
        self._idle = self._idle + 1 if same else 1
        return self._idle >= _IDLE_CALLS and not _WAITS.search(f"{call.tool} {call.subject}")


def _changes(call: Called) -> bool:
    if call.action == "shell":
        return not _LOOKS_ONLY.fullmatch(call.subject)
    return call.action in ("edit", "spawn")
