"""Run a command that nobody watches, in a process of its own, so that even a crash is recorded."""

import json
import os
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from skillmend.hooks import SKILLMEND
from skillmend.runs.failures import keep_failure
from skillmend.runs.records import RunRecord, Starter, last_runs
from skillmend_core.errors import AnswerPending
from skillmend_core.system.environment import INSIDE
from skillmend_core.system.git import Git


@dataclass(frozen=True)
class Ending:
    exit_code: int
    errors: list[str]
    # What `--json` printed, if the command got as far as its summary.
    result: dict[str, Any] | None


def run_unattended(by: Starter, repository: Path, verb: str, *args: str) -> Ending:
    start = datetime.now(UTC)
    ending = _ending(*_run([*SKILLMEND, verb, "--json", f"--repo={repository}", *args], by))
    git = Git.find(repository) or Git(repository)
    own = last_runs(git).get(by)
    if not own or own.time < start or (ending.errors and not own.errors):
        code, errors = ending.exit_code, ending.errors
        RunRecord(repository=git.root, exit_code=code, errors=errors, by=by, verb=verb).save()
    keep_failure(f"The {by}'s run in {repository}", " ".join(ending.errors[:3]))
    return ending


def schedule_lock(git: Git) -> FileLock:
    """Held for as long as `skillmend schedule` serves the repository."""
    return FileLock(git.state_folder / "schedule.lock")


def _run(command: list[str], by: Starter) -> tuple[int, str, str]:
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {INSIDE: by},
        errors="replace",
        start_new_session=True,
    ) as child:
        try:
            out, err = child.communicate()
        finally:
            # SIGTERM, unlike SIGKILL, lets it remove its temporary checkouts.
            child.terminate()
            child.wait()
    return child.returncode, out, err


def _ending(code: int, out: str, err: str) -> Ending:
    try:
        result: dict[str, Any] = json.loads(out)
    except ValueError:
        last_line = err.strip().rpartition("\n")[2]
        return Ending(code, [f"It ended with code {code}. {last_line}".strip()], None)
    if "error" in result:
        return Ending(code, [result["error"]], None)
    errors = [f"{note['what']}: {note['why']}" for note in result["errors"]]
    if code == AnswerPending.exit_code:
        errors = ["Nobody answers `handoff` questions in the background. Choose another model."]
    return Ending(code, errors, result)
