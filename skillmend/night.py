"""Start and end a run, and call its two halves: reflect and triage."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import click

from reflector.findings.filing import Confirm
from reflector.findings.outbox import OutboxDraft
from reflector.logs.formats import peek
from reflector.logs.reference import LogRef
from reflector.reflect import Period, reflect
from reflector.signals.read import read_logs
from skillmend.confirm import ask_at_terminal
from skillmend.output import progress
from skillmend.runs.records import INTERRUPTED, handoff_rounds, starter
from skillmend.runs.summary import notify_and_record, print_summary
from skillmend.wiring import open_run
from skillmend_core.errors import UsageError
from skillmend_core.project import newest_tip, open_project, run_lock
from skillmend_core.run import Run
from skillmend_core.settings import Settings, UserSettings, load_user_settings, settings_at
from skillmend_core.summary import Note, Summary
from skillmend_core.system.git import Git
from triage.night import triage
from triage.shards import Shard


def open_night(repo: Path, model: str | None, *, dry_run: bool, share: float = 1) -> Run:
    """A run that cannot start is recorded too, and its notice is sent."""
    git = Git.open(repo)
    try:
        return open_run(git.root, model, dry_run=dry_run, share=share)
    except UsageError as error:
        user = UserSettings()
        with suppress(UsageError):
            user = load_user_settings()
        summary = Summary(errors=[Note("The run", str(error))])
        notify_and_record(Run(git, Settings(), user, [], summary, dry_run), error.exit_code)
        raise


@contextmanager
def night(run: Run, *, as_json: bool) -> Iterator[None]:
    """One run at a time. Whatever goes wrong in it, it ends with its summary and exit code."""
    try:
        _refuse_local_forge_on_runner(run)
        with run_lock(run.git, progress), run.summary.noting("The run", unless=UsageError):
            yield
    except UsageError as error:
        run.summary.errors.append(Note("The run", str(error)))
        notify_and_record(run, error.exit_code)
        raise
    except (KeyboardInterrupt, SystemExit, click.Abort):
        notify_and_record(run, INTERRUPTED)
        raise
    notify_and_record(run)
    # Nobody reads the hook's summary, or that of a handoff's middle steps.
    is_read = starter() != "hook" and not run.summary.answers_pending
    print_summary(run, as_json=as_json, with_open=is_read)
    sys.exit(run.summary.exit_code)


def _refuse_local_forge_on_runner(run: Run) -> None:
    on_runner = os.environ.get("GITHUB_ACTIONS") == "true"
    if on_runner and run.settings.forge == "local" and not run.dry_run:
        raise UsageError(
            "The local forge keeps issues in the clone, which this runner deletes. "
            'Commit forge = "github" in skillmend.toml on the default branch.'
        )


def reflect_half(
    run: Run,
    logs: Sequence[LogRef | Path],
    since: datetime | None = None,
    *,
    named: bool,
    ask: bool,
    yes: bool,
) -> None:
    confirm: Confirm | None = None
    if yes:
        confirm = _as_it_is
    elif ask and not run.dry_run and sys.stdin.isatty() and sys.stderr.isatty():
        confirm = ask_at_terminal
    if named and logs and not any(map(peek, logs)):
        raise UsageError(read_logs(logs[:1])[0].warning)
    tip = newest_tip(run.git)
    run.adopt(settings_at(run.git, tip) or run.settings)
    is_handoff = run.askers[0].model.name == "handoff"
    rounds = handoff_rounds(run.git, dry_run=run.dry_run) if is_handoff else []
    reflect(run, tip, [LogRef.of(log) for log in logs], Period(since, rounds), confirm)


def _as_it_is(draft: OutboxDraft) -> OutboxDraft:
    return draft


def triage_half(run: Run, shard: Shard | None = None) -> None:
    with open_project(run) as project:
        triage(project, shard or Shard())
