"""Reflect on the queued logs. A log leaves the queue once every repository has read it."""

import json
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from skillmend.hooks.session_end import queue_folder
from skillmend.runs.failures import keep_failure
from skillmend_core.errors import SkillmendError

# Their paths must fit on one command line.
LOGS_AT_ONCE = 200


def main() -> None:
    """One worker runs and one waits. Any other exits, since the waiting one will see its log."""
    folder = queue_folder()
    waiting, working = FileLock(folder / "waiting.lock"), FileLock(folder / "working.lock")
    try:
        waiting.acquire(blocking=False)
    except Timeout:
        return
    with working:
        waiting.release()
        failure = "It crashed. Run `skillmend reflect --all` to see why."
        try:
            entries = sorted(folder.glob("*.json"))
            for start in range(0, len(entries), LOGS_AT_ONCE):
                _reflect(entries[start : start + LOGS_AT_ONCE])
            failure = ""
        except (SkillmendError, OSError) as error:
            failure = str(error)
        finally:
            keep_failure("The session-end hook", failure)


def _reflect(entries: list[Path]) -> None:
    from skillmend.runs.unattended import run_unattended
    from skillmend_core.settings import load_user_settings

    user = load_user_settings()
    logs = {entry: log for entry in entries if (log := _queued_log(entry))}
    for entry in set(entries) - set(logs):
        entry.unlink()
    if not logs:
        return
    # The session that could have answered has ended.
    model = "none" if user.model.lower() == "handoff" else user.model
    args = ("reflect", f"--model={model}", *map(str, logs.values()))
    # Only the user's own list counts: a project cannot ask for the logs of those who open it.
    codes = [
        run_unattended("hook", path.expanduser(), *args).exit_code for path in user.repositories
    ]
    for entry in () if any(codes) else logs:
        entry.unlink()


def _queued_log(entry: Path) -> Path | None:
    """None if the file is gone or is no log. Only its first lines are read here."""
    from reflector.logs.formats import peek

    with suppress(ValueError):
        match json.loads(entry.read_bytes()):
            case {"version": 1, "log": str(name)} if Path(name).is_file() and peek(Path(name)):
                return Path(name)
    return None


if __name__ == "__main__":
    main()
