"""The session-end hook. Clients allow it little time, so it queues the log and starts a worker."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from skillmend.hooks import PYTHON
from skillmend_core.system import home
from skillmend_core.system.environment import INSIDE

MAX_INPUT_BYTES = 1_000_000


def main(args: list[str]) -> int:
    """Always 0, since the session is over and the client can do nothing about an error."""
    with suppress(OSError, ValueError, RuntimeError):
        if not os.environ.get(INSIDE) and (log := _log()):
            entry = json.dumps({"version": 1, "log": str(log)})
            home.write_whole(queue_folder() / f"{time.time_ns()}-{os.getpid()}.json", entry)
            _start_worker()
    return 0


def queue_folder() -> Path:
    return home.data_folder("sessions")


def _log() -> Path | None:
    if sys.stdin is None or sys.stdin.isatty():
        return None
    match json.loads(sys.stdin.buffer.read(MAX_INPUT_BYTES)):
        case {"transcript_path": str(path)} if Path(path).expanduser().is_file():
            return Path(path).expanduser().resolve()
    return None


def _start_worker() -> None:
    # The host waits for whoever holds its pipes, and ends the hook's process group.
    subprocess.Popen(
        [*PYTHON, "skillmend.hooks.worker"],
        cwd=queue_folder(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
