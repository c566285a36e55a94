"""PreToolUse for the plugin's two sub-agents. Each is held to the first page that it opens.

The answerer may read a question and write its answer. The worker may read a task and take steps.
"""

import json
import re
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from skillmend_core.system import home

ANSWERER, WORKER = "skillmend:answerer", "skillmend:worker"
REFUSALS = {
    ANSWERER: "You may only read the one question file that you were given, and write its answer "
    "file.",
    WORKER: "You may only read the one file that you were given, and then run its two commands, "
    "in exactly the form that it shows.",
}
# Claude Code replaces only a file that the agent has read, such as a refused answer.
_FILES = {
    (ANSWERER, "Read"): r"[0-9a-f]+\.(md|json)",
    (ANSWERER, "Write"): r"[0-9a-f]+\.json",
    (WORKER, "Read"): r"task-[0-9a-f]+\.md",
}


def main(args: list[str]) -> int:
    kind = ANSWERER
    try:
        event = json.loads(sys.stdin.buffer.read())
        if event.get("agent_type") not in REFUSALS:
            return 0
        kind, tool, given = event["agent_type"], event["tool_name"], event["tool_input"]
        claim = home.cache_folder("answerers") / sha256(event["agent_id"].encode()).hexdigest()[:16]
        if (kind, tool) == (WORKER, "Bash"):
            allowed = _is_its_step(claim, given["command"])
        else:
            allowed = _is_its_file(claim, _FILES[kind, tool], Path(given["file_path"]).resolve())
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError):
        allowed = False
    if not allowed:
        print(REFUSALS[kind], file=sys.stderr)
        return 2
    decision = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
    print(json.dumps({"hookSpecificOutput": decision}))
    return 0


def _is_its_step(claim: Path, command: str) -> bool:
    from skillmend_core.sandbox.handoff import is_step

    return is_step(home.cache_folder("handoff") / f"{claim.readlink().name}.md", command)


def _is_its_file(claim: Path, pattern: str, file: Path) -> bool:
    """An agent that saw two pages would no longer give an independent answer."""
    in_folder = file.parent == home.cache_folder("handoff").resolve()
    if not (in_folder and re.fullmatch(pattern, file.name) and file.with_suffix(".md").is_file()):
        return False
    # A link is made whole or not at all, even when the agent calls two tools at once.
    with suppress(FileExistsError):
        claim.symlink_to(file.stem)
    return claim.readlink().name == file.stem
