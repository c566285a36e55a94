"""`skillmend reflect`: logs to issues."""

from pathlib import Path

from reflector.logs.discovery import all_logs, named_logs, newest_logs, parse_since
from skillmend.night import night, reflect_half
from skillmend.options import All, DryRun, Json, Logs, ModelName, Repo, Since, Yes
from skillmend.output import progress
from skillmend.wiring import open_run


def command(
    paths: Logs = None,
    repo: Repo = Path(),
    model: ModelName = None,
    since: Since = None,
    everything: All = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Turn the trouble in logs into issues. By default, read this folder's newest log."""
    start = parse_since(since) if since else None
    logs = named_logs(paths or [], start)
    if everything or (start and not paths):
        logs = [*all_logs(start), *logs]
    elif not paths and not (logs := newest_logs(Path())):
        progress("No agent has a log for this folder. Name a log, or pass --all.")
    run = open_run(repo, model, dry_run=dry_run)
    with night(run, as_json=as_json):
        reflect_half(run, logs, start, named=bool(paths), ask=not as_json, yes=yes)
