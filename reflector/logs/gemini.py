"""Gemini CLI's chats as events: a change log of messages, or in old versions one JSON object."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from reflector.logs import events
from reflector.logs.events import Action, Event, Header, Refuser, loaded, text_of
from reflector.logs.injected_text import human_words, tagged
from reflector.logs.lines import BAD_JSON, BOM, MAX_LINE, Lines, NotALog, parse
from skillmend_core.system.home import gemini_folder

_ACTIONS: dict[str, Action] = {
    "run_shell_command": "shell",
    **dict.fromkeys(("read_file", "read_many_files", "list_directory"), "read"),
    **dict.fromkeys(("glob", "grep_search", "search_file_content"), "read"),
    **dict.fromkeys(("replace", "write_file"), "edit"),
    **dict.fromkeys(("invoke_agent", "delegate_to_agent", "codebase_investigator"), "spawn"),
    "ask_user": "ask",
    "exit_plan_mode": "plan",
}
_WORKSPACE = re.compile(r"Workspace Directories:\W*?\n\s*- (.+)|working in the directory: (.+)")
_EXIT = re.compile(r"^Exit Code: (\d{1,10})", re.M)
_REFUSALS: dict[Refuser, re.Pattern[str]] = {
    "user": re.compile(r"\[Operation Cancelled\].*User denied"),
    "rule": re.compile(r'Tool execution (?:for ".*" )?denied by policy'),
    "permission": re.compile(r'Tool execution for ".*" requires user confirmation'),
    "hook": re.compile(r"Tool execution blocked:"),
}
_SPREAD = re.compile(rb'\s*\{[ \r]*\n(?:.*\n)*?[ \t]*"projectHash"')
_SNAPSHOT = "<state_snapshot>"
_FILES = "available_resources"
# Later lines change earlier messages. Those further back than this are taken as final.
_OPEN_BYTES = 16 * 2**20


class _Call(Struct):
    id: str = ""
    name: str = ""
    args: Raw = Raw(b"{}")
    status: str = ""
    result: Any = None


class _Message(Struct, rename="camel"):
    id: str = ""
    type: str = ""
    timestamp: str = ""
    model: str | None = None
    content: Any = None
    display_content: Any = None
    tool_calls: list[_Call] | None = None


class _Update(Struct):
    messages: list[_Message] | None = None


class _Record(_Message, rename="camel"):
    session_id: str = ""
    start_time: str = ""
    kind: str = ""
    messages: list[_Message] | None = None
    update: _Update | None = field(default=None, name="$set")
    rewind_to: str | None = field(default=None, name="$rewindTo")

    @property
    def history(self) -> list[_Message] | None:
        return self.update.messages if self.update else self.messages


_DECODER = Decoder(_Record)
_History = dict[str, tuple[int, int, _Message]]


def places() -> list[Path]:
    return sorted(gemini_folder().glob("tmp/*/chats"))


def wrote(record: dict[str, Any]) -> bool:
    return "projectHash" in record or "$set" in record or record.get("type") == "gemini"


def is_whole(start: bytes) -> bool:
    return bool(_SPREAD.match(start))


def read(lines: Lines, header: Header) -> Iterator[Event]:
    history: _History = {}
    for line, record in lines.records(_DECODER):
        # A second header starts another conversation.
        open_from = lines.size + 1 if record.session_id else lines.size - _OPEN_BYTES
        while history and next(iter(history.values()))[1] < open_from:
            first, _, message = history.pop(next(iter(history)))
            yield from _events(first, message, header)
        _note(record, header, lines)
        _apply(record, history, line, lines.size)
    for line, _, message in history.values():
        yield from _events(line, message, header)


def read_whole(lines: Lines, header: Header) -> Iterator[Event]:
    """The old form, when it is spread over many lines."""
    data = lines.whole(MAX_LINE).removeprefix(BOM)
    try:
        record = _DECODER.decode(data)
    except BAD_JSON as error:
        raise NotALog(f"{lines.path} is a damaged Gemini CLI log: it is not whole JSON.") from error
    lines.count, lines.size = len(data.splitlines()), len(data)
    _note(record, header, lines)
    ids = re.finditer(rb'"id":\s*"([^"]*)"', data)
    line, done = 1, 0
    for message in record.messages or []:
        start = next((found.start() for found in ids if found[1] == message.id.encode()), done)
        line, done = line + data.count(b"\n", done, start), start
        yield from _events(line, message, header)


def _note(record: _Record, header: Header, lines: Lines) -> None:
    if record.session_id and not header.session:
        header.session, header.started = record.session_id, record.start_time
        if record.kind == "subagent":
            header.agent, header.parent = record.session_id, lines.path.parent.name
    for message in record.history or [record]:
        if message.type == "user" and not header.cwd:
            text = text_of(message.content)[:2000]
            if text.startswith("<session_context>") and (found := _WORKSPACE.search(text)):
                header.cwd = (found[1] or found[2]).strip()
                header.folders.add(header.cwd)


def _apply(record: _Record, history: _History, line: int, offset: int) -> None:
    if record.rewind_to in history:
        while history.popitem()[0] != record.rewind_to:
            pass
    elif record.history is not None:
        _replace(record.history, history, line, offset)
    elif record.type:
        key = record.id or str(line)
        history[key] = (*history.get(key, (line, offset))[:2], record)


def _replace(messages: list[_Message], history: _History, line: int, offset: int) -> None:
    """The messages that stay may come under new ids."""
    if history and any(_SNAPSHOT in text_of(message.content) for message in messages):
        return  # Compression: what it sums up did happen.
    by_text = {(old[2].type, text_of(old[2].content)): old for old in history.values()}
    by_id = history.copy()
    history.clear()
    for number, message in enumerate(messages):
        text = text_of(message.content)
        old = by_id.get(message.id) or (by_text.pop((message.type, text), None) if text else None)
        history[message.id or f"{line}.{number}"] = old or (line, offset, message)


def _events(line: int, message: _Message, header: Header) -> Iterator[Event]:
    time, text = message.timestamp, text_of(message.display_content or message.content)
    key = f"{message.id}@{time}"
    if message.type == "user":
        if not header.agent and _SNAPSHOT not in text and (words := human_words(text)):
            yield events.Typed(line, time, key, words)
    elif message.type == "gemini":
        header.model = message.model or header.model
        if text:
            yield events.Said(line, time, key, text)
        for call in message.tool_calls or []:
            yield from _call(line, time, key + call.id, call)
    elif text.startswith("Request cancelled."):
        yield events.Interrupted(line, time, key, reply_lost=True)
    elif text.startswith("A potential loop was detected"):
        yield events.Looped(line, time, key)
    elif text.startswith("Agent execution blocked:"):
        yield events.StopBlocked(line, time, key, text.partition(":")[2].strip())
    elif message.type == "error":
        yield events.ClientFailed(line, time, key)


def _call(line: int, time: str, key: str, call: _Call) -> Iterator[Event]:
    action, said = _ACTIONS.get(call.name, "other"), _output(call.result)
    yield events.Called(line, time, key, call.id, call.name, action, call.args)
    by = next((by for by, refusal in _REFUSALS.items() if refusal.match(said)), None)
    if by and call.status != "success":
        yield events.Denied(line, time, key, call.id, by, "" if by == "user" else said)
    elif call.status in ("success", "error"):
        found = _EXIT.search(said) if action == "shell" else None
        code = int(found[1]) if found else None
        failed = call.status == "error" or bool(code)
        yield events.Returned(line, time, key, call.id, failed, said, code)
        match call.name == "activate_skill" and not failed and parse(call.args):
            case {"name": str(name)}:
                load = loaded(line, time, key, name)
                load.use.text = tagged(said, "instructions") or None
                folder = re.search(r"^ *((?:/|\w:\\).*?)[/\\]?$", tagged(said, _FILES), re.M)
                load.use.folder = folder[1] if folder else None
                yield load


def _output(result: object) -> str:
    match result:
        case [{"functionResponse": {"response": dict(response)}}, *_]:
            return text_of(response.get("error") or response.get("output"))
    return text_of(result)
