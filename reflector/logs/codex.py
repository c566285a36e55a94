"""Codex CLI's rollouts as events."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder, encode

from reflector.logs import events
from reflector.logs.codex_tools import outcome, polled_process, understand
from reflector.logs.events import Called, Event, Header, text_of
from reflector.logs.files_read import SkillReads
from reflector.logs.injected_text import human_words, tagged
from reflector.logs.lines import Lines, parse
from skillmend_core.system.home import codex_folder

_NOTHING = Raw(b"null")
_IMPORTED_TURN = "external-import-turn"
# An import writes the other client's tool calls and results as the agent's words.
_IMPORTED_TEXT = ("[external_agent_tool_", "<EXTERNAL SESSION IMPORTED>")


class _Item(Struct, gc=False):
    type: str = ""
    content: Raw = _NOTHING
    # For a command.
    id: str = ""
    command: Any = None
    parsed_cmd: Any = None
    source: Any = None
    status: Any = None
    exit_code: int | None = None
    aggregated_output: Raw = _NOTHING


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
    model: Any = None
    agent_role: str | None = None
    cwd: str | None = None
    source: Any = None
    git: dict[str, Any] | None = None
    parent_thread_id: str | None = None


class _Record(Struct, gc=False):
    type: str
    payload: _Payload
    timestamp: str = ""


_DECODER = Decoder(_Record)


def places() -> list[Path]:
    return [codex_folder() / "sessions", codex_folder() / "archived_sessions"]


def wrote(record: dict[str, Any]) -> bool:
    kinds = ("session_meta", "turn_context", "response_item", "event_msg")
    return record.get("type") in kinds and isinstance(record.get("payload"), dict)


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
        elif record.type == "turn_context":
            header.model = text_of(record.payload.model) or header.model
    yield from reader.unanswered_scripts()


class _Reader:
    def __init__(self, header: Header) -> None:
        self._header = header
        # The approval reviewer only quotes its parent's transcript.
        self.reviewer = False
        # A fork replays its parent with new times, so a key is a place in a turn.
        self._turn = ""
        self._step = 0
        self._last_words = ""
        self._about_agents: set[str] = set()
        self._skills = SkillReads(header)
        # The commands that a script really ran are logged one by one in current versions. So a
        # script is held back until its output, and counts only if no such command came.
        self._scripts: dict[str, Called] = {}
        self._replaced: set[str] = set()
        self._logs_commands = False
        # Calls that await their output, and the calls of commands that still run, by process.
        self._open: dict[str, Called] = {}
        self._running: dict[str, Called] = {}
        self._polls: dict[str, str] = {}

    def meta(self, time: str, meta: _Payload) -> None:
        header, git = self._header, meta.git or {}
        self._turn, self._step = meta.id or "", 0
        header.folders.add(meta.cwd or "")
        header.branches.add(str(git.get("branch") or ""))
        header.remotes.add(str(git.get("repository_url") or ""))
        if header.session:
            return
        header.session, header.cwd, header.started = meta.id or "", meta.cwd or "", time
        header.repository = str(git.get("repository_url") or "")
        header.agent_type = meta.agent_role or ""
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
                if not text.startswith(_IMPORTED_TEXT):
                    yield events.Said(line, time, self._key(), text)
            elif not self._header.scripted and (words := human_words(text)):
                # Some versions write both the old event and the new one.
                if words != self._last_words:
                    yield events.Typed(line, time, self._key(), words)
                self._last_words = words
        elif kind == "CommandExecution" and event.item:
            yield from self._command(line, time, event.item)
        elif kind == "task_started":
            yield from self.unanswered_scripts()
            self._skills.new_turn()
            self._last_words = ""
            if event.turn_id and event.turn_id.startswith(_IMPORTED_TURN):
                self._header.imported = True  # These ids are the same in every import.
            elif event.turn_id:
                self._turn, self._step = event.turn_id, 0
        elif kind == "turn_aborted" and event.reason == "interrupted":
            yield from self.unanswered_scripts()
            yield events.Interrupted(line, time, self._key(), reply_lost=True)
        elif kind == "error":
            yield events.ClientFailed(line, time, "")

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

    def unanswered_scripts(self) -> list[Called]:
        scripts, self._scripts = self._scripts, {}
        return list(scripts.values())

    def _call(self, line: int, time: str, call: str, item: _Payload) -> Iterator[Event]:
        tool, given = item.name or "", text_of(item.arguments or item.input)
        called = Called(line, time, call, call, tool, *understand(tool, given))
        if tool in ("spawn_agent", "wait_agent", "wait"):
            self._about_agents.add(call)
        if called.action != "shell":
            if process := polled_process(tool, given):
                self._polls[call] = process
            yield called
        elif tool == "exec":
            self._scripts[call] = called
        else:
            yield from self._run(called)

    def _run(self, called: Called, files: Sequence[str] = ()) -> Iterator[Event]:
        self._open[called.call] = called
        yield called
        yield from self._skills.loads(called, files)

    def _command(self, line: int, time: str, item: _Item) -> Iterator[Event]:
        if item.id in self._open or item.source == "user_shell":
            return  # A direct call's own output follows, and `!command` is the user's.
        self._logs_commands = True
        if item.status == "declined":
            return
        self._replaced.update(self._scripts)
        self._scripts.clear()
        # Ids such as `exec-1` come again in other turns.
        key = f"{self._turn}/{item.id or line}"
        parts = item.parsed_cmd if isinstance(item.parsed_cmd, list) else []
        reads = (part for part in parts if isinstance(part, dict) and part.get("type") == "read")
        given = encode({"command": item.command}).decode()
        called = Called(line, time, key, key, "exec_command", "shell", given)
        yield from self._run(called, [text_of(part.get("path")) for part in reads])
        failed = bool(item.exit_code) or item.status == "failed"
        said = text_of(parse(item.aggregated_output))
        yield from self._result(events.Returned(line, time, key, key, failed, said, item.exit_code))

    def _output(self, line: int, time: str, call: str, item: _Payload) -> Iterator[Event]:
        result, process = outcome(line, time, call, item.output)
        if call in self._replaced:
            self._replaced.remove(call)
            if isinstance(result, events.Returned):
                return
        if script := self._scripts.pop(call, None):
            yield from self._run(script)
        polled = self._polls.pop(call, "")
        if process and call in self._open:
            self._running[process] = self._open[call]
        elif not process and isinstance(result, events.Returned) and polled in self._running:
            # The result is that of the command, not of the call that waited for it.
            command = self._running.pop(polled)
            if self._logs_commands:
                result.failed, result.exit_code = False, None
            else:
                yield Called(line, time, call, call, command.tool, "shell", command.input)
        yield from self._result(result)

    def _result(self, result: events.Returned | events.Denied) -> Iterator[Event]:
        line, time, call = result.line, result.time, result.call
        self._open.pop(call, None)
        details = None
        if isinstance(result, events.Returned):
            self._skills.note_text(result)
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
            if load := self._skills.load(line, time, self._key(), file, name):
                load.use.by_user = True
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

    def _key(self) -> str:
        self._step += 1
        return f"{self._turn}#{self._step}"


def _report(line: int, time: str, key: str, agent: str, status: object) -> Iterator[Event]:
    if isinstance(status, dict):
        said = text_of(list(status.values()))
        yield events.Reported(line, time, key, agent, "errored" in status, said)
