"""Time whole processes side by side, and print their ratios."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from platformdirs import user_cache_path

SKILLMEND = Path(sys.executable).with_name("skillmend")
CACHE = user_cache_path("skillmend-benchmarks")

# A child's peak memory starts at its parent's, so a small process starts the command.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Command:
    name: str
    args: Sequence[str | Path]
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    # Any other code stops the benchmark: a crash must not pass for speed.
    exit_codes: Sequence[int] = (0, 1)
    stdin: str = ""
    # On Linux only.
    one_core: bool = False


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def install_peer(requirement: str, program: str) -> Path:
    """A program of a pinned PyPI package, such as `name==1.0`, in an environment of its own."""
    venv = CACHE / requirement.replace("==", "-")
    path = venv / "bin" / program
    if not path.exists():
        subprocess.run(["uv", "venv", "-q", "--allow-existing", venv], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--python", venv, requirement], check=True)
    return path


def _use_one_core() -> None:
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def time_once(command: Command, home: Path) -> Timing:
    env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **command.env}
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _STOPWATCH, *command.args],
        cwd=command.cwd or home,
        env=env,
        input=command.stdin,
        capture_output=True,
        errors="replace",
        preexec_fn=_use_one_core if command.one_core else None,
    )
    if done.returncode not in command.exit_codes or "Traceback (most recent" in done.stderr:
        sys.exit(f"{command.name} failed with exit code {done.returncode}:\n{done.stderr[-2000:]}")
    wall, cpu, peak = map(float, done.stdout.split())
    # macOS counts bytes, and Linux kilobytes.
    return Timing(wall, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def measure(commands: Sequence[Command], repeats: int = 3, cold: bool = False) -> dict[str, Timing]:
    """Medians by name. Turns alternate, so that a busy moment falls on every command.

    Each command has its own scratch HOME: warmed by one untimed run, or with `cold`, new each time.
    """
    runs: dict[str, list[Timing]] = {command.name: [] for command in commands}
    with TemporaryDirectory() as scratch:
        for turn in range(repeats if cold else repeats + 1):
            for number, command in enumerate(commands):
                home = Path(scratch, f"{number}-{turn if cold else 0}")
                home.mkdir(exist_ok=True)
                runs[command.name].append(time_once(command, home))
    return {
        name: Timing(*map(median, zip(*timings[-repeats:], strict=True)))
        for name, timings in runs.items()
    }


def compare(
    title: str, commands: Sequence[Command], repeats: int = 3, cold: bool = False
) -> dict[str, Timing]:
    """Measure, and print a Markdown table. A ratio is the first command's time over the row's."""
    timings = measure(commands, repeats, cold)
    ours = timings[commands[0].name]
    print(f"\n{title} (median of {repeats})\n")
    print("| Command | Wall s | CPU s | Peak MB | Wall ratio | CPU ratio |")
    print("|---|---:|---:|---:|---:|---:|")
    for name, (wall, cpu, megabytes) in timings.items():
        ratios = f"{ours.wall / wall:.2f} | {ours.cpu / cpu:.2f}"
        print(f"| {name} | {wall:.2f} | {cpu:.2f} | {megabytes:.0f} | {ratios} |", flush=True)
    return timings


def everyday_logs(corpus: Path) -> Path:
    """The corpus may have been unpacked with or without a folder for each archive."""
    return next(corpus.glob("everyday/**/logs"))


def run(main: Callable[[Path], None]) -> None:
    """A benchmark's entry point: call its `main` with the corpus named on the command line."""
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path, help="holds everyday/, formats/ and skills/")
    corpus = parser.parse_args().corpus.resolve()
    if not corpus.is_dir():
        parser.error(f"{corpus} is not a folder")
    main(corpus)
