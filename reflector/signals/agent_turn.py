"""What the agent has done since the user last wrote."""

import re
from collections import Counter

from reflector.logs.events import Called, Denied, StopBlocked
from reflector.signals.corrections import TurnContext, is_correction
from reflector.signals.loops import Loops
from reflector.signals.model import Signal

_STOP_BLOCKS = 3
# After an interrupt or a refusal, these show that the agent had done nothing wrong.
_OWN_REASON = re.compile(
    r"(?:(?:ok|please|ah|oh|あ|啊|아)\W+){0,3}"
    r"(?:(?:continue|go on|resume|carry on|继续|繼續|続けて|계속)(?:吧|ください|해|해 ?줘)?\W*$"
    r"|sorry(?!\W+(?:but|no|that|you|this)\b)|oops|my (?:bad|mistake)"
    r"|i (?:messed up|forgot|meant)|never ?mind|or no\b|it (?:seems to work|works)"
    r"|/(?:model|effort|theme|mcp|config|login|plugin|compact|reload-plugins|permissions)\b)",
    re.I,
)
# So do a pause, a change of mind and an apology, unless a complaint follows.
_SECOND_THOUGHT = re.compile(
    r"(?:(?:hang|hold) on,? (?:a (?:sec|min|moment)|i'll|let me)|(?:one|just a) (?:sec|moment)"
    r"|actually,? (?:maybe|let'?s)|on second thought|i changed my mind"
    r"|ごめん|すみません|やっぱり?|抱歉|不好意思|稍等|算了|미안|죄송|생각해 ?보니)",
    re.I,
)
_WAITING = re.compile(r"(?:TaskOutput|BashOutput|wait_agent) |\S+ (?:sleep \d|gh .*\bwatch\b)")
# A question that offers more work comes after the job is done. Any other is part of the job.
_OFFER = re.compile(
    r"want me to|like me to|shall i|should i|ready to|anything else|want to \w+ (?:it|this|any)"
    r"|要不要|需要我|要我|ましょうか|드릴까요",
    re.I,
)
_OPTIONS = re.compile(r"[?？]\W*(?:\n+\W*(?:\w[.)]|[-*]) .*)+\s*\Z")


class AgentTurn:
    """`reply` is the agent's last message, if it has done nothing since."""

    def __init__(self, prompt: str = "", reply: str = "") -> None:
        self._prompt = prompt
        self.reply = reply
        self.acted = False
        self.loaded = False
        self.edited = False
        self.broke = False
        self.blamed = False
        self.interrupted = False
        self.refused = False
        # The user has stopped the agent, and it has not acted since.
        self.stopped = False
        # The interrupt or refusal that the user has yet to explain.
        self.stop: Signal | None = None
        self.last_call: Called | None = None
        self.loops = Loops()
        self._denied: set[str] = set()
        self._blocks: Counter[str] = Counter()

    @property
    def is_unfinished(self) -> bool:
        return not self.reply or self.stopped or self.broke

    @property
    def awaits_answer(self) -> bool:
        end = self.reply[-200:]
        asks = "?" in end or "？" in end or _OPTIONS.search(self.reply[-1200:])
        return bool(asks) and not _OFFER.search(end)

    def stopped_for_own_reason(self, next_words: str) -> bool:
        reworded = not self.acted and self._prompt[:15] == next_words[:15]
        if reworded or _OWN_REASON.match(next_words):
            return True
        call = self.last_call
        waiting = call and _WAITING.match(f"{call.tool} {call.subject}")
        restarted = next_words.startswith("/") and next_words == self._prompt
        harmless = waiting or restarted or _SECOND_THOUGHT.match(next_words)
        return bool(harmless) and not is_correction(next_words, TurnContext())

    def is_new_denial(self, denial: Denied, call: Called | None) -> bool:
        if denial.by != "user":
            known = len(self._denied)
            self._denied.add(call.subject if call else denial.call)
            return len(self._denied) > known
        # One refusal also turns down the calls made beside it. Closing a dialog with no word is
        # how people take a plan to a fresh context, or answer a question in their own way.
        routine = self.stopped or is_dialog(call)
        self.refused = self.stopped = True
        return bool(denial.text) or not routine

    def is_hook_loop(self, block: StopBlocked) -> bool:
        """True once, when one hook keeps the agent from stopping again and again."""
        hook = block.text[:200].partition("]:")[0] if block.text.startswith("[") else ""
        self._blocks[hook] += 1
        return self._blocks[hook] == _STOP_BLOCKS


def is_dialog(call: Called | None) -> bool:
    return call is not None and call.action in ("ask", "plan")
