"""Entry points for hooks. A host waits for them, so they start without typer or pydantic."""

from importlib import import_module

# Each is `main(args) -> int` in hooks/NAME.py, and its exit codes are its host's.
HOOKS = {
    "session-end": "Reflect on the session's log, in the background.",
    "stop": "Check what changed before the agent stops.",
    "pre-push": "Refuse a push that has not passed the checks and the review.",
}


def run_hook(name: str, args: list[str]) -> int:
    return int(import_module(f"{__name__}.{name.replace('-', '_')}").main(args))
