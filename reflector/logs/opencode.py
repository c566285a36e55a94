"""OpenCode's sessions as events, from its database or from `opencode export`."""

import re
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from reflector.logs import events, opencode_store
from reflector.logs.events import Action, Event, Header, Loaded, loaded, text_of
from reflector.logs.files_read import locate
from reflector.logs.injected_text import human_words
from reflector.logs.lines import BAD_JSON, Lines, NotALog, parse

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("bash", "shell"), "shell"),
    **dict.fromkeys(("read", "grep", "glob", "list"), "read"),
    **dict.fromkeys(("edit", "write", "multiedit", "patch", "apply_patch"), "edit"),
    "task": "spawn",
    "question": "ask",
    "plan_exit": "plan",
}
_EXPORT = re.compile(
    rb'\s*(?:Exporting session: \w+\s*)?\{\s*(?:"messages":\s*\[\s*\{\s*)?"(?:info|parts)"\s*:'
)
_BASE = re.compile(
    r"^Base directory for this skill: (?:file://)?(.+?)\r?$(?:\nRelative paths in this skill.*)?",
    re.M,
)
_SKILL_START = re.compile(r"\A\s*(?:<skill_content[^>]*>)?\s*(?:##? Skill: .*)?")
_BY_USER = "The following tool was executed by the user"
# `opencode run` has nobody to ask, and so denies the tool that asks.
_HEADLESS = {"permission": "question", "action": "deny", "pattern": "*"}


class _Time(Struct, gc=False):
    created: float = 0


class _Info(Struct, gc=False):
    role: str = ""
    time: _Time = field(default_factory=_Time)
    model: str = field(default="", name="modelID")
    agent: str = ""
    summary: Raw = Raw(b"null")
    error: dict[str, Any] | None = None


class _State(Struct, gc=False):
    status: str = ""
    input: Raw = Raw(b"{}")
    output: str = ""
    error: str = ""
    metadata: dict[str, Any] | None = None


class _Part(Struct, gc=False):
    type: str = ""
    text: str = ""
    synthetic: bool | None = None
    ignored: bool | None = None
    tool: str = ""
    call: str = field(default="", name="callID")
    state: _State | None = None


class _Message(Struct):
    info: Raw
    parts: list[Raw] = []


class _Export(Struct):
    info: dict[str, Any]
    messages: list[_Message]


_INFO, _PART, _WHOLE = Decoder(_Info), Decoder(_Part), Decoder(_Export)
_Parts = Iterable[tuple[int, Raw | bytes]]


def is_export(start: bytes) -> bool:
    return bool(_EXPORT.match(start))


def read_export(lines: Lines, header: Header) -> Iterator[Event]:
    data = lines.whole()
    try:
        export = _WHOLE.decode(memoryview(data)[data.index(b"{") :])
    except BAD_JSON as error:
        raise NotALog(
            f"{lines.path} is not a whole OpenCode export. If it was cut short, export it again."
        ) from error
    info = export.info
    created = info["time"].get("created") if isinstance(info.get("time"), dict) else None
    reader = _Reader(
        lines, header, info | {"parent_id": info.get("parentID"), "time_created": created}
    )
    for message in export.messages:
        parts = (
            (lines.line_of(data, bytes(memoryview(part)[:300])), part) for part in message.parts
        )
        yield from reader.message(message.info, parts)


def read_stored(lines: Lines, header: Header) -> Iterator[Event]:
    """A database has no lines, so the parts of a session are numbered in their place."""

    def numbered(parts: Iterable[bytes]) -> _Parts:
        for part in parts:
            lines.count += 1
            yield lines.count, part

    with opencode_store.connect(lines.path) as database:
        if not lines.session:
            opencode_store.sessions(lines.path)  # It says why they could not be listed.
        if not (session := opencode_store.session_row(database, lines.session)):
            raise NotALog(f"{lines.path} holds no OpenCode session {lines.session!r}.")
        session["permission"] = parse(text_of(session.get("permission")))
        reader = _Reader(lines, header, session)
        for info, parts in opencode_store.messages(database, lines.session):
            yield from reader.message(info, numbered(parts))


class _Reader:
    def __init__(self, lines: Lines, header: Header, session: dict[str, Any]) -> None:
        self._lines, self._header = lines, header
        header.session, header.cwd = text_of(session.get("id")), text_of(session.get("directory"))
        header.started = _time(session.get("time_created"))
        header.folders.add(header.cwd)
        if parent := text_of(session.get("parent_id")):
            header.agent, header.parent = header.session, parent
        rules = session.get("permission")
        self._headless = not parent and isinstance(rules, list) and _HEADLESS in rules
        self._run_by_user = False
        self._line = 1

    def message(self, raw: Raw | bytes, parts: _Parts) -> Iterator[Event]:
        info, header = self._lines.decode(_INFO, raw) or _Info(), self._header
        time = _time(info.time.created)
        # What the user ran with `!`, and a summary of the conversation, are logged as replies.
        replies = (
            info.role == "assistant" and not self._run_by_user and info.summary != Raw(b"true")
        )
        self._run_by_user = False
        if replies:
            header.model = info.model or header.model
            header.agent_type = info.agent if header.agent else ""
        # A fork gives messages new ids, and keeps their times.
        stem = f"{info.role}@{time}" if time else f"{header.session}#{self._line}"
        for number, (line, data) in enumerate(parts):
            part, key, self._line = self._lines.decode(_PART, data), f"{stem}#{number}", line
            if part is None or part.ignored:
                continue
            if info.role == "user" and part.type == "text":
                self._run_by_user = part.text.startswith(_BY_USER)
                if not (part.synthetic or header.agent):
                    yield from self._user(line, time, key, part.text)
            elif replies and part.type == "text" and part.text:
                yield events.Said(line, time, key, part.text)
            elif replies and part.type == "tool" and part.state:
                yield from self._tool(line, time, key + part.call, part, part.state)
        if info.error and info.error.get("name") == "MessageAbortedError":
            yield events.Interrupted(self._line, time, stem)
        elif info.error:
            yield events.ClientFailed(self._line, time, stem)

    def _user(self, line: int, time: str, key: str, text: str) -> Iterator[Event]:
        if base := _BASE.search(text):
            name = base[1].replace("\\", "/").rstrip("/").rpartition("/")[2]
            yield events.RanCommand(line, time, key, name, _unquoted(text[base.end() :].strip()))
            load = self._load(line, time, key, name, base[1], text[: base.start()])
            load.use.by_user = True
            yield load
        elif words := human_words(_unquoted(text.strip())):
            yield events.Typed(line, time, key, words)

    def _tool(self, line: int, time: str, key: str, part: _Part, state: _State) -> Iterator[Event]:
        call, action, details = part.call, _ACTIONS.get(part.tool, "other"), state.metadata or {}
        yield events.Called(line, time, key, call, part.tool, action, state.input)
        if state.status == "error":
            yield from self._error(line, time, key, call, state.error.removeprefix("Error: "))
        if state.status != "completed":
            return
        code = details["exit"] if isinstance(details.get("exit"), int) else None
        agent = text_of(details.get("sessionId")) if action == "spawn" else ""
        yield events.Returned(line, time, key, call, bool(code), state.output, code, agent)
        match part.tool == "skill" and parse(state.input):
            case {"name": str(name)} | {"id": str(name)}:
                base = _BASE.search(state.output)
                folder = text_of(details.get("dir")) or (base[1] if base else "")
                body = _SKILL_START.sub("", state.output[: base.start() if base else None])
                yield self._load(
                    line, time, key, name, folder, body.partition("</skill_content>")[0]
                )

    def _error(self, line: int, time: str, key: str, call: str, error: str) -> Iterator[Event]:
        if error.startswith("The user has specified a rule"):
            yield events.Denied(line, time, key, call, "rule", error)
        elif error.startswith(("The user rejected permission", "The user dismissed this question")):
            feedback = error.partition("following feedback: ")[2]
            if self._headless and not feedback:
                yield events.Denied(line, time, key, call, "permission", error)
            else:
                yield events.Denied(line, time, key, call, "user", feedback)
        elif not error.startswith("Tool execution aborted"):
            yield events.Returned(line, time, key, call, True, error)

    def _load(self, line: int, time: str, key: str, name: str, folder: str, body: str) -> Loaded:
        load = loaded(line, time, key, name)
        load.use.text = sys.intern(body.strip()) or None
        locate(load.use, folder and f"{folder.rstrip('/')}/SKILL.md", self._header.cwd)
        return load


def _unquoted(text: str) -> str:
    """`opencode run` puts quotes around an argument that holds a space."""
    inner = text[1:-1]
    quoted = text[:1] == text[-1:] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if quoted else text


def _time(milliseconds: object) -> str:
    if isinstance(milliseconds, int | float) and 0 < milliseconds < 1e14:
        return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()
    return ""
