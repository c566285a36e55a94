"""Cursor's agent transcripts as events. They hold no results, record ids or working folder."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from reflector.logs import events
from reflector.logs.events import Action, Called, Event, Header, loaded
from reflector.logs.files_read import SkillReads
from reflector.logs.injected_text import human_words, tagged
from reflector.logs.lines import Lines
from skillmend_core.text import digest

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("Shell", "Bash", "run_terminal_cmd"), "shell"),
    **dict.fromkeys(("Read", "ReadFile", "read_file", "Grep", "Glob", "rg", "LS"), "read"),
    **dict.fromkeys(("StrReplace", "Write", "Edit", "ApplyPatch", "Delete"), "edit"),
    **dict.fromkeys(("Task", "Subagent"), "spawn"),
    "AskQuestion": "ask",
    "CreatePlan": "plan",
}
_SKILL = re.compile(r"^Skill Name: (.+?)\s*\nPath: (.+?)\s*$(?:\nSKILL\.md content:)?", re.M)
_COMMAND = re.compile(r"^--- Cursor Command: (.+?)(?:\.md)? ---\s*$", re.M)
_TIME = re.compile(
    r"\w+, (\w{3})\w* (\d+, \d+, \d+:\d+\s[AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)
# Cursor writes these as if the user had.
_OWN_QUERIES = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    "The beginning of the above subagent result",
    "Your previous response was interrupted",
    "Implement the plan as specified",
    "[Previous conversation summary]",
)
_ID_LENGTH = 36
_PLAN = "\nImplement the plan as specified, it is attached for your reference."


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")


class _Message(Struct, gc=False):
    content: str | list[_Block] = ""


class _Record(Struct, gc=False):
    role: str = ""
    message: _Message | None = None
    type: str = ""
    status: str = ""
    error: Any = None


_DECODER = Decoder(_Record)


def places() -> list[Path]:
    moved = filter(None, map(os.environ.get, ("CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR")))
    homes = [*map(Path, moved), Path.home() / ".cursor"]
    return sorted({place for home in homes for place in home.glob("projects/*/agent-transcripts")})


def wrote(record: dict[str, Any]) -> bool:
    return record.get("role") in ("user", "assistant") and isinstance(record.get("message"), dict)


def is_project_of(log: Path, folder: str) -> bool:
    """A transcript lies under the name of its working folder, with hyphens for slashes."""
    return bool(project := _project(log)) and _flat(folder) == project


def read(lines: Lines, header: Header) -> Iterator[Event]:
    header.session, project = lines.path.stem, _project(lines.path)
    if not project and len(header.session) < _ID_LENGTH:
        # A file that was saved under another name may share it with others.
        header.session = digest(str(lines.path.resolve()))
    if lines.path.parent.name == "subagents":
        header.agent, header.parent = header.session, lines.path.parent.parent.name
    skills, time = SkillReads(header), ""
    for line, record in lines.records(_DECODER):
        key = f"{header.session}#{line}"
        content = record.message.content if record.message else []
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        if record.role == "user":
            text = "\n".join(block.text for block in blocks)
            time = _time(tagged(text, "timestamp")) or time
            header.started = header.started or time
            skills.new_turn()
            yield from _user(line, time, key, text, skills, bool(header.agent))
        elif record.role == "assistant":
            for number, block in enumerate(blocks):
                if block.type == "tool_use":
                    name, action = f"{key}.{number}", _ACTIONS.get(block.name, "other")
                    call = Called(line, time, name, name, block.name, action, block.input)
                    if project and not header.cwd and action in ("read", "edit"):
                        _note_folder(call.subject, project, header)
                    yield call
                    yield from skills.loads(call)
                elif said := block.text.removesuffix("[REDACTED]").strip():
                    yield events.Said(line, time, key, said)
        elif record.type == "turn_ended" and record.status != "success":
            if record.status == "aborted" or str(record.error).startswith("User aborted"):
                yield events.Interrupted(line, time, key)
            elif record.status == "error":
                yield events.ClientFailed(line, time, key)
    header.folders.add(header.cwd or project.replace("-", "/"))


def _user(
    line: int, time: str, key: str, text: str, skills: SkillReads, by_agent: bool
) -> Iterator[Event]:
    attached = tagged(text, "manually_attached_skills")
    commands = tagged(text, "cursor_commands")
    # An attached text may itself speak of the tag.
    rest = text.replace(attached, "").replace(commands, "")
    query, *inline = _COMMAND.split(tagged(rest, "user_query") if "<user_query>" in rest else rest)
    found, named = _SKILL.split(attached)[1:], [*_COMMAND.split(commands)[1:], *inline]
    loads = []
    for name, file, body in zip(found[::3], found[1::3], found[2::3], strict=True):
        if load := skills.load(line, time, key, file, name):
            load.use.text = body.strip().removesuffix("---").strip() or None
            loads.append(load)
    for name, body in zip(named[::2], named[1::2], strict=True):
        loads.append(load := loaded(line, time, key, name.rpartition("/")[2]))
        load.use.kind, load.use.text = "command", body.partition("--- End Command ---")[0].strip()
    words = "" if query.lstrip().startswith(_OWN_QUERIES) or _PLAN in query else human_words(query)
    if not by_agent:
        if loads and (not words or words.startswith("/")):
            yield events.RanCommand(line, time, key, loads[0].use.name, words.partition(" ")[2])
        elif words:
            yield events.Typed(line, time, key, words)
    for load in loads:
        load.use.by_user = True
        yield load


def _time(text: str) -> str:
    """Such as `Monday, May 18, 2026, 3:24 PM (UTC+8)`."""
    if not (found := _TIME.match(text)):
        return ""
    month, rest, sign, hours, minutes = found.groups("")
    try:
        written = f"{month} {rest} {sign or '+'}{hours:0>2}{minutes:0>2}"
        return datetime.strptime(written, "%b %d, %Y, %I:%M %p %z").isoformat()
    except ValueError:
        return ""


def _project(log: Path) -> str:
    folders = (one.parent.name for one in log.absolute().parents if one.name == "agent-transcripts")
    return _flat(next(folders, ""))


def _flat(folder: str) -> str:
    return re.sub(r"[^a-z\d]+", "-", folder.lower()).strip("-")


def _note_folder(file: str, project: str, header: Header) -> None:
    """The working folder is the start of a path that flattens to the project's name."""
    starts = (file[: slash.start()] for slash in re.finditer(r"[/\\]|\Z", file[:1000]))
    header.cwd = next((start for start in starts if _flat(start) == project), "")
