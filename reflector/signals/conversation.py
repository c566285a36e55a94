"""Follow one agent's events, and note each use, signal and human turn in the log."""

import re
from collections import deque
from collections.abc import Callable
from typing import Any

from reflector.logs import events
from reflector.logs.events import Called, Event, Header, Use, moment, stable_id
from reflector.logs.names import names_remote, remotes_in
from reflector.signals.blame import blaming_passage
from reflector.signals.corrections import TurnContext, is_correction
from reflector.signals.excerpts import clip, excerpt
from reflector.signals.in_use import InUse
from reflector.signals.loops import Loops
from reflector.signals.model import Denial, Kind, Log, Signal, Spawn, Turn
from reflector.signals.repetition import Repetitions, says_it_is_repeated
from reflector.signals.subagents import Errands

_STOP_BLOCKS = 3
_OPEN_CALLS = 200
_GO_ON = re.compile(r"(?:(?:sorry|oops|ok|please)\W+)*(?:continue|go on|resume|carry on)\W*", re.I)


class _Stretch:
    """What has happened since the last human turn."""

    def __init__(self) -> None:
        self.acted = False
        self.edited = False
        self.broke = False
        self.interrupted = False
        self.refused = False
        # The user has stopped the agent, and it has not acted since.
        self.stopped = False
        self.interrupt: Signal | None = None
        self.stop_blocks = 0
        self.blamed = False
        self.denied: set[str] = set()
        self.loops = Loops()
        self.errands = Errands()


class Conversation:
    def __init__(self, log: Log, header: Header, agent: str = "", use: Use | None = None) -> None:
        self._log, self._header, self._agent = log, header, agent
        self.skills = InUse(use)
        self._trail: deque[Event] = deque(maxlen=5)
        self._calls: dict[str, Called] = {}
        self._loading: dict[str, Use] = {}
        self._spawns: dict[str, Spawn] = {}
        self._repetitions = Repetitions()
        self._now = _Stretch()
        self._first = True
        self._asked = False
        self.handlers: dict[type[Event], Callable[[Any], None]] = {
            events.Typed: self._typed,
            events.Commanded: self._commanded,
            events.Said: self._said,
            events.Attributed: lambda event: self.skills.resume(event.skill),
            events.Loaded: self._loaded,
            events.Called: self._called,
            events.Returned: self._returned,
            events.Denied: self._denied,
            events.Interrupted: self._interrupted,
            events.Broke: self._broke,
            events.Looped: self._looped,
            events.StopBlocked: self._stop_blocked,
            events.Reported: self._reported,
        }

    def _typed(self, event: events.Typed) -> None:
        self._log.human_turns += 1
        self._trail.append(event)
        if self._now.interrupt and _GO_ON.fullmatch(event.text[:100]):
            self._log.signals.remove(self._now.interrupt)
        kind = self._judge(event)
        if not (kind or self._asked or event.answer or self._now.stopped) and self._now.acted:
            self.skills.new_task()
        use = self.skills.meant_by(event.text) if kind else self.skills.current
        name = stable_id(event.key, event.text)
        if kind:
            self._signal(kind, event, use, name)
        if use:
            context = excerpt(list(self._trail)[-3:])
            self._log.turns.append(Turn(name, event.line, moment(event.time), use, context))
        self._now = _Stretch()

    def _judge(self, event: events.Typed) -> Kind | None:
        now, text = self._now, event.text
        # With no reply in between, the same words are an edit or a retry.
        if self._repetitions.repeats(text) and now.acted and not (now.broke or now.stopped):
            return "repetition"
        context = TurnContext(self._first, now.interrupted, now.refused, now.edited)
        if is_correction(text, context):
            return "correction"
        if not self._first and says_it_is_repeated(text):
            return "repetition"
        return "blame" if self.skills.current and blaming_passage(text) else None

    def _commanded(self, event: events.Commanded) -> None:
        self._log.human_turns += 1
        self._now = _Stretch()
        if event.name == "clear":
            self.skills, self._repetitions, self._first = InUse(), Repetitions(), True
            self._trail.clear()
        else:
            self._trail.append(event)

    def _said(self, event: events.Said) -> None:
        self._now.acted, self._now.stopped, self._first = True, False, False
        self._asked = "?" in event.text[-200:] or "？" in event.text[-200:]
        self._blame(event, event.text)
        self._trail.append(event)

    def _blame(self, event: Event, text: str) -> None:
        if not self._log.uses and not self.skills.current and not self._sub:
            return
        if not self._now.blamed and (passage := blaming_passage(text)):
            self._now.blamed = True
            said = events.Said(event.line, event.time, event.key, passage)
            signal = self._signal("blame", event, self.skills.meant_by(passage))
            signal.excerpt = excerpt([*self._trail, said])

    def _loaded(self, event: events.Loaded) -> None:
        self._log.uses.append(event.use)
        self.skills.start(event.use)
        if event.call:
            self._loading[event.call] = event.use

    def _called(self, event: Called) -> None:
        now = self._now
        now.acted, now.stopped, self._first, self._asked = True, False, False, False
        self._calls[event.call] = event
        if len(self._calls) > _OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        self._trail.append(event)
        if event.action == "spawn":
            spawn = self._spawns[event.call] = Spawn(moment(event.time), self.skills.current)
            self._log.spawns.append(spawn)
            if now.errands.sent_again(event):
                now.errands.forget()
                self._signal("subagent", event, spawn.use)

    def _returned(self, event: events.Returned) -> None:
        if not (call := self._calls.pop(event.call, None)):
            return
        if event.failed:
            self._trail.append(event)
            self._not_loaded(event.call)
        elif call.action == "edit":
            self._now.edited = True
            self._now.errands.forget()
        if call.action == "spawn":
            self._came_back(call, event)
        elif self._now.loops.stuck(call, event):
            self._looped(event)
        if call.action == "shell" and names_remote(call.input):
            self._header.remotes.update(remotes_in(call.subject), remotes_in(event.text))

    def _came_back(self, call: Called, event: events.Returned) -> None:
        spawn = self._spawns.pop(event.call, None) or Spawn(None, self.skills.current)
        spawn.agent = event.agent
        if event.failed:
            self._signal("subagent", event, spawn.use)
        else:
            self._now.errands.came_back(call)
            self._blame(event, event.text)

    def _reported(self, event: events.Reported) -> None:
        if event.failed:
            self._trail.append(event)
            uses = [spawn.use for spawn in self._log.spawns if spawn.agent == event.agent]
            name = stable_id("subagent", event.agent or event.key)
            self._signal("subagent", event, uses[-1] if uses else self.skills.current, name)
        else:
            self._blame(event, event.text)

    def _denied(self, event: events.Denied) -> None:
        now, call = self._now, self._calls.pop(event.call, None)
        self._trail.append(event)
        self._not_loaded(event.call)
        tool, command = (call.tool, call.subject) if call else ("", "")
        if event.by == "user":
            # One refusal also turns down the calls made beside it. Closing a dialog with no word
            # is how people take a plan to a fresh context, or answer a question in their own way.
            dialog = call and call.action in ("ask", "plan")
            known = not event.text and (now.stopped or dialog)
            now.refused = now.stopped = True
        else:
            known = command in now.denied
            now.denied.add(command)
        if not known:
            signal = self._signal("denial", event, self.skills.current)
            signal.denial = Denial(event.by, tool, clip(command, 2000))

    def _interrupted(self, event: events.Interrupted) -> None:
        now = self._now
        if not now.stopped:
            self._trail.append(event)
            # Before the agent has done anything, people only take back their own words.
            if now.acted and not self._sub:
                now.interrupt = self._signal("interrupt", event, self.skills.current)
        now.interrupted = now.stopped = True

    def _broke(self, event: events.Broke) -> None:
        self._now.broke = True

    def _looped(self, event: Event) -> None:
        if not self._trail or self._trail[-1] is not event:
            self._trail.append(event)
        if self._sub:
            self._signal("subagent", event, self.skills.current, stable_id("subagent", self._sub))
        else:
            self._signal("loop", event, self.skills.current)

    def _stop_blocked(self, event: events.StopBlocked) -> None:
        self._trail.append(event)
        self._now.stop_blocks += 1
        if self._now.stop_blocks == _STOP_BLOCKS:
            self._signal("hook-loop", event, self.skills.current)

    def _not_loaded(self, call: str) -> None:
        if use := self._loading.pop(call, None):
            self._log.uses.remove(use)
            self.skills.cancel(use)

    @property
    def _sub(self) -> str:
        return self._agent or self._header.agent

    def _signal(self, kind: Kind, event: Event, use: Use | None, name: str = "") -> Signal:
        name = name or stable_id(kind, event.key, getattr(event, "call", ""))
        moment_text = excerpt(self._trail) if self._trail else ""
        signal = Signal(name, kind, event.line, moment(event.time), use, moment_text)
        self._log.signals.append(signal)
        return signal
