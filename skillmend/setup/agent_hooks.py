"""Our hooks in the settings of Claude Code, Codex and Gemini CLI. All else in them is kept."""

import json
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skillmend.hooks import SKILLMEND
from skillmend.setup.files import plain, read, styled_like
from skillmend_core.errors import UsageError
from skillmend_core.system.home import claude_folder, codex_folder, gemini_folder

# One that is never closed is kept, so that the rest is searched only once.
_STRING_OR_COMMENT = re.compile(r'("(?>(?:\\.|[^"\\])*)"?)|//[^\n]*|/\*.*?\*/|(/\*.*)', re.S)


@dataclass(frozen=True)
class Hook:
    name: str
    event: str
    command: str
    timeout: int
    matcher: str | None = None

    def is_in(self, entry: dict[str, Any]) -> bool:
        pattern = rf"\bskillmend['\"]? hook {self.name}\b"
        return re.search(pattern, str(entry.get("command"))) is not None

    @property
    def group(self) -> dict[str, Any]:
        """What is added to the list for its event."""
        entry = {"type": "command", "command": self.command, "timeout": self.timeout}
        return ({"matcher": self.matcher} if self.matcher else {}) | {"hooks": [entry]}


@dataclass(frozen=True)
class Client:
    name: str
    program: str
    folder: Callable[[], Path]
    file_name: str
    session_end: Hook
    # These go in the repository, for the whole team.
    team_hooks: tuple[Hook, ...]

    @property
    def user_file(self) -> Path:
        return self.folder() / self.file_name

    @property
    def project_file(self) -> str:
        return f".{self.program}/{self.file_name}"


# The user's own hook gives this Python's full path, since a desktop app's PATH may lack it.
# A team's hook runs on other machines too, so it relies on PATH.
SESSION_END = Hook("session-end", "SessionEnd", f"{shlex.join(SKILLMEND)} hook session-end", 10)
STOP = Hook("stop", "Stop", "skillmend hook stop", 1800)
PRE_PUSH = Hook("pre-push", "PreToolUse", "skillmend hook pre-push", 1800, "Bash")


CLAUDE = Client(
    "Claude Code", "claude", claude_folder, "settings.json", SESSION_END, (STOP, PRE_PUSH)
)
CODEX = Client(
    "Codex", "codex", codex_folder, "hooks.json", replace(SESSION_END, timeout=3), (STOP,)
)
# Its timeouts are in milliseconds.
GEMINI = Client(
    "Gemini CLI",
    "gemini",
    gemini_folder,
    "settings.json",
    replace(SESSION_END, timeout=10_000),
    (replace(STOP, event="AfterAgent", timeout=1_800_000),),
)
CLIENTS = (CLAUDE, CODEX, GEMINI)
_EVENTS = {hook.event for client in CLIENTS for hook in (client.session_end, *client.team_hooks)}
TRUST_IN_CODEX = "Codex runs a new hook only after you trust it. Start `codex`, and type /hooks."


def agent_clis() -> list[str]:
    return [client.program for client in CLIENTS if shutil.which(client.program)]


def clients_in_use() -> list[Client]:
    """Those that have made their folder on this machine. With none, Claude Code."""
    used = [client for client in CLIENTS if client.folder().is_dir()]
    return used if CLAUDE in used or (used and not shutil.which("claude")) else [CLAUDE, *used]


def team_hooks_in(root: Path) -> set[str]:
    """The names of our hooks that the repository has, for any client."""
    files = ((client, root / client.project_file) for client in CLIENTS)
    return {
        hook.name
        for client, file in files
        for hook in client.team_hooks
        if entries(parse(file, read(file)), hook)
    }


def has_comments(file: Path, text: str | None) -> bool:
    return _without_comments(file, text) != plain(text)


def _without_comments(file: Path, text: str | None) -> str:
    """Only Gemini CLI allows them."""
    is_gemini = file.parent.name == ".gemini"
    return _STRING_OR_COMMENT.sub(r"\1\2", plain(text)) if is_gemini else plain(text)


def parse(file: Path, text: str | None) -> dict[str, Any]:
    try:
        settings = json.loads(_without_comments(file, text).strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON: {error}. Correct it first.") from None
    if not isinstance(settings, dict) or not _are_hooks(settings.get("hooks", {})):
        raise UsageError(f"{file} is not in the form that its client reads. Correct it first.")
    return settings


def _are_hooks(events: object) -> bool:
    def objects(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(item, dict) for item in value)

    return isinstance(events, dict) and all(
        objects(groups) and all(objects(group.get("hooks", [])) for group in groups)
        for groups in (events.get(event, []) for event in _EVENTS)
    )


def entries(settings: dict[str, Any], hook: Hook) -> list[dict[str, Any]]:
    groups = settings.get("hooks", {}).get(hook.event, [])
    return [entry for group in groups for entry in group.get("hooks", []) if hook.is_in(entry)]


def with_hooks(file: Path, text: str | None, wanted: Mapping[Hook, bool]) -> str | None:
    settings = parse(file, text)
    for hook, on in wanted.items():
        (_add if on else _remove)(settings, hook)
    if settings == parse(file, text):
        return text
    indent = re.search(r"^[ \t]+(?=\")", plain(text), re.M)
    try:
        new = json.dumps(
            settings, indent=indent[0] if indent else 2, ensure_ascii=False, allow_nan=False
        )
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{file} is not JSON that can be written back: {error}. Correct it first."
        ) from None
    # JSON can spell half of a surrogate pair, and UTF-8 cannot.
    return styled_like(text, new.encode(errors="backslashreplace").decode() + "\n")


def _add(settings: dict[str, Any], hook: Hook) -> None:
    for entry in (present := entries(settings, hook)):
        # Update the path of an earlier installation, but keep a command that the user wrote.
        if hook.name == SESSION_END.name and re.fullmatch(
            r"('[^']+'|\S+) -P -m skillmend hook session-end", str(entry["command"])
        ):
            entry["command"] = hook.command
    if not present:
        settings.setdefault("hooks", {}).setdefault(hook.event, []).append(hook.group)


def _remove(settings: dict[str, Any], hook: Hook) -> None:
    if not entries(settings, hook):
        return
    groups = settings["hooks"][hook.event]
    for group in [g for g in groups if any(map(hook.is_in, g.get("hooks", [])))]:
        group["hooks"] = [entry for entry in group["hooks"] if not hook.is_in(entry)]
        if not group["hooks"]:
            groups.remove(group)
    if not groups:
        del settings["hooks"][hook.event]
    if not settings["hooks"]:
        del settings["hooks"]
