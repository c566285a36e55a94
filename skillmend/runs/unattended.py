"""Run a verb that nobody watches. In a process of its own, even a crash is put on record."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from filelock import FileLock

from skillmend.hooks import SKILLMEND
from skillmend.runs.failures import keep_failure
from skillmend.runs.records import Starter, record_run
from skillmend_core.errors import AnswerPending
from skillmend_core.system.environment import INSIDE
from skillmend_core.system.git import Git


def run_unattended(by: Starter, repository: Path, verb: str, *args: str) -> tuple[int, list[str]]:
    """The exit code and the errors."""
    code, out, err = _run([*SKILLMEND, verb, "--json", f"--repo={repository}", *args])
    errors = _errors(code, out, err)
    record_run(Git.find(repository) or Git(repository), code, errors, by)
    keep_failure(f"The {by}'s run in {repository}", " ".join(errors[:3]))
    return code, errors


def schedule_lock(git: Git) -> FileLock:
    """Held for as long as `skillmend schedule` serves the repository."""
    return FileLock(git.state_folder / "schedule.lock")


def _run(command: list[str]) -> tuple[int, str, str]:
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {INSIDE: "1"},
        errors="replace",
        start_new_session=True,
    ) as child:
        try:
            out, err = child.communicate()
        finally:
            # Not a kill, so that it removes its worktrees.
            child.terminate()
            child.wait()
    return child.returncode, out, err


def _errors(code: int, out: str, err: str) -> list[str]:
    if code == 0:
        return []
    if code == AnswerPending.exit_code:
        return ["Nobody answers `handoff` questions in the background. Choose another model."]
    try:
        result: dict[str, Any] = json.loads(out)
    except ValueError:
        last_words = err.strip().rpartition("\n")[2]
        return [f"It ended with code {code}. {last_words}".strip()]
    if "error" in result:
        return [result["error"]]
    return [f"{note['what']}: {note['why']}" for note in result["errors"]]
