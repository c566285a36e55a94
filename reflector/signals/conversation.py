"""Follow one agent's events, and note each use, signal and human turn in the log."""

import re
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from reflector.logs import events
from reflector.logs.events import Called, Event, Header, Use, moment
from reflector.logs.names import logins_in, remotes_in
from reflector.signals.agent_turn import AgentTurn, is_dialog
from reflector.signals.blame import blaming_passage
from reflector.signals.corrections import TurnContext, is_correction
from reflector.signals.excerpts import clip, excerpt, with_sequel
from reflector.signals.failures import Failures
from reflector.signals.jobs import Jobs
from reflector.signals.model import Denial, Kind, Log, Signal, Spawn
from reflector.signals.repetition import Repetitions, says_it_is_repeated
from reflector.signals.subagents import Subagents, agent_use
from skillmend_core.text import digest

_OPEN_CALLS = 200
# Git names the project's remote here. After a `cd`, it may be that of another project.
_OWN_REMOTE = re.compile(
    r"(?!.*\b(?:cd|clone|ssh|upstream) ).*?\bgit (?:push|pull|fetch|remote)", re.S
)


class Conversation:
    """`agent` and `use` are for a sub-agent whose records lie in its parent's file."""

    def __init__(self, log: Log, header: Header, agent: str = "", use: Use | None = None) -> None:
        self._log, self._header, self._agent = log, header, agent
        self._jobs = Jobs(use)
        self._trail: deque[Event] = deque(maxlen=5)
        self._calls: dict[str, Called] = {}
        self._loading: dict[str, Use] = {}
        self._subagents = Subagents(log.spawns)
        self._failures = Failures(log.failures, header)
        self._repetitions = Repetitions()
        self._now = AgentTurn()
        self._first = True
        self._writes_skills = False
        self.handlers: dict[type[Event], Callable[[Any], None]] = {
            events.Typed: self._typed,
            events.RanCommand: self._commanded,
            events.Said: self._said,
            events.Attributed: lambda event: self._jobs.resume(event.skill),
            events.Loaded: self._loaded,
            events.Called: self._called,
            events.Returned: self._returned,
            events.Denied: self._denied,
            events.Interrupted: self._interrupted,
            events.ClientFailed: self._broke,
            events.Looped: self._looped,
            events.StopBlocked: self._stop_blocked,
            events.Reported: self._reported,
        }

    def for_subagent(self, agent: str) -> "Conversation":
        spawns = self._log.spawns
        return Conversation(
            self._log, self._header, agent, spawns[-1].use if spawns else self._jobs.current
        )

    def _typed(self, event: events.Typed) -> None:
        now, kind = self._now, self._judge(event.text)
        use = self._jobs.current
        if not event.answer:
            use = self._jobs.user_wrote(event.text, now, complains=bool(kind))
        self._begin_turn(event, event.text)
        self._header.remotes.update(logins_in(event.text))
        name = digest(event.key, event.text)
        if kind:
            use = self._jobs.named_in(event.text, use)
            self._signal(kind, event, use, name)
        if use or self._jobs.is_recent:
            context = excerpt(list(self._trail)[-3:])
            self._log.turns.append(self._new_signal(name, "turn", event, use, context))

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
        return "blame" if self._jobs.current and blaming_passage(text) else None

    def _commanded(self, event: events.RanCommand) -> None:
        self._begin_turn(event, f"/{event.name}")
        if event.name == "clear":
            self._jobs, self._repetitions, self._first = Jobs(), Repetitions(), True
            self._trail.clear()
        elif event.name in ("exit", "quit"):
            self._jobs.end()

    def _begin_turn(self, event: Event, words: str) -> None:
        """What the user says after stopping the agent tells why."""
        if stop := self._now.stop:
            stop.excerpt = with_sequel(stop.excerpt, event)
            # If the agent went on by itself, these words are about something else.
            if self._now.stopped or not stop.denial:
                self._weigh(stop, words)
        self._log.human_turns += 1
        self._trail.append(event)
        self._subagents.forget()
        self._now = AgentTurn(words, self._now.reply)

    def _weigh(self, stop: Signal, reason: str) -> None:
        """Stopping the agent for a reason of one's own is no trouble."""
        if self._now.stopped_for_own_reason(reason):
            self._log.signals[:] = [one for one in self._log.signals if one is not stop]
            # A refusal that was no trouble is still the user's "no" to that command.
            if stop.denial and stop.loaded:
                self._log.turns.append(replace(stop, kind="turn"))

    def _said(self, event: events.Said) -> None:
        now = self._now
        now.acted, now.stopped, self._first = True, False, False
        now.reply = event.text
        self._blame(event, event.text)
        self._trail.append(event)

    def _blame(self, event: Event, text: str) -> None:
        if self._now.blamed or not (passage := blaming_passage(text)):
            return
        self._now.blamed = True
        # Where a skill is being written, "the skill" is that one.
        use = self._jobs.named_in(passage, None if self._writes_skills else self._jobs.meant)
        said = replace(
            event, **{"output" if isinstance(event, events.Returned) else "text": passage}
        )
        self._signal("blame", event, use).excerpt = excerpt([*self._trail, said])

    def _loaded(self, event: events.Loaded) -> None:
        self._log.uses.append(event.use)
        self._jobs.start(event.use, nested=self._now.loaded or not event.use.by_user)
        self._now.loaded, self._now.reply = True, ""
        if event.call:
            self._loading[event.call] = event.use

    def _called(self, event: Called) -> None:
        now = self._now
        now.acted, now.stopped, now.reply, self._first = True, False, "", False
        self._calls[event.call] = now.last_call = event
        if len(self._calls) > _OPEN_CALLS:
            del self._calls[next(iter(self._calls))]
        self._trail.append(event)
        if event.action == "spawn":
            self._spawned(event)
        elif event.action == "edit":
            self._jobs.note_work()
        elif self._header.client == "cursor":
            # Its logs hold no results, so a commit is taken to have worked.
            self._jobs.note_delivery(event)

    def _spawned(self, call: Called) -> None:
        self._jobs.note_work()
        if agent := agent_use(call, self._header.model):
            self._log.uses.append(agent)
            self._loading[call.call] = agent
            self._jobs.remember(agent)
        spawn = Spawn(moment(call.time), agent or self._jobs.current, loaded=self._jobs.loaded)
        if self._subagents.send(call, spawn):
            self._signal("subagent", call, spawn.use)

    def _returned(self, event: events.Returned) -> None:
        if not (call := self._calls.pop(event.call, None)):
            return
        if call.action == "spawn":
            self._subagents.started(event)
            if not event.background:
                self._came_back(event, event.agent or event.call)
            return
        if event.failed:
            self._trail.append(event)
            self._not_loaded(event.call)
        elif call.action == "edit":
            self._now.edited = True
            self._subagents.forget()
            self._writes_skills = self._writes_skills or call.is_on_skill
        else:
            self._jobs.note_success(call, event)
        if call.action != "edit":
            self._failures.note(call, event, self._jobs)
        if call.action == "shell":
            self._note_remotes(call, event)
        if self._now.loops.stuck(call, event):
            self._looped(event)

    def _note_remotes(self, call: Called, result: events.Returned) -> None:
        if remotes := remotes_in(call, result):
            self._header.remotes.update(remotes)
            if not self._header.repository and _OWN_REMOTE.match(call.subject):
                self._header.repository = remotes[0] if "/" in remotes[0] else ""

    def _reported(self, event: events.Reported) -> None:
        self._came_back(event, event.agent)

    def _came_back(self, event: events.Returned | events.Reported, name: str) -> None:
        spawn = self._subagents.came_back(name, event.failed)
        if event.failed:
            self._trail.append(event)
            use = spawn.use if spawn else self._jobs.current
            self._signal("subagent", event, use, event.agent and digest("subagent", event.agent))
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
            tool, command = (call.tool, call.subject) if call else ("", "")
            use = self._jobs.current
            if call and call.action == "shell":
                use = self._jobs.owner_of_command(command)
            signal = self._signal("denial", event, use)
            grant_ended = use is not None and event.turn > use.turn
            signal.denial = Denial(event.by, tool, clip(command, 2000), grant_ended)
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
                now.stop = self._signal("interrupt", event, self._jobs.current)
        now.stopped = True

    def _broke(self, event: events.ClientFailed) -> None:
        self._now.broke = True

    def _looped(self, event: Event) -> None:
        if not self._trail or self._trail[-1] is not event:
            self._trail.append(event)
        if agent := self._subagent:
            self._signal("subagent", event, self._jobs.current, digest("subagent", agent))
        else:
            self._signal("loop", event, self._jobs.current)

    def _stop_blocked(self, event: events.StopBlocked) -> None:
        self._trail.append(event)
        if self._now.is_hook_loop(event):
            use = self._jobs.named_in(event.text, self._jobs.current)
            self._signal("hook-loop", event, use)

    def _not_loaded(self, call: str) -> None:
        if use := self._loading.pop(call, None):
            self._log.uses.remove(use)
            self._jobs.cancel(use)

    @property
    def _subagent(self) -> str:
        return self._agent or self._header.agent

    def _signal(self, kind: Kind, event: Event, use: Use | None, name: str = "") -> Signal:
        name = name or digest(kind, event.key, getattr(event, "call", ""))
        signal = self._new_signal(name, kind, event, use, excerpt(self._trail))
        self._log.signals.append(signal)
        return signal

    def _new_signal(
        self, name: str, kind: Kind, event: Event, use: Use | None, text: str
    ) -> Signal:
        loaded, model = self._jobs.loaded, self._header.model
        return Signal(name, kind, event.line, moment(event.time), use, text, None, loaded, model)
