"""Start a sandbox program, and hold what runs in it to the limits."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

from skillmend_core.sandbox import Result

MAX_OUTPUT_BYTES, SHOWN_BYTES, MAX_PROCESSES = 10_000_000, 30_000, 256
# The script comes on standard input, so it has no limit on its length and is in no process list.
# The sizes are in KiB: 256 MiB for a file, and 4 GiB of memory for a process.
SHELL = (
    "/bin/bash",
    "-c",
    "{ ulimit -c 0; ulimit -f 262144; ulimit -d 4194304; ulimit -u 4096; } 2>/dev/null; "
    'eval "set --; $(cat)" </dev/null',
    "bash",
)


def run_limited(
    command: Sequence[str],
    script: str,
    env: Mapping[str, str],
    seconds: float,
    count_processes: Callable[[int], int] = lambda _: 0,
) -> Result:
    with TemporaryFile() as given, TemporaryFile() as out:
        given.write(script.replace("\0", "").encode(errors="replace"))
        given.seek(0)
        child = subprocess.Popen(
            command, cwd="/", env=env, stdin=given, stdout=out, stderr=out, start_new_session=True
        )
        deadline, limit = monotonic() + seconds, ""
        try:
            while not limit and not _has_ended(child):
                reached = {
                    "time": monotonic() > deadline,
                    "output": os.fstat(out.fileno()).st_size > MAX_OUTPUT_BYTES,
                    "processes": count_processes(child.pid) > MAX_PROCESSES,
                }
                limit = next(filter(reached.get, reached), "")
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        note = f"\n[Stopped: it reached the limit on {limit}.]" if limit else ""
        return Result(child.returncode, _both_ends(out) + note, limit)


def _has_ended(child: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(0.03)
    return child.returncode is not None


def _both_ends(file: IO[bytes]) -> str:
    size, half = os.fstat(file.fileno()).st_size, SHOWN_BYTES // 2
    file.seek(0)
    if size <= SHOWN_BYTES:
        return file.read(size).decode(errors="replace")
    head = file.read(half)
    file.seek(size - half)
    return (head + b"\n[...]\n" + file.read(half)).decode(errors="replace")
