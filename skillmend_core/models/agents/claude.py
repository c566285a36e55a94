"""Claude Code as the agent under test.

Its Bash tool runs in our sandbox. Its own sandbox would hide the stand-ins, make .git/config
read-only and leave placeholder files in `git status`. `--restricted` confines its file tools.
"""

import json
import os
import re
import shutil
import socket
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel, Field, ValidationError

from skillmend_core.models.agents import shell
from skillmend_core.models.agents.common import (
    TOO_MANY_STEPS,
    TOO_SLOW,
    model_failed,
    unfinished,
    with_seen_model,
)
from skillmend_core.models.claude import VARIABLES, Claude, TokenUsage, users_settings
from skillmend_core.models.cli import files, without_git
from skillmend_core.sandbox import NoSandbox, Sandbox, TaskFolder, temporary_folder
from skillmend_core.sandbox.agent import MAX_STEPS, RUN_SECONDS, Assignment, Step, Transcript
from skillmend_core.system.environment import InteractiveProcess, converse
from skillmend_core.targets.instructions import as_spelt

_OPTIONS = (
    *("--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose"),
    *("--restricted", "--strict-mcp-config", "--no-session-persistence"),
    "--tools=Bash,Read,Write,Edit,Glob,Grep,Skill,Agent",
    # Naming Read or Write here would let them leave the task's folder.
    *("--permission-mode=acceptEdits", "--allowed-tools=Skill,Bash"),
    "--permission-prompt-tool=stdio",
)
_VARIABLES = VARIABLES | {
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_IN_PROCESS_SHELL_READS": "1",
    "BASH_MAX_OUTPUT_LENGTH": "50000",
    # Each of these would put the user's own commands or variables into the agent's shell.
    "CLAUDE_CODE_SHELL_PREFIX": "",
    "CLAUDE_ENV_FILE": "",
}
_LOGIN_COMMANDS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_MODEL = re.compile(r"claude-[\w.-]+")
_PROBE = "---\nname: probe\ndescription: A probe.\n---\n!`cat probe`\n\n!`ls`\n"


class _Block(BaseModel):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: "str | list[_Block]" = ""
    is_error: bool = False


class _Message(BaseModel):
    id: str = ""
    model: str = ""
    content: str | list[_Block] = ""
    usage: TokenUsage = TokenUsage()


class _ModelUse(BaseModel):
    input: int = Field(0, alias="inputTokens")
    output: int = Field(0, alias="outputTokens")
    read: int = Field(0, alias="cacheReadInputTokens")
    written: int = Field(0, alias="cacheCreationInputTokens")


class _Request(BaseModel):
    tool_name: str = ""
    input: dict[str, Any] = {}


class _Event(BaseModel):
    type: str
    request_id: str = ""
    request: _Request = _Request()
    message: _Message | str = ""
    parent_tool_use_id: str | None = None
    is_error: bool = False
    result: str = ""
    errors: list[str] = []
    stop_reason: str | None = None
    api_error_status: int | None = None
    total_cost_usd: float | None = None
    # Totals for the session so far, with its sub-agents.
    uses: dict[str, _ModelUse] = Field(default={}, alias="modelUsage")


@dataclass
class _Record:
    """What the CLI has printed so far."""

    steps: list[Step] = field(default_factory=list)
    model: str = ""
    last_result: _Event = field(default_factory=lambda: _Event(type=""))
    # Each tool call's place in `steps`, and each message's tokens, by their ids.
    calls: dict[str, int] = field(default_factory=dict)
    messages: dict[str, int] = field(default_factory=dict)

    @property
    def spent(self) -> tuple[int, float | None]:
        """A run that is cut short has no last result, but its messages have their tokens."""
        reported = sum(sum(vars(use).values()) for use in self.last_result.uses.values())
        return max(reported, sum(self.messages.values())), self.last_result.total_cost_usd

    def add(self, event: _Event) -> None:
        message = event.message
        if not isinstance(message, _Message) or isinstance(message.content, str):
            return
        self.messages[message.id] = message.usage.total
        to_user = event.type == "assistant" and not event.parent_tool_use_id
        # The CLI prints its own errors as messages from the model "<synthetic>".
        if to_user and not message.model.startswith("<"):
            self.model = message.model
        for block in message.content:
            if block.type == "tool_use":
                self.calls[block.id] = len(self.steps)
                self.steps.append(Step(kind="tool", text=_call_text(block)))
            elif (place := self.calls.get(block.tool_use_id)) is not None:
                outcome = {"output": _text(block.content), "failed": block.is_error}
                self.steps[place] = self.steps[place].model_copy(update=outcome)
            elif block.type == "text" and to_user:
                self.steps.append(Step(kind="say", text=block.text))


class ClaudeAgent:
    def __init__(self, cli: Claude) -> None:
        self.name = cli.name
        self._cli = cli

    def run(self, assignment: Assignment, sandbox: Sandbox) -> Transcript:
        if not _uses_our_shell(self._cli.executable(), cast("Hashable", sandbox)):
            raise NoSandbox(
                "This version of Claude Code does not run its commands in skillmend's sandbox. "
                "Install the version that docs/models.md names."
            )
        seen = assignment.model if _MODEL.fullmatch(assignment.model) else ""
        return with_seen_model(partial(self._run, assignment, sandbox), seen)

    def _run(self, assignment: Assignment, sandbox: Sandbox, model: str) -> Transcript:
        folder, record = assignment.folder, _Record()
        options = [*self._cli.model_option(model), *_install(assignment)]
        command, env = [self._cli.executable(), *options], self._cli.environment()
        with _session(command, env, _users_login(), folder, sandbox) as (cli, private):
            for turn, text in enumerate([_opening(assignment), *assignment.replies]):
                if turn:
                    record.steps.append(Step(kind="user", text=text))
                _say(cli, _not_a_command(text) if turn else text)
                self._read_turn(cli, record)
                if None in shell.exit_codes(private):
                    raise unfinished(self.name, shell.BROKEN, *record.spent)
        tokens, cost = record.spent
        return Transcript(steps=record.steps, model=record.model, tokens=tokens, cost_usd=cost)

    def _read_turn(self, cli: InteractiveProcess, record: _Record) -> None:
        for line in cli.lines():
            try:
                event = _Event.model_validate_json(line)
            except ValidationError:
                raise unfinished(self.name, "its output is unreadable", *record.spent) from None
            if event.type == "control_request":
                _answer_prompt(cli, event)
            record.add(event)
            if len(record.calls) > MAX_STEPS:
                raise unfinished(self.name, TOO_MANY_STEPS, *record.spent)
            if event.type == "result":
                record.last_result = event
                return self._check(event, record)
        why = TOO_SLOW if cli.timed_out else f"it crashed ({cli.last_words()})"
        raise unfinished(self.name, why, *record.spent)

    def _check(self, result: _Event, record: _Record) -> None:
        tokens, cost = record.spent
        if result.stop_reason == "refusal":
            raise unfinished(self.name, "the model refused it", tokens, cost)
        if result.is_error:
            said = " ".join([result.result, *result.errors])
            cause = self._cli.failure(result.api_error_status, said)
            raise model_failed(cause, started=bool(record.model), tokens=tokens, cost_usd=cost)
        if not record.model:
            # A command that the target runs as it loads can fail, and that is an outcome.
            if "Shell command failed" not in result.result:
                raise unfinished(self.name, "it did not load the text under test")
            record.steps.append(Step(kind="say", text=result.result))


@contextmanager
def _session(
    command: Sequence[str],
    env: Mapping[str, str],
    login: Mapping[str, object],
    folder: TaskFolder,
    sandbox: Sandbox,
) -> Iterator[tuple[InteractiveProcess, Path]]:
    """The running CLI, and a folder that its tools cannot see."""
    permissions = {"deny": [f"Edit(/{folder.plugin}/**)"]}
    settings = {**login, "disableAllHooks": True, "permissions": permissions}
    with files({"settings.json": json.dumps(settings)}) as private:
        bash = str(shell.install(private, folder, sandbox))
        env = without_git(env, private) | _VARIABLES
        env |= {"CLAUDE_CODE_SHELL": bash, "SHELL": bash, "CLAUDE_CODE_TMPDIR": str(private)}
        options = [f"--settings={private / 'settings.json'}"]
        options += [f"--plugin-dir={folder.plugin}", f"--add-dir={folder.plugin}"]
        with converse(
            [*command, *_OPTIONS, *options], cwd=folder.work, env=env, timeout=RUN_SECONDS
        ) as cli:
            yield cli, private


@cache
def _uses_our_shell(executable: str, sandbox: Sandbox) -> bool:
    """A skill's inline commands run before the first request, so this needs no model or login."""
    with temporary_folder() as folder, files({}) as home, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (folder.work / "probe").touch()
        (folder.plugin / "commands").mkdir()
        (folder.plugin / "commands/probe.md").write_text(_PROBE)
        env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(home),
            "ANTHROPIC_API_KEY": "none",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }
        with _session([executable], env, {}, folder, sandbox) as (cli, private):
            _say(cli, f"/{folder.plugin.name}:probe")
            for line in cli.lines():
                if '"api_retry"' in line or '"type":"result"' in line:
                    break
            return shell.exit_codes(private) == [0, 0]


def _users_login() -> dict[str, object]:
    """`--restricted` leaves out the user's settings, where their model and login may be."""
    theirs = users_settings()
    login = {key: theirs[key] for key in ("model", "effortLevel") if key in theirs}
    # Not in the task's folder, where such a command could load the task's files.
    return login | {key: f"cd && {theirs[key]}" for key in _LOGIN_COMMANDS if theirs.get(key)}


def _install(assignment: Assignment) -> list[str]:
    """The options that load the target. All but instructions load as the plugin's."""
    if assignment.kind == "agent" and assignment.invoked:
        return [f"--agent={assignment.folder.plugin.name}:{assignment.name}"]
    if assignment.kind != "instructions":
        return []
    if not (named := assignment.main_file.with_name("CLAUDE.md")).exists():
        own = named.with_name(as_spelt(named.parent, named.name))
        shutil.copyfile(own if own.exists() else assignment.main_file, named)
    return [f"--add-dir={named.parent}"]


def _opening(assignment: Assignment) -> str:
    if assignment.invoked and assignment.kind in ("skill", "command"):
        return f"/{assignment.folder.plugin.name}:{assignment.name} {assignment.request}"
    return _not_a_command(assignment.request)


def _not_a_command(text: str) -> str:
    """The CLI would run a text that starts with a slash as one of its own commands."""
    return f"`{text}`" if text.lstrip().startswith("/") else text


def _say(cli: InteractiveProcess, text: str) -> None:
    cli.send(json.dumps({"type": "user", "message": {"role": "user", "content": text}}) + "\n")


def _answer_prompt(cli: InteractiveProcess, prompt: _Event) -> None:
    """The user approves any shell command, since it runs in the sandbox, and nothing else."""
    answer: dict[str, object] = {"behavior": "deny", "message": "Use the shell for that path."}
    if prompt.request.tool_name == "Bash":
        answer = {"behavior": "allow", "updatedInput": prompt.request.input}
    response = {"subtype": "success", "request_id": prompt.request_id, "response": answer}
    cli.send(json.dumps({"type": "control_response", "response": response}) + "\n")


def _call_text(call: _Block) -> str:
    if call.name == "Bash":
        return str(call.input.get("command", ""))
    return f"{call.name} {json.dumps(call.input, ensure_ascii=False)}"


def _text(content: str | list[_Block]) -> str:
    return content if isinstance(content, str) else "\n".join(block.text for block in content)
