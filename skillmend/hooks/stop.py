"""The stop hook. Exit code 2 sends the agent back to work, with what is on stderr."""

import json
import os
import sys
from pathlib import Path

from skillmend.output import print_json, progress
from skillmend_core.errors import SkillmendError
from skillmend_core.system.environment import INSIDE

_BLOCK, _USAGE = 2, 1
_KEYS = ("cwd", "session_id", "transcript_path")


def main(args: list[str]) -> int:
    if os.environ.get(INSIDE):
        return 0
    # To this host, the usual 2 for bad usage would block every stop.
    if args not in ([], ["--review"]):
        progress("skillmend: the only option of `hook stop` is --review. Fix the hook's command.")
        return _USAGE
    try:
        event = _event()
        if event.get("stop_hook_active"):
            return 0
        from skillmend.hooks.session_review import objections_at_stop

        folder, session, log = (str(event.get(key) or "") for key in _KEYS)
        if told := objections_at_stop(Path(folder), session, Path(log), with_model=bool(args)):
            progress(told)
            return _BLOCK
    except (SkillmendError, OSError) as error:
        print_json({"systemMessage": f"skillmend could not check this work. {error}"})
    return 0


def _event() -> dict[str, object]:
    try:
        event = json.loads(sys.stdin.buffer.read().strip() or "{}")
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise SkillmendError("The input is no JSON object. Install this as a Stop hook.")
    return event
