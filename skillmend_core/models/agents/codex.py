"""Codex as the agent under test. Its tools run in its own sandbox, which is probed like ours."""

import json
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from skillmend_core.models.agents import shell
from skillmend_core.models.agents.codex_log import read_log
from skillmend_core.models.agents.common import (
    TOO_MANY_STEPS,
    TOO_SLOW,
    model_failed,
    request_with_target,
    unfinished,
    with_seen_model,
)
from skillmend_core.models.cli import files, without_git
from skillmend_core.models.codex import Codex, CodexEvent
from skillmend_core.models.codex_settings import (
    FOR_TASKS,
    PLAIN_TOOLS,
    as_options,
    link_users_login,
    users_choice,
)
from skillmend_core.sandbox import COMMAND_SECONDS, CommandResult, NoSandbox, Sandbox, TaskFolder
from skillmend_core.sandbox.agent import MAX_STEPS, RUN_SECONDS, Assignment, Transcript
from skillmend_core.sandbox.probe import probe
from skillmend_core.sandbox.process import LIMITED, SHELL, run_limited, watching
from skillmend_core.system.environment import converse

_OPTIONS = ("exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules")
# Codex itself reads these outside its sandbox, and they may be links to the user's files.
_EACH = "for n in .agents .codex ~/.agents ~/.codex; do {}; done"
_HIDE = _EACH.format('[ ! -e "$n" -a ! -L "$n" ] || mv "$n" "$n.hidden" || exit')
_SHOW = _EACH.format('[ -e "$n" ] || mv "$n.hidden" "$n"')
# All that programs need of /etc.
_ETC_SHOWN = ("alternatives", "ld.so.cache", "bash.bashrc", "bashrc", "zsh")
_SANDBOX_ERROR = re.compile(r"^(bwrap: |sandbox-exec: |error building bubblewrap)", re.M)


class CodexAgent:
    def __init__(self, cli: Codex) -> None:
        self.name = cli.name
        self._cli = cli

    def run(self, assignment: Assignment, sandbox: Sandbox) -> Transcript:
        if fault := probe(_CodexSandbox(self._cli.executable())):
            raise NoSandbox(f"Codex's own sandbox {fault}. Update Codex, or use another model.")
        # Codex looks for this program on the task's PATH, and runs it outside the sandbox.
        if (assignment.folder.bin / "bwrap").exists():
            raise unfinished(self.name, "the task has a stand-in for bwrap")
        offered = any(model.get("slug") == assignment.model for model in self._cli.catalog)
        seen = assignment.model if offered else ""
        return with_seen_model(partial(self._run, assignment, sandbox), seen)

    def _run(self, assignment: Assignment, sandbox: Sandbox, model: str) -> Transcript:
        folder, executable = assignment.folder, self._cli.executable()
        settings, variables = users_choice()
        catalog = json.dumps({"models": [each | PLAIN_TOOLS for each in self._cli.catalog]})
        # A home of its own, so that the user's skills and instructions are not loaded.
        with files({".codex/models.json": catalog}) as home:
            link_users_login(settings, home / ".codex")
            opening = _install(assignment, home)
            settings |= FOR_TASKS | _confinement(executable, folder)
            settings["model_catalog_json"] = str(home / ".codex/models.json")
            env = without_git(self._cli.environment(), home) | variables
            env |= {"HOME": str(home), "CODEX_HOME": str(home / ".codex")}
            command = [
                *LIMITED,
                executable,
                *_OPTIONS,
                f"--cd={folder.work}",
                *as_options(settings),
            ]
            command += self._cli.model_option(model)
            for turn, text in enumerate([opening, *assignment.replies]):
                hidden = shell.run_command(_HIDE, folder, sandbox)
                if not hidden or hidden.code:
                    raise unfinished(self.name, shell.BROKEN, read_log(home).tokens)
                self._turn(
                    [*command, *(["resume", "--last"] if turn else []), "-"],
                    env,
                    home,
                    folder,
                    text,
                )
                sandbox.run(_SHOW, folder)
            transcript = read_log(home)
        if any(step.failed and _SANDBOX_ERROR.search(step.output) for step in transcript.steps):
            raise unfinished(self.name, shell.BROKEN, transcript.tokens)
        if not transcript.steps or transcript.steps[-1].kind != "say":
            raise unfinished(self.name, "it gave no final message", transcript.tokens)
        return transcript

    def _turn(
        self, command: list[str], env: Mapping[str, str], home: Path, folder: TaskFolder, text: str
    ) -> None:
        last = CodexEvent(type="")
        with (
            converse(command, cwd=home, env=env, timeout=RUN_SECONDS) as cli,
            watching(cli.pid, folder, cli.time_out) as reached,
        ):
            cli.send(text, last=True)
            for line in cli.lines():
                last = CodexEvent.read(line)
                if last.type == "item.completed" and _tool_calls(read_log(home)) > MAX_STEPS:
                    break
            words = cli.last_words()
        log = read_log(home)
        if reached:
            raise unfinished(self.name, f"it reached the limit on {reached[0]}", log.tokens)
        if _tool_calls(log) > MAX_STEPS:
            raise unfinished(self.name, TOO_MANY_STEPS, log.tokens)
        if last.type == "turn.failed":
            cause = self._cli.explain(last.error.message)
            raise model_failed(cause, started=bool(log.steps), tokens=log.tokens)
        if last.type != "turn.completed":
            why = TOO_SLOW if cli.timed_out else f"it crashed ({words})"
            raise unfinished(self.name, why, log.tokens)


@dataclass(frozen=True)
class _CodexSandbox:
    """The sandbox that the agent's tools get, for the probe."""

    executable: str
    name = "Codex"

    def run(
        self,
        script: str,
        folder: TaskFolder,
        *,
        seconds: float = COMMAND_SECONDS,
        variables: Mapping[str, str] | None = None,
    ) -> CommandResult:
        options = as_options(_confinement(self.executable, folder))
        command = [self.executable, "sandbox", *options, "-P", "task", "-C", str(folder.work)]
        with files({}) as home:
            env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home)}
            return run_limited(
                [*command, "--", *SHELL], script, folder, env | {**(variables or {})}, seconds
            )


def _confinement(executable: str, folder: TaskFolder) -> dict[str, Any]:
    program = Path(executable).resolve()
    # Codex starts itself again inside the sandbox. From npm, its binary is in a sibling package.
    installed = next((each for each in program.parents if each.name == "@openai"), program)
    access = dict.fromkeys(map(str, [":minimal", installed, folder.bin, folder.plugin]), "read")
    if sys.platform == "linux":
        # `:minimal` shows the machine's keys in /etc, and a container's project in /usr/src.
        private = [each for each in Path("/etc").iterdir() if each.name not in _ETC_SHOWN]
        private += map(Path, ("/usr/src", "/usr/local/src", "/usr/local/etc"))
        access |= {str(each): "deny" for each in private if each.exists() and not each.is_symlink()}
    access |= dict.fromkeys(map(str, [folder.home, folder.tmp]), "write")
    variables = folder.environment | {"TMPDIR": str(folder.tmp)}
    return {
        "default_permissions": "task",
        "permissions.task.filesystem": access,
        "shell_environment_policy": {"inherit": "none", "set": variables},
        # A login shell would reset PATH, and lose the stand-ins.
        "allow_login_shell": False,
    }


def _install(assignment: Assignment, home: Path) -> str:
    """Put the target where Codex finds a user's own. Returns the user's first message."""
    if assignment.kind == "instructions":
        (home / ".codex/AGENTS.md").write_bytes(assignment.main_file.read_bytes())
        return assignment.request
    if assignment.kind != "skill":
        return request_with_target(assignment)
    (home / ".agents").mkdir()
    (home / ".agents/skills").symlink_to(assignment.folder.plugin / "skills")
    return f"${assignment.name} {assignment.request}" if assignment.invoked else assignment.request


def _tool_calls(transcript: Transcript) -> int:
    return sum(step.kind == "tool" for step in transcript.steps)
