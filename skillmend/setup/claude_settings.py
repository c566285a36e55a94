"""Our hooks in Claude Code's settings.json. Everything else in it is left alone."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillmend.hooks import SKILLMEND
from skillmend.setup.files import plain, styled_like
from skillmend_core.errors import UsageError
from skillmend_core.system.home import claude_folder

PROJECT_FILE = ".claude/settings.json"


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


# The user's own hook names this Python, since an app's PATH may lack it. A team's cannot.
SESSION_END = Hook("session-end", "SessionEnd", f"{shlex.join(SKILLMEND)} hook session-end", 10)
STOP = Hook("stop", "Stop", "skillmend hook stop", 1800)
PRE_PUSH = Hook("pre-push", "PreToolUse", "skillmend hook pre-push", 1800, "Bash")


def user_file() -> Path:
    return claude_folder() / "settings.json"


def parse(file: Path, text: str | None) -> dict[str, Any]:
    try:
        settings = json.loads(plain(text).strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid JSON: {error}. Mend it first.") from None
    if not isinstance(settings, dict) or not _are_hooks(settings.get("hooks", {})):
        raise UsageError(f"{file} is not in the form of Claude Code's settings. Mend it first.")
    return settings


def _are_hooks(events: object) -> bool:
    def objects(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(item, dict) for item in value)

    return isinstance(events, dict) and all(
        objects(groups) and all(objects(group.get("hooks", [])) for group in groups)
        for groups in (events.get(hook.event, []) for hook in (SESSION_END, STOP, PRE_PUSH))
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
    new = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, and UTF-8 cannot.
    return styled_like(text, new.encode(errors="backslashreplace").decode() + "\n")


def _add(settings: dict[str, Any], hook: Hook) -> None:
    for entry in (present := entries(settings, hook)):
        # An earlier installation's is brought up to date. A command of the user's own making stays.
        if hook is SESSION_END and re.fullmatch(
            r"('[^']+'|\S+) -P -m skillmend hook session-end", entry["command"]
        ):
            entry["command"] = hook.command
    if not present:
        entry = {"type": "command", "command": hook.command, "timeout": hook.timeout}
        group = ({"matcher": hook.matcher} if hook.matcher else {}) | {"hooks": [entry]}
        settings.setdefault("hooks", {}).setdefault(hook.event, []).append(group)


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
