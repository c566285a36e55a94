"""PreToolUse for the plugin's sub-agent: it may read one question and write that one's answer."""

import json
import re
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from skillmend_core.system import home

AGENT = "skillmend:answerer"
REFUSAL = "You may only read the one question file that you were given, and write its answer file."


def main(args: list[str]) -> int:
    try:
        event = json.loads(sys.stdin.buffer.read())
        if event.get("agent_type") != AGENT:
            return 0
        file = Path(event["tool_input"]["file_path"])
        allowed = _is_its_own(event["agent_id"], event["tool_name"], file)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError):
        allowed = False
    if not allowed:
        print(REFUSAL, file=sys.stderr)
        return 2
    decision = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
    print(json.dumps({"hookSpecificOutput": decision}))
    return 0


def _is_its_own(agent: str, tool: str, path: Path) -> bool:
    file = path.resolve()
    # Claude Code replaces only a file that the agent has read, such as a refused answer.
    endings = {"Read": "md|json", "Write": "json"}[tool]
    return (
        file.parent == home.cache_folder("handoff").resolve()
        and re.fullmatch(rf"[0-9a-f]+\.({endings})", file.name) is not None
        and file.with_suffix(".md").is_file()
        and _first_question(agent, file.stem) == file.stem
    )


def _first_question(agent: str, question: str) -> str:
    """An agent that saw two questions would no longer give an independent answer."""
    claim = home.cache_folder("answerers") / sha256(agent.encode()).hexdigest()[:16]
    # A link is made whole or not at all, even when the agent calls two tools at once.
    with suppress(FileExistsError):
        claim.symlink_to(question)
    return claim.readlink().name
