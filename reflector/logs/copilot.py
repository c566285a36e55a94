"""GitHub Copilot CLI's event logs as events. Sub-agents write in their parent's log."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from reflector.logs import events
from reflector.logs.events import Action, Event, Header, Loaded, Refuser, loaded, text_of
from reflector.logs.files_read import locate
from reflector.logs.injected_text import human_words
from reflector.logs.lines import Lines, parse

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("bash", "powershell"), "shell"),
    **dict.fromkeys(("view", "grep", "rg", "glob"), "read"),
    **dict.fromkeys(("edit", "create", "apply_patch", "str_replace_editor"), "edit"),
    "task": "spawn",
    "ask_user": "ask",
    "exit_plan_mode": "plan",
}
_EXIT = re.compile(r"<(?:exited|shellId: [^<>]* completed) with exit code (-?\d{1,10})>\s*\Z")
# Each is tried on the outcome of the request for permission, then on the call's error.
_REFUSALS: dict[Refuser, re.Pattern[str]] = {
    "user": re.compile(r"denied-interactively|The user rejected this tool call"),
    "permission": re.compile(r"denied-no-approval|Permission denied (?:because no|and could not)"),
    "hook": re.compile(r"denied-by-[\w-]*hook|Denied by preToolUse hook"),
    "rule": re.compile(r"denied-by-|Permission to run this tool was denied"),
}
_INVOKED = re.compile(
    r'(?:The user explicitly invoked the|Use the skill tool to invoke the) "/?([^"]+)" skill'
    r"(?:[^\n]*?help with: (.*))?",
    re.S,
)
_CONTEXT = re.compile(
    r'<skill-context name="([^"]+)">\s*(?:Base directory for this skill: ([^\n]+))?'
    r"(.*?)(?:</skill-context>|\Z)",
    re.S,
)


class _Data(Struct, gc=False, rename="camel"):
    """The types of event share names but not their meanings, so most fields may hold anything."""

    session_id: Any = None
    context: Any = None
    model: Any = None
    content: Any = None
    source: Any = None
    is_autopilot_continuation: Any = None
    tool_call_id: str | None = None
    parent_tool_call_id: str | None = None
    tool_name: str | None = None
    arguments: Raw = Raw(b"{}")
    success: Any = None
    result: Any = None
    error: Any = None
    shell_execution: Any = None
    name: Any = None
    path: Any = None
    plugin_name: Any = None
    trigger: Any = None
    reason: Any = None


class _Record(Struct, gc=False, rename="camel"):
    type: str
    data: _Data = field(default_factory=_Data)
    id: str = ""
    timestamp: str = ""
    agent_id: str | None = None


_DECODER = Decoder(_Record)


def places() -> list[Path]:
    home = Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot") / "session-state"
    # A session's folder also holds the files that the agent wrote.
    return sorted([*home.glob("*/events.jsonl"), *home.glob("*.jsonl")])


def wrote(record: dict[str, Any]) -> bool:
    kinds = ("session.start", "user.message", "assistant.message", "tool.execution_start")
    return record.get("type") in kinds and isinstance(record.get("data"), dict)


def read(lines: Lines, header: Header) -> Iterator[Event]:
    reader = _Reader(header)
    for line, record in lines.records(_DECODER):
        yield from reader.events(line, record)


class _Reader:
    def __init__(self, header: Header) -> None:
        self._header = header
        self._thread = ""
        # A load is logged up to three times: as a call, as an event, and as a message.
        self._loading: dict[str, Loaded] = {}
        self._texts: dict[str, str] = {}
        self._refused: dict[str, dict[str, Any]] = {}
        self._asking: set[str] = set()

    def events(self, line: int, record: _Record) -> Iterator[Event]:
        kind, data, time = record.type, record.data, record.timestamp
        key = f"{record.id or line}@{time}"
        if kind.startswith(("user.", "assistant.message", "tool.", "skill.", "abort")):
            thread = record.agent_id or data.parent_tool_call_id or ""
            if thread != self._thread:
                self._thread = thread
                yield events.Switched(line, time, thread)
            if not thread:
                self._header.model = text_of(data.model) or self._header.model
        match kind:
            case "session.start" | "session.resume":
                self._begin(time, data)
            case "user.message":
                yield from self._user(line, time, key, data)
            case "assistant.message":
                self._loading.clear()
                if said := text_of(data.content):
                    yield events.Said(line, time, key, said)
            case "tool.execution_start":
                yield from self._call(line, time, key, data)
            case "permission.completed" if isinstance(data.result, dict):
                if text_of(data.result.get("kind")).startswith("denied"):
                    self._refused[data.tool_call_id or ""] = data.result
            case "tool.execution_complete":
                yield from self._result(line, time, key, data)
            case "skill.invoked" | "skill.invoked_ref":
                yield from self._load(line, time, key, data)
            case "abort" if "user" in str(data.reason or "user").lower():
                yield events.Interrupted(line, time, key, reply_lost=True)
            case "session.error":
                yield events.ClientFailed(line, time, key)

    def _begin(self, time: str, data: _Data) -> None:
        header, context = self._header, data.context if isinstance(data.context, dict) else {}
        header.session, header.started = (
            header.session or text_of(data.session_id),
            header.started or time,
        )
        header.cwd = header.cwd or text_of(context.get("cwd"))
        header.folders.add(text_of(context.get("cwd")))
        header.branches.add(text_of(context.get("branch")))
        if repository := text_of(context.get("repository")):
            host = text_of(context.get("repositoryHost")) or "github.com"
            header.repository = f"https://{host}/{repository}"
            header.remotes.add(header.repository)

    def _user(self, line: int, time: str, key: str, data: _Data) -> Iterator[Event]:
        text = text_of(data.content).lstrip()
        invoked = _INVOKED.match(text)
        if invoked:
            yield events.RanCommand(line, time, key, invoked[1], invoked[2] or "")
        if context := _CONTEXT.search(text) if invoked else _CONTEXT.match(text):
            file = context[2] and f"{context[2].strip()}/SKILL.md"
            skill = _Data(name=context[1], path=file, content=context[3].strip())
            skill.trigger = "user-invoked" if invoked else None
            yield from self._load(line, time, key, skill)
        typed = data.source in (None, "", "user") and not data.is_autopilot_continuation
        if typed and not (invoked or self._thread) and (words := human_words(text)):
            yield events.Typed(line, time, key, words)

    def _call(self, line: int, time: str, key: str, data: _Data) -> Iterator[Event]:
        call, tool = data.tool_call_id or "", data.tool_name or ""
        yield events.Called(
            line, time, key, call, tool, _ACTIONS.get(tool, "other"), data.arguments
        )
        match tool in ("skill", "ask_user") and parse(data.arguments):
            case {"skill": str(name)}:
                load = loaded(line, time, key, name, call)
                self._loading[load.use.name] = load
                yield load
            case {"question": _}:
                self._asking.add(call)

    def _load(self, line: int, time: str, key: str, data: _Data) -> Iterator[Event]:
        new = loaded(line, time, key, text_of(data.name))
        if not (name := new.use.name):
            return
        load = self._loading.setdefault(name, new)
        use = load.use
        use.plugin = use.plugin or text_of(data.plugin_name) or None
        use.by_user = use.by_user or data.trigger == "user-invoked"
        if not use.folder:
            locate(use, text_of(data.path), self._header.cwd)
        # A skill that was loaded before is logged without its text.
        self._texts[name] = sys.intern(
            use.text or text_of(data.content) or self._texts.get(name, "")
        )
        use.text = self._texts[name] or None
        if load is new:
            yield load

    def _result(self, line: int, time: str, key: str, data: _Data) -> Iterator[Event]:
        call = data.tool_call_id or ""
        refusal = self._refused.pop(call, None) or self._refused.pop("", {})
        if data.success is False:
            error = _field(data.error, "message")
            for sign in (text_of(refusal.get("kind")), error):
                if by := next((by for by, words in _REFUSALS.items() if words.match(sign)), None):
                    feedback = text_of(refusal.get("feedback")) or error.partition("feedback: ")[2]
                    yield events.Denied(
                        line, time, key, call, by, feedback if by == "user" else error
                    )
                    return
            yield events.Returned(line, time, key, call, True, error)
            return
        said = _field(data.result, "content")
        match data.shell_execution:
            case {"exitCode": int(exit_code)}:
                code: int | None = exit_code
            case _:
                code = int(found[1]) if (found := _EXIT.search(said[-200:])) else None
        result = events.Returned(line, time, key, call, bool(code), said, code)
        result.background = said.startswith("Agent started in background")
        yield result
        if call in self._asking and said.startswith("User responded: "):
            yield events.Typed(line, time, key, said.partition(": ")[2], answer=True)


def _field(value: object, name: str) -> str:
    return text_of(value.get(name) if isinstance(value, dict) else value)
