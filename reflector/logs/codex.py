"""Codex CLI's rollouts as events."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from reflector.logs import events
from reflector.logs.codex_tools import action_of, input_of, outcome, skill_files
from reflector.logs.events import Event, Header, Loaded, loaded, text_of
from reflector.logs.lines import Lines, parse
from reflector.logs.wording import human_words, tagged

_NOTHING = Raw(b"null")
_PLUGIN = re.compile(r"/plugins/cache/[^/]+/([^/]+)/")


class _Item(Struct, gc=False):
    type: str = ""
    content: Raw = _NOTHING


class _Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    turn_id: str | None = None
    call_id: str | None = None
    name: str | None = None
    role: str | None = None
    author: str | None = None
    reason: Any = None
    message: Any = None
    content: Raw = _NOTHING
    arguments: Any = None
    input: Any = None
    output: Any = None
    item: _Item | None = None
    cwd: str | None = None
    source: Any = None
    git: dict[str, Any] | None = None
    parent_thread_id: str | None = None


class _Record(Struct, gc=False):
    type: str
    payload: _Payload
    timestamp: str = ""


_DECODER = Decoder(_Record)


def read(lines: Lines, header: Header) -> Iterator[Event]:
    reader = _Reader(header)
    for line, record in lines.records(_DECODER):
        if record.type == "session_meta":
            reader.meta(record.timestamp, record.payload)
        elif reader.reviewer:
            continue
        elif record.type == "event_msg":
            yield from reader.event(line, record.timestamp, record.payload)
        elif record.type == "response_item":
            yield from reader.item(line, record.timestamp, record.payload)


class _Reader:
    def __init__(self, header: Header) -> None:
        self._header = header
        # The approval reviewer only quotes its parent's transcript.
        self.reviewer = False
        # A fork replays its parent with new times, so a key is a place in a turn.
        self._turn = ""
        self._step = 0
        self._last_words = ""
        self._reading: dict[str, list[Loaded]] = {}
        self._about_agents: set[str] = set()
        self._read_this_turn: set[str] = set()

    def meta(self, time: str, meta: _Payload) -> None:
        header, git = self._header, meta.git or {}
        self._turn, self._step = meta.id or "", 0
        header.folders.add(meta.cwd or "")
        header.branches.add(str(git.get("branch") or ""))
        header.remotes.add(str(git.get("repository_url") or ""))
        if header.session:
            return
        header.session, header.cwd, header.started = meta.id or "", meta.cwd or "", time
        header.scripted = meta.source == "exec" or isinstance(meta.source, dict)
        match meta.source:
            case {"subagent": kind}:
                header.agent, header.parent = header.session, meta.parent_thread_id or ""
                self.reviewer = kind in ("guardian", {"other": "guardian"})
                match kind:
                    case {"thread_spawn": {"parent_thread_id": str(parent)}}:
                        header.parent = parent

    def event(self, line: int, time: str, event: _Payload) -> Iterator[Event]:
        kind = event.item.type if event.type == "item_completed" and event.item else event.type
        if kind in ("user_message", "UserMessage", "agent_message", "AgentMessage"):
            text = text_of(parse(event.item.content) if event.item else event.message)
            if kind.lower().startswith("agent"):
                self._last_words = ""
                yield events.Said(line, time, self._key(), text)
            elif not self._header.scripted and (words := human_words(text)):
                # Some versions write both the old event and the new one.
                if words != self._last_words:
                    yield events.Typed(line, time, self._key(), words)
                self._last_words = words
        elif kind == "task_started":
            self._read_this_turn.clear()
            self._last_words = ""
            if event.turn_id:
                self._turn, self._step = event.turn_id, 0
        elif kind == "turn_aborted" and event.reason == "interrupted":
            yield events.Interrupted(line, time, self._key(), reply_lost=True)
        elif kind == "error":
            yield events.Broke(line, time, "")

    def item(self, line: int, time: str, item: _Payload) -> Iterator[Event]:
        call = item.call_id or ""
        if item.type in ("function_call", "custom_tool_call"):
            self._last_words = ""
            yield from self._call(line, time, call, item)
        elif item.type in ("function_call_output", "custom_tool_call_output"):
            yield from self._output(line, time, call, item)
        elif item.role == "user":
            for part in parts if isinstance(parts := parse(item.content), list) else []:
                yield from self._injected(line, time, text_of([part]).lstrip())
        elif item.author:
            said = text_of(parse(item.content))
            yield events.Reported(line, time, self._key(), item.author, False, said)

    def _call(self, line: int, time: str, call: str, item: _Payload) -> Iterator[Event]:
        tool, given = item.name or "", text_of(item.arguments or item.input)
        action = action_of(tool, given)
        called = events.Called(line, time, call, call, tool, action, input_of(tool, given))
        yield called
        if tool in ("spawn_agent", "wait_agent", "wait"):
            self._about_agents.add(call)
        if action != "shell" or "SKILL.md" not in given:
            return
        for file in skill_files(called):
            if load := self._load(line, time, call, file, ""):
                # In a chain of commands, a failure may be another command's.
                load.call = "" if re.search(r"&&|;|\n", called.subject) else call
                self._reading.setdefault(call, []).append(load)
                yield load

    def _output(self, line: int, time: str, call: str, item: _Payload) -> Iterator[Event]:
        result, loads = outcome(line, time, call, item.output), self._reading.pop(call, [])
        details = None
        if isinstance(result, events.Returned):
            if len(loads) == 1:
                loads[0].use.text = sys.intern(result.text)
            details = parse(result.text) if call in self._about_agents else None
            result.background = call in self._about_agents and not result.failed
            if isinstance(details, dict):
                result.agent = str(details.get("agent_id") or details.get("task_name") or "")
        yield result
        if isinstance(details, dict) and isinstance(statuses := details.get("status"), dict):
            for agent, status in statuses.items():
                yield from _report(line, time, call, agent, status)

    def _injected(self, line: int, time: str, text: str) -> Iterator[Event]:
        if text.startswith("<skill>"):
            file, name = tagged(text, "path"), tagged(text, "name")
            if load := self._load(line, time, self._key(), file, name):
                load.use.text = text.partition("</path>")[2].rpartition("</skill>")[0].strip()
                yield load
        elif text.startswith('<hook_prompt hook_run_id="stop:'):
            said = text.partition(">")[2].partition("</hook_prompt>")[0]
            yield events.StopBlocked(line, time, self._key(), said)
        elif text.startswith("<subagent_notification>"):
            match parse(tagged(text, "subagent_notification")):
                case {"status": dict(status)} as notice:
                    agent = str(notice.get("agent_id") or notice.get("agent_path") or "")
                    yield from _report(line, time, self._key(), agent, status)

    def _load(self, line: int, time: str, key: str, file: str, name: str) -> Loaded | None:
        """A long skill is read in several pieces, which are one use."""
        folder = file.replace("\\", "/").rpartition("/")[0]
        name = name or folder.rpartition("/")[2]
        if (folder or name) in self._read_this_turn:
            return None
        self._read_this_turn.add(folder or name)
        load = loaded(line, time, key, name)
        plugin = _PLUGIN.search(folder)
        load.use.plugin = load.use.plugin or (plugin[1] if plugin else None)
        relative = folder and not re.match(r"[/~$]|\w:", folder)
        load.use.folder = f"{self._header.cwd}/{folder}" if relative else folder or None
        return load

    def _key(self) -> str:
        self._step += 1
        return f"{self._turn}#{self._step}"


def _report(line: int, time: str, key: str, agent: str, status: object) -> Iterator[Event]:
    if isinstance(status, dict):
        said = text_of(list(status.values()))
        yield events.Reported(line, time, key, agent, "errored" in status, said)
