"""`skillmend run`: a whole night."""

from collections.abc import Sequence
from pathlib import Path

import click

from reflector.logs.discovery import all_logs, named_logs, parse_since
from skillmend import options
from skillmend.night import night, open_night, reflect_half, triage_half


@click.command()
@options.logs
@options.repo
@options.model
@options.since
@options.yes
@options.dry_run
@options.as_json
def command(
    paths: Sequence[Path],
    repo: Path,
    model: str | None,
    since: str | None,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Reflect on every unread log, then turn the open issues into pull requests."""
    start = parse_since(since) if since else None
    logs = named_logs(paths, start) if paths else all_logs(start)
    run = open_night(repo, model, dry_run=dry_run)
    with night(run, as_json=as_json):
        reflect_half(run, logs, start, named=bool(paths), ask=not as_json, yes=yes)
        triage_half(run)
