"""Follow one agent's events, and note each use, signal and human turn in the log."""

from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from reflector.logs import events
from reflector.logs.events import Called, Event, Header, Use, moment, stable_id
from reflector.logs.names import logins_in, remotes_in
from reflector.signals.blame import blaming_passage
from reflector.signals.corrections import TurnContext, is_correction
from reflector.signals.excerpts import clip, excerpt, with_sequel
from reflector.signals.in_use import InUse
from reflector.signals.model import Denial, Kind, Log, Signal, Turn
from reflector.signals.repetition import Repetitions, says_it_is_repeated
from reflector.signals.stretch import Stretch, is_dialog
from reflector.signals.subagents import Errands

_OPEN_CALLS = 200


class Conversation:
    """`agent` and `use` are for a sub-agent whose records lie in its parent's file."""

    def __init__(self, log: Log, header: Header, agent: str = "", use: Use | None = None) -> None:
        self._log, self._header, self._agent = log, header, agent
        self.skills = InUse(use)
        self._trail: deque[Event] = deque(maxlen=5)
        self._calls: dict[str, Called] = {}
        self._loading: dict[str, Use] = {}
        self._errands = Errands(log.spawns)
        self._repetitions = Repetitions()
        self._now = Stretch()
        self._first = True
        self._writes_skills = False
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
        now, kind = self._now, self._judge(event.text)
        if now.acted and not event.answer:
            self.skills.fade(new_task=not (kind or now.asked or now.stopped))
        self._begin_stretch(event, event.text)
        self._header.remotes.update(logins_in(event.text))
        use = (kind and self.skills.named_in(event.text)) or self.skills.current
        name = stable_id(event.key, event.text)
        if kind:
            self._signal(kind, event, use, name)
        if use:
            context = excerpt(list(self._trail)[-3:])
            self._log.turns.append(Turn(name, event.line, moment(event.time), use, context))

    def _judge(self, text: str) -> Kind | None:
        now = self._now
        corrects = is_correction(
            text, TurnContext(self._first, now.interrupted, now.refused, now.edited)
        )
        # With no reply in between, the same words are an edit or a retry.
        answered = now.acted and not now.broke and (corrects or not now.stopped)
        if self._repetitions.repeats(text, corrects) and answered:
            return "repetition"
        if corrects:
            return "correction"
        if not self._first and says_it_is_repeated(text):
            return "repetition"
        return "blame" if self.skills.current and blaming_passage(text) else None

    def _commanded(self, event: events.Commanded) -> None:
        self._begin_stretch(event, f"/{event.name}")
        if event.name == "clear":
            self.skills, self._repetitions, self._first = InUse(), Repetitions(), True
            self._trail.clear()

    def _begin_stretch(self, event: Event, words: str) -> None:
        """What the user says after stopping the agent tells why."""
        if stop := self._now.stop:
            stop.excerpt = with_sequel(stop.excerpt, event)
            # If the agent went on by itself, these words are about something else.
            if self._now.stopped or not stop.denial:
                self._weigh(stop, words)
        self._log.human_turns += 1
        self._trail.append(event)
        self._errands.forget()
        self._now = Stretch(words)

    def _weigh(self, stop: Signal, reason: str) -> None:
        """Stopping the agent for a reason of one's own is no trouble."""
        if self._now.stopped_for_own_reason(reason):
            self._log.signals[:] = [one for one in self._log.signals if one is not stop]
            if stop.denial and stop.use:
                turn = Turn(stop.id, stop.line, stop.time, stop.use, stop.excerpt, stop.denial)
                self._log.turns.append(turn)

    def _said(self, event: events.Said) -> None:
        now, end = self._now, event.text[-200:]
        now.acted, now.stopped, self._first = True, False, False
        now.asked = "?" in end or "？" in end
        self._blame(event, event.text)
        self._trail.append(event)

    def _blame(self, event: Event, text: str) -> None:
        if self._now.blamed or not (passage := blaming_passage(text)):
            return
        self._now.blamed = True
        # Where a skill is being written, "the skill" is that one.
        use = self.skills.named_in(passage) or (
            None if self._writes_skills else self.skills.current
        )
        said = replace(
            event, **{"output" if isinstance(event, events.Returned) else "text": passage}
        )
        self._signal("blame", event, use).excerpt = excerpt([*self._trail, said])

    def _loaded(self, event: events.Loaded) -> None:
        self._log.uses.append(event.use)
        self.skills.start(event.use)
        if event.call:
            self._loading[event.call] = event.use

    def _called(self, event: Called) -> None:
        now = self._now
        now.acted, now.stopped, now.asked, self._first = True, False, False, False
        self._calls[event.call] = now.last_call = event
        if len(self._calls) > _OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        self._trail.append(event)
        if event.action == "spawn" and self._errands.send(event, self.skills.current):
            self._signal("subagent", event, self.skills.current)

    def _returned(self, event: events.Returned) -> None:
        if not (call := self._calls.pop(event.call, None)):
            return
        if call.action == "spawn":
            self._errands.started(event)
            if not event.background:
                self._came_back(event, event.agent or event.call)
            return
        if event.failed:
            self._trail.append(event)
            self._not_loaded(event.call)
        elif call.action == "edit":
            self._now.edited = True
            self._errands.forget()
            self._writes_skills = self._writes_skills or "SKILL.md" in call.head
        else:
            self.skills.note_reading(call, event)
        if call.action == "shell":
            self._header.remotes.update(remotes_in(call, event))
        if self._now.loops.stuck(call, event):
            self._looped(event)

    def _reported(self, event: events.Reported) -> None:
        self._came_back(event, event.agent)

    def _came_back(self, event: events.Returned | events.Reported, name: str) -> None:
        spawn = self._errands.came_back(name, event.failed)
        if event.failed:
            self._trail.append(event)
            use = spawn.use if spawn else self.skills.current
            self._signal("subagent", event, use, event.agent and stable_id("subagent", event.agent))
        else:
            self._blame(event, event.text)

    def _denied(self, event: events.Denied) -> None:
        call = self._calls.pop(event.call, None)
        if event.by == "user" and event.text and is_dialog(call):
            self._typed(events.Typed(event.line, event.time, event.key, event.text, answer=True))
            return
        self._trail.append(event)
        self._not_loaded(event.call)
        if self._now.is_new_denial(event, call):
            signal = self._signal("denial", event, self.skills.current)
            tool, command = (call.tool, call.subject) if call else ("", "")
            signal.denial = Denial(event.by, tool, clip(command, 2000))
            if not event.text:
                self._now.stop = signal
            elif event.by == "user":
                self._weigh(signal, event.text)

    def _interrupted(self, event: events.Interrupted) -> None:
        now = self._now
        # Before the agent has done anything, people only take back their own words.
        now.interrupted = now.acted or event.reply_lost
        if not now.stopped:
            self._trail.append(event)
            if now.interrupted and not self._subagent:
                now.stop = self._signal("interrupt", event, self.skills.current)
        now.stopped = True

    def _broke(self, event: events.Broke) -> None:
        self._now.broke = True

    def _looped(self, event: Event) -> None:
        if not self._trail or self._trail[-1] is not event:
            self._trail.append(event)
        if agent := self._subagent:
            self._signal("subagent", event, self.skills.current, stable_id("subagent", agent))
        else:
            self._signal("loop", event, self.skills.current)

    def _stop_blocked(self, event: events.StopBlocked) -> None:
        self._trail.append(event)
        if self._now.is_hook_loop(event):
            use = self.skills.named_in(event.text) or self.skills.current
            self._signal("hook-loop", event, use)

    def _not_loaded(self, call: str) -> None:
        if use := self._loading.pop(call, None):
            self._log.uses.remove(use)
            self.skills.cancel(use)

    @property
    def _subagent(self) -> str:
        return self._agent or self._header.agent

    def _signal(self, kind: Kind, event: Event, use: Use | None, name: str = "") -> Signal:
        name = name or stable_id(kind, event.key, getattr(event, "call", ""))
        signal = Signal(name, kind, event.line, moment(event.time), use, excerpt(self._trail))
        self._log.signals.append(signal)
        return signal
