"""Time whole processes side by side, and print their ratios."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from platformdirs import user_cache_path

SKILLMEND = Path(sys.executable).with_name("skillmend")


@dataclass(frozen=True)
class Command:
    name: str
    args: Sequence[str | Path]
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    # Any other code stops the benchmark: a crash must not pass for speed.
    exit_codes: Sequence[int] = (0, 1)


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def install_peer(requirement: str, program: str) -> Path:
    """A program of a pinned PyPI package, such as `name==1.0`, in an environment of its own."""
    venv = user_cache_path("skillmend-benchmarks") / requirement.replace("==", "-")
    path = venv / "bin" / program
    if not path.exists():
        subprocess.run(["uv", "venv", "-q", "--allow-existing", venv], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--python", venv, requirement], check=True)
    return path


def time_once(command: Command, home: Path) -> Timing:
    env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **command.env}
    with TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            command.args,
            cwd=command.cwd or home,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read().decode(errors="replace")
    if process.returncode not in command.exit_codes or "Traceback (most recent" in said:
        sys.exit(f"{command.name} failed with exit code {process.returncode}:\n{said[-2000:]}")
    # macOS counts bytes, and Linux kilobytes.
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Timing(wall, usage.ru_utime + usage.ru_stime, megabytes)


def measure(commands: Sequence[Command], repeats: int = 5, cold: bool = False) -> dict[str, Timing]:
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
    title: str, commands: Sequence[Command], repeats: int = 5, cold: bool = False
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


def run(main: Callable[[Path], None]) -> None:
    """A benchmark's entry point: call its `main` with the corpus named on the command line."""
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path, help="holds everyday/, formats/ and skills/")
    corpus = parser.parse_args().corpus.resolve()
    if not corpus.is_dir():
        parser.error(f"{corpus} is not a folder")
    main(corpus)
