"""Pi's sessions as events. Its entries form a tree, and all branches did happen, in file order."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from reflector.logs import events
from reflector.logs.events import Action, Event, Header
from reflector.logs.files_read import SkillReads
from reflector.logs.injected_text import human_words
from reflector.logs.lines import Lines

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("bash", "powershell"), "shell"),
    **dict.fromkeys(("read", "grep", "find", "ls"), "read"),
    **dict.fromkeys(("edit", "write"), "edit"),
    "subagent": "spawn",
}
_SKILL = re.compile(
    r'\s*<skill name="([^"]+)" location="([^"]+)">\s*(?:References are relative to [^\n]*)?'
    r"(.*?)\n</skill>",
    re.S,
)
_EXIT = re.compile(r"Command exited with code (-?\d{1,10})\s*\Z")
_ABORTED = ("Command aborted", "Operation aborted", "Skipped due to queued user message.")


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: Raw = Raw(b"{}")


class _Message(Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[_Block] = ""
    model: str | None = None
    stop_reason: str | None = None
    tool_call_id: str = ""
    is_error: bool | None = None


class _Record(Struct, gc=False):
    type: str
    id: str = ""
    timestamp: str = ""
    cwd: str = ""
    message: _Message | None = None


_DECODER = Decoder(_Record)


def places() -> list[Path]:
    home = Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")
    return [Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or home / "sessions").expanduser()]


def wrote(record: dict[str, Any]) -> bool:
    match record:
        case {"type": "session", "id": str(), "cwd": str()}:
            return True
        case {"type": "message", "parentId": _, "message": {"role": str()}}:
            return True
    return False


def read(lines: Lines, header: Header) -> Iterator[Event]:
    skills = SkillReads(header)
    for line, record in lines.records(_DECODER):
        time, message = record.timestamp, record.message
        if record.type == "session" and not header.session:
            header.session, header.cwd, header.started = record.id, record.cwd, time
            header.folders.add(record.cwd)
        if record.type != "message" or not message:
            continue
        key, content = f"{record.id or line}@{time}", message.content
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        text = "\n".join(block.text for block in blocks if block.text)
        if message.role == "user":
            yield from _user(line, time, key, text, skills)
        elif message.role == "assistant":
            header.model = message.model or header.model
            if text:
                yield events.Said(line, time, key, text)
            yield from _calls(line, time, key, blocks, skills)
            if message.stop_reason == "aborted":
                yield events.Interrupted(line, time, key)
            elif message.stop_reason == "error":
                yield events.ClientFailed(line, time, key)
        elif message.role == "toolResult":
            yield from _result(line, time, key, text, message, skills)


def _user(line: int, time: str, key: str, text: str, skills: SkillReads) -> Iterator[Event]:
    skills.new_turn()
    if found := _SKILL.match(text):
        name, file, body = found.groups()
        yield events.RanCommand(line, time, key, name, text[found.end() :].strip())
        if load := skills.load(line, time, key, file, name):
            load.use.text, load.use.by_user = body.strip(), True
            yield load
    elif words := human_words(text):
        yield events.Typed(line, time, key, words)


def _calls(
    line: int, time: str, key: str, blocks: list[_Block], skills: SkillReads
) -> Iterator[Event]:
    for block in blocks:
        if block.type == "toolCall":
            action = _ACTIONS.get(block.name, "other")
            call = events.Called(line, time, key, block.id, block.name, action, block.arguments)
            yield call
            yield from skills.loads(call)


def _result(
    line: int, time: str, key: str, text: str, message: _Message, skills: SkillReads
) -> Iterator[Event]:
    call, failed = message.tool_call_id, bool(message.is_error)
    # Pi asks for no permission. Only an extension refuses a call, in words of its own.
    if failed and text.startswith(("Blocked by user", "Denied by user")):
        yield events.Denied(line, time, key, call, "user", "")
    elif failed and text.startswith("Tool execution was blocked"):
        yield events.Denied(line, time, key, call, "hook", text)
    elif not (failed and text.endswith(_ABORTED)):
        code = _EXIT.search(text[-100:]) if failed else None
        result = events.Returned(line, time, key, call, failed, text, code and int(code[1]))
        skills.note_text(result)
        yield result
