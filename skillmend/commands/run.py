"""`skillmend run`: a whole night."""

from pathlib import Path

from reflector.logs.discovery import all_logs, named_logs, parse_since
from skillmend.night import night, open_night, reflect_half, triage_half
from skillmend.options import DryRun, Json, Logs, ModelName, Repo, Since, Yes


def command(
    paths: Logs = None,
    repo: Repo = Path(),
    model: ModelName = None,
    since: Since = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Reflect on every unread log, then turn the open issues into pull requests."""
    start = parse_since(since) if since else None
    logs = named_logs(paths, start) if paths else all_logs(start)
    run = open_night(repo, model, dry_run=dry_run)
    with night(run, as_json=as_json):
        reflect_half(run, logs, start, named=bool(paths), ask=not as_json, yes=yes)
        triage_half(run)
