"""`skillmend reflect`: logs to issues."""

from collections.abc import Sequence
from pathlib import Path

import click

from reflector.logs.discovery import all_logs, named_logs, newest_logs, parse_since
from skillmend import options
from skillmend.night import night, reflect_half
from skillmend.output import progress
from skillmend.wiring import open_run


@click.command()
@options.logs
@options.repo
@options.model
@options.since
@options.everything
@options.yes
@options.dry_run
@options.as_json
def command(
    paths: Sequence[Path],
    repo: Path,
    model: str | None,
    since: str | None,
    everything: bool,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Turn the trouble in logs into issues. By default, read this folder's newest log."""
    start = parse_since(since) if since else None
    logs = named_logs(paths, start)
    if everything or (start and not paths):
        logs = [*all_logs(start), *logs]
    elif not paths and not (logs := newest_logs(Path())):
        progress("No agent has a log for this folder. Name a log, or pass --all.")
    run = open_run(repo, model, dry_run=dry_run)
    with night(run, as_json=as_json):
        reflect_half(run, logs, start, named=bool(paths), ask=not as_json, yes=yes)
