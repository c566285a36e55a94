"""Claude Code's logs as events."""

import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.json import Decoder

from reflector.logs import events
from reflector.logs.claude_queue import Queue
from reflector.logs.claude_records import ContentBlock, Record
from reflector.logs.claude_results import INTERRUPT, aborted_load, answers, error_events, note_agent
from reflector.logs.events import Action, Called, Event, Header, Loaded, loaded, text_of
from reflector.logs.injected_text import human_words, tagged, unwrapped
from reflector.logs.lines import Lines, parse
from skillmend_core.system.home import claude_folder

_DECODER = Decoder(Record)
_READ = frozenset({"user", "assistant", "attachment", "system", "queue-operation", "pr-link"})
# Nearly half of all lines can be these.
_PROGRESS = b'"type":"progress","data":'
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("Bash", "PowerShell"), "shell"),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
    **dict.fromkeys(("Read", "Grep", "Glob", "LS"), "read"),
    **dict.fromkeys(("Task", "Agent"), "spawn"),
    "AskUserQuestion": "ask",
    "ExitPlanMode": "plan",
    "EnterPlanMode": "plan",
}
# The client runs these sub-agents itself, and they retell the conversation.
_CHORES = ("acompact", "aprompt_suggestion")
_LOCAL_ERROR = "<local-command-stderr>"
_BASE = "Base directory for this skill:"
# So many record ids are remembered, twice over, to know a repeated record in bounded memory.
_REMEMBERED = 200_000


def places() -> list[Path]:
    return [claude_folder() / "projects"]


def wrote(record: dict[str, Any]) -> bool:
    match record:
        case (
            {"type": "user" | "assistant", "message": dict()}
            | {"type": str(), "sessionId": _}
            | {"type": "summary", "leafUuid": _}
            | {"type": "file-history-snapshot"}
        ):
            return True
    return False


def read(lines: Lines, header: Header) -> Iterator[Event]:
    reader = _Reader(header)
    seen: set[int] = set()
    older: set[int] = set()
    for line, record in lines.records(_DECODER, _PROGRESS):
        if record.type not in _READ or (record.agent_id and record.agent_id.startswith(_CHORES)):
            continue
        if record.attachment and record.attachment.type != "queued_command":
            continue
        if record.uuid:
            mark = hash(record.uuid)
            if mark in seen or mark in older:
                continue
            if len(seen) == _REMEMBERED:
                seen, older = set(), seen
            seen.add(mark)
        yield from reader.events(line, record)
    yield from reader.queue.rest()


class _Reader:
    def __init__(self, header: Header) -> None:
        self._header = header
        self._place: tuple[str | None, str | None] = (None, None)
        self._begun = False
        self._thread = ""
        self._threads: dict[str | None, str] = {}
        self._skill: str | None = None
        self._watched: dict[str, Action] = {}
        self._bodiless: deque[Loaded] = deque(maxlen=8)
        self._command: Loaded | None = None
        self.queue = Queue()

    def events(self, line: int, record: Record) -> list[Event]:
        """A list is cheaper than a generator, on this most travelled path."""
        time, message, header = record.timestamp or "", record.message, self._header
        key = f"{record.uuid or (header.session, line)}@{time}"
        if record.cwd and (record.cwd, record.git_branch) != self._place:
            self._note_place(record)
        if message is None:
            return list(self._aside(line, time, key, record))
        if not self._begun:
            self._begin(record)
        found: list[Event] = []
        if header.agent:
            if not record.is_sidechain:
                header.agent = header.parent = ""
        elif record.is_sidechain or self._thread:
            found += self._switch(line, time, record)
        content = message.content
        blocks = [ContentBlock("text", content)] if isinstance(content, str) else content
        if record.type == "user":
            text, results = "", False
            for block in blocks:
                if block.type == "tool_result":
                    results = True
                    found += self._result(line, time, key, record, block)
                elif block.text:
                    text += f"{block.text}\n"
            if text and (not results or text.startswith(INTERRUPT)):
                found += self._user(line, time, key, record, unwrapped(text))
        elif message.model == "<synthetic>":
            found.append(events.ClientFailed(line, time, key))
        else:
            if message.model and not self._thread:
                header.model = message.model
            found += self._agent(line, time, key, record, blocks)
        return found

    def _note_place(self, record: Record) -> None:
        self._place = (record.cwd, record.git_branch)
        self._header.cwd = self._header.cwd or record.cwd or ""
        self._header.folders.add(record.cwd or "")
        self._header.branches.add(record.git_branch or "")

    def _begin(self, record: Record) -> None:
        header, self._begun = self._header, True
        header.session, header.started = record.session_id or "", record.timestamp or ""
        if record.is_sidechain and record.agent_id:
            header.agent, header.parent = record.agent_id, header.session

    def _switch(self, line: int, time: str, record: Record) -> Iterator[Event]:
        """The oldest layout mixes sub-agents' records in, and only parents tell them apart."""
        thread = ""
        if record.is_sidechain:
            unknown = self._thread if record.parent_uuid else ""
            known = self._threads.pop(record.parent_uuid, unknown)
            thread = self._threads[record.uuid] = record.agent_id or known or record.uuid or "?"
        if thread != self._thread:
            self._thread = thread
            yield events.Switched(line, time, thread)

    def _agent(
        self, line: int, time: str, key: str, record: Record, blocks: list[ContentBlock]
    ) -> list[Event]:
        self._command = None
        found: list[Event] = []
        if self.queue.handed_over and not record.is_sidechain:
            found += self.queue.deliver()
        if record.attribution_skill != self._skill:
            self._skill = record.attribution_skill
            found.append(events.Attributed(line, time, key, (self._skill or "").rpartition(":")[2]))
        if record.attribution_agent and self._header.agent:
            self._header.agent_type = record.attribution_agent
        for block in blocks:
            if block.type == "tool_use":
                action = _ACTIONS.get(block.name, "other")
                found.append(Called(line, time, key, block.id, block.name, action, block.input))
                if action in ("spawn", "ask"):
                    self._watched[block.id] = action
                elif block.name == "Skill" and (name := _skill_name(block)):
                    self._bodiless.append(load := loaded(line, time, key, name, block.id))
                    found.append(load)
            elif block.text:
                self._bodiless.clear()
                found.append(events.Said(line, time, key, block.text))
        return found

    def _result(
        self, line: int, time: str, key: str, record: Record, block: ContentBlock
    ) -> list[Event]:
        call = block.tool_use_id
        action = self._watched.pop(call, None)
        if block.is_error:
            self._bodiless = deque((load for load in self._bodiless if load.call != call), 8)
            return error_events(line, time, key, record, block)
        result = events.Returned(line, time, key, call, False, block.content)
        if action == "spawn":
            note_agent(result, record)
        return [result, *answers(line, time, key, record)] if action == "ask" else [result]

    def _user(self, line: int, time: str, key: str, record: Record, text: str) -> Iterator[Event]:
        command, self._command = self._command, None
        if text.startswith(INTERRUPT):
            yield events.Interrupted(line, time, key)
        elif text.startswith(("Stop hook feedback:", "SubagentStop hook feedback:")):
            yield events.StopBlocked(line, time, key, text.partition(":")[2].strip())
        elif text.startswith(("<command-message>", "<command-name>")):
            yield from self._slash(line, time, key, text)
        elif text.startswith(_LOCAL_ERROR):
            if aborted := aborted_load(line, time, key, text):
                self._bodiless.clear()
                yield from [command, *aborted] if command else aborted
        elif record.is_meta or text.startswith(_BASE):
            yield from self._body(line, time, key, text, command)
        elif not (record.is_sidechain or record.is_compact_summary):
            human = (not record.origin or record.origin.kind == "human") and (
                record.prompt_source != "system"
            )
            yield from self._prompt(line, time, key, text, human)

    def _slash(self, line: int, time: str, key: str, text: str) -> Iterator[Event]:
        if not (name := tagged(text, "command-name").lstrip("/")):
            return
        yield events.RanCommand(line, time, key, name, tagged(text, "command-args"))
        load = loaded(line, time, key, name)
        load.use.by_user = True
        if text.startswith("<command-name>"):
            # Built-in commands start so. It is a skill only if a body follows.
            self._command = load
        elif not any(waiting.use.name == load.use.name for waiting in self._bodiless):
            self._bodiless = deque([load], 8)
            yield load

    def _body(
        self, line: int, time: str, key: str, text: str, command: Loaded | None
    ) -> Iterator[Event]:
        folder = None
        if text.startswith(_BASE):
            folder, _, text = (part.strip() for part in text[len(_BASE) :].partition("\n"))
        elif not text or text.startswith(("<local-command-", "Caveat: ", "[Image")):
            return
        name = folder.replace("\\", "/").rstrip("/").rpartition("/")[2] if folder else ""
        load = next((one for one in self._bodiless if one.use.name == name), None)
        if load or (self._bodiless and not command):
            self._bodiless.remove(load := load or self._bodiless[0])
        elif command or name:
            yield (load := command or loaded(line, time, key, name))
        else:
            return
        load.use.folder, load.use.text = folder, sys.intern(text)
        # The log does not say which file a command came from.
        load.use.kind = "skill" if folder else "command"
        load.use.file = f"{folder}/SKILL.md" if folder else None

    def _aside(self, line: int, time: str, key: str, record: Record) -> Iterator[Event]:
        attached = record.attachment
        if attached and not record.is_sidechain:
            human = attached.command_mode == "prompt" and not attached.is_meta
            human = human and (not attached.origin or attached.origin.kind == "human")
            yield from self._prompt(line, time, key, text_of(parse(attached.prompt)), human)
        elif record.type == "system":
            if (text := text_of(parse(record.content))).startswith(_LOCAL_ERROR):
                yield from self._user(line, time, key, record, text)
        elif record.operation:
            words = human_words(text_of(parse(record.content)))
            self.queue.apply(
                record.operation, events.Typed(line, time, time, words) if words else None
            )
        elif record.pr_repository:
            self._header.remotes.add(record.pr_repository)
            if not self._header.repository:
                self._header.repository = (record.pr_url or "").partition("/pull/")[0]

    def _prompt(self, line: int, time: str, key: str, text: str, human: bool) -> Iterator[Event]:
        if text.startswith("<task-notification>"):
            if not tagged(text, "summary").startswith(("Background command", "Monitor")):
                failed = tagged(text, "status") == "failed"
                said = tagged(text, "result") or tagged(text, "summary")
                yield events.Reported(line, time, key, tagged(text, "task-id"), failed, said)
        elif text.startswith("<teammate-message"):
            yield events.Reported(line, time, key, "", False, text)
        elif text.startswith("Implement the following plan:"):
            self._header.scripted = True
        elif human and (words := human_words(text)):
            self._bodiless.clear()
            yield self.queue.recorded(events.Typed(line, time, key, words))


def _skill_name(block: ContentBlock) -> str:
    match parse(block.input):
        case {"skill": str(name)} | {"name": str(name)} | {"command": str(name)}:
            return name
    return ""
