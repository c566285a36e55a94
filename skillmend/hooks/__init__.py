"""Entry points for hooks. A host waits for them, so they start without click or pydantic."""

import sys
from importlib import import_module

# Without -P, a folder named `triage` or `skillmend` in the user's project would be imported.
PYTHON = (sys.executable, "-P", "-m")
SKILLMEND = (*PYTHON, "skillmend")

# Each is `main(args) -> int` in hooks/NAME.py, and its exit codes are its host's.
HOOKS = {
    "session-end": "Reflect on the session's log, in the background.",
    "stop": "Check what changed before the agent stops.",
    "pre-push": "Refuse a push that has not passed the checks and the review.",
    "answerer": "Limit the plugin's sub-agent to one question and its answer.",
}


def run_hook(name: str, args: list[str]) -> int:
    return int(import_module(f"{__name__}.{name.replace('-', '_')}").main(args))
