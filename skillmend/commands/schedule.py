"""`skillmend schedule`: run every night on this machine."""

import os
import sys
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import click
from filelock import Timeout

from schedules.cron import NIGHTLY, Times, crontab_line
from skillmend import options
from skillmend.hooks import SKILLMEND
from skillmend.output import print_result, progress
from skillmend.runs.records import last_runs
from skillmend.runs.summary import summary_text
from skillmend.runs.unattended import run_unattended, schedule_lock
from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.models.connect import open_model
from skillmend_core.settings import load_user_settings
from skillmend_core.system.git import Git

# Cron sets little but HOME. These say where things are, and none is a secret.
PATH_VARIABLES = (
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "GH_CONFIG_DIR", "GITHUB_API_URL"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "OPENCODE_DB"),
    *("CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
)
TIMES_SHOWN = 5


@click.command()
@options.repo
@options.model
@click.option("--cron", default=NIGHTLY, show_default=True, help="When, as in a crontab.")
@click.option("--timezone", help="Such as Asia/Tokyo. By default, local.")
@click.option("--crontab", is_flag=True, help="Print a crontab line, and end.")
@click.option("--once", is_flag=True, help="Run one night now, and end.")
@click.option("--dry-run", is_flag=True, help="Print the next times, and end.")
@options.as_json
def command(
    repo: Path,
    model: str | None,
    cron: str,
    timezone: str | None,
    crontab: bool,
    once: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Stay in the foreground, and do what `skillmend run` does every night."""
    args = [f"--model={model}"] if model else []
    if once and not (crontab or dry_run):
        sys.exit(_night(repo.resolve(), args, as_json))
    git, times = Git.open(repo), Times.parse(cron, timezone)
    if open_model(model or load_user_settings().model).name == "handoff":
        raise UsageError("Nobody answers `handoff` questions at night. Give another --model.")
    if crontab and timezone:
        raise UsageError("Cron keeps the machine's own time. Leave out --timezone.")
    if crontab:
        night = [*SKILLMEND, "schedule", "--once", f"--repo={git.root}", *args]
        line = crontab_line(times, night, _variables(), git.state_folder.with_suffix(".log"))
        _show({"crontab": line}, line, as_json)
    elif dry_run:
        coming = _coming(times, TIMES_SHOWN)
        _show({"next": coming}, "\n".join(coming), as_json)
    else:
        _serve(git, times, args, as_json)


def _serve(git: Git, times: Times, args: list[str], as_json: bool) -> None:
    from schedules.service import serve

    try:
        # `doctor` takes the lock briefly, to see whether it is held.
        held = schedule_lock(git).acquire(timeout=1)
    except Timeout:
        raise UsageError(f"A schedule already runs for {git.root}. Stop that one first.") from None
    with held:
        progress(f"The next night is at {_coming(times, 1)[0]}. A missed one runs now.")
        last = last_runs(git).get("schedule")
        serve(times, lambda: _night(git.root, args, as_json), last.time if last else None)


def _night(repository: Path, args: list[str], as_json: bool) -> int:
    ending = run_unattended("schedule", repository, "run", *args)
    code, errors = ending.exit_code, ending.errors
    for error in errors:
        progress(f"skillmend: {error}")
    head = f"{datetime.now():%F %R} The night {'failed' if code else 'is done'}."
    text = "\n".join([head, *([summary_text(ending.result)] if ending.result else errors)])
    _show({"exit_code": code, "errors": errors, "summary": ending.result}, text, as_json)
    return code if code in (0, UsageError.exit_code) else SkillmendError.exit_code


def _show(result: object, text: str, as_json: bool) -> None:
    print_result(result, lambda: text, as_json)
    sys.stdout.flush()


def _coming(times: Times, number: int) -> list[str]:
    moments = islice(times.after(datetime.now(UTC)), number)
    return [moment.astimezone(times.zone).isoformat(timespec="minutes") for moment in moments]


def _variables() -> dict[str, str]:
    folders = (path for path in os.get_exec_path() if Path(path).is_absolute())
    path = os.pathsep.join(dict.fromkeys(filter(os.path.isdir, folders)))
    return {"PATH": path} | {
        name: os.environ[name] for name in PATH_VARIABLES if os.environ.get(name)
    }
