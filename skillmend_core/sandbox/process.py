"""Start a sandbox program, and hold what runs in it to the limits."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event, Thread
from time import monotonic
from typing import IO

from skillmend_core.sandbox import CommandResult, TaskFolder

MAX_OUTPUT_BYTES, SHOWN_BYTES, MAX_PROCESSES = 10_000_000, 30_000, 256
MAX_DISK_BYTES = 2**30
_BLOCK, _LOOK_SECONDS = 4096, 0.2
# The sizes are in KiB: 256 MiB for a file, and 4 GiB of memory for a process.
_LIMITS = "{ ulimit -c 0; ulimit -f 262144; ulimit -d 4194304; ulimit -u 4096; } 2>/dev/null"
# The script comes on standard input, so it has no limit on its length and is in no process list.
SHELL = ("/bin/bash", "-c", f'{_LIMITS}; eval "set --; $(cat)" </dev/null', "bash")
# Put before a program that runs commands in a sandbox of its own. They inherit the limits.
LIMITED = ("/bin/bash", "-c", f'{_LIMITS}; exec "$@"', "bash")


def run_limited(
    command: Sequence[str],
    script: str,
    folder: TaskFolder,
    env: Mapping[str, str],
    seconds: float,
) -> CommandResult:
    if _is_full(folder):
        return CommandResult(1, "[Not run: the task has reached the limit on disk.]", "disk")
    with TemporaryFile() as given, TemporaryFile() as out:
        given.write(script.replace("\0", "").encode(errors="replace"))
        given.seek(0)
        child = subprocess.Popen(
            command, cwd="/", env=env, stdin=given, stdout=out, stderr=out, start_new_session=True
        )
        deadline, limit = monotonic() + seconds, ""
        try:
            with watching(child.pid, folder) as reached:
                while not limit and not _has_ended(child):
                    late = monotonic() > deadline
                    flooded = os.fstat(out.fileno()).st_size > MAX_OUTPUT_BYTES
                    limit = "time" if late else "output" if flooded else "".join(reached)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        # Many quick commands could otherwise fill the disk between two looks.
        limit = limit or ("disk" if _is_full(folder) else "")
        note = f"\n[Stopped: it reached the limit on {limit}.]" if limit else ""
        return CommandResult(child.returncode or int(bool(limit)), _both_ends(out) + note, limit)


@contextmanager
def watching(
    pid: int, folder: TaskFolder, stop: Callable[[], None] = lambda: None
) -> Iterator[list[str]]:
    """Gives a list that names the limit on processes or disk, once one is reached."""
    reached: list[str] = []
    done = Event()

    def watch() -> None:
        for look in count(1):
            if done.wait(_LOOK_SECONDS / 5):
                return
            crowded = _has_too_many_processes(pid)
            if crowded or (look % 5 == 0 and _is_full(folder)):
                reached.append("processes" if crowded else "disk")
                stop()
                return

    (thread := Thread(target=watch, daemon=True)).start()
    try:
        yield reached
    finally:
        done.set()
        thread.join()


def _has_too_many_processes(pid: int) -> bool:
    """On Linux, where a sandbox's first process adopts orphans. `ulimit -u` does not bind root."""
    found = [str(pid)]
    for parent in found:
        with suppress(OSError):
            for thread in Path("/proc", parent, "task").iterdir():
                found += (thread / "children").read_text().split()
        if len(found) > MAX_PROCESSES:
            return True
    return False


def _is_full(folder: TaskFolder) -> bool:
    """An empty file counts as a block, so the number of files has a bound too."""
    used, waiting = 0, [str(folder.home), str(folder.tmp)]
    while waiting and used <= MAX_DISK_BYTES:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    used += max(entry.stat(follow_symlinks=False).st_blocks * 512, _BLOCK)
                    waiting += [entry.path] * entry.is_dir(follow_symlinks=False)
    return used > MAX_DISK_BYTES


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
