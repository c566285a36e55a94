"""`skillmend report`: which skills fail, and where."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import to_builtins
from typer import Option

from reflector.fixes.snapshot import load_fixes
from reflector.logs.events import Use
from reflector.logs.discovery import all_logs, named_logs, parse_since
from reflector.signals.model import Log, Signal
from reflector.signals.read import keep_since, read_logs
from skillmend.options import All, Json, Logs, Since
from skillmend.output import print_json, progress, say
from skillmend.report.standings import Outcome, survey
from skillmend_core.errors import UsageError
from skillmend_core.system import home

Page = Annotated[
    Path | None,
    Option("--html", metavar="FILE", help="Also write one page, with charts and excerpts."),
]


def command(
    paths: Logs = None,
    since: Since = None,
    everything: All = False,
    page: Page = None,
    as_json: Json = False,
) -> None:
    """Show which skills fail, and where. Needs no model, network or repository."""
    if page:
        _check_page(page)
    logs = gather(paths or [], parse_since(since) if since else None, everything)
    for log in logs:
        if log.warning:
            progress(log.warning)
    overview = survey(logs, load_fixes())
    if page:
        from skillmend.report.page import as_page

        home.write_whole(page.resolve(), as_page(overview))
    if as_json:
        print_json(summary(logs) | {"fixes": [_fix(outcome) for outcome in overview.outcomes]})
    else:
        from skillmend.report.terminal import as_text

        say(as_text(overview, [] if everything else paths or [], page).rstrip())


def _check_page(page: Path) -> None:
    """In `--html LOG`, a log would be taken for the page and overwritten."""
    if page.is_dir() or (page.exists() and page.suffix.lower() not in (".html", ".htm")):
        raise UsageError(f"{page} exists and is no page. Give --html a name such as report.html.")


def gather(paths: list[Path], since: datetime | None, everything: bool) -> list[Log]:
    own = all_logs(since) if everything or not paths else []
    files = list(dict.fromkeys([*own, *named_logs(paths, since)]))
    logs = read_logs(files, _show_progress)
    if paths and logs and not any(log.client for log in logs):
        raise UsageError(logs[0].warning)
    if since:
        for log in logs:
            keep_since(log, since)
    return logs


def summary(logs: list[Log]) -> dict[str, object]:
    """Places and names only: no text from a log, which could hold a secret."""
    return {
        "logs": sum(1 for log in logs if log.client),
        "signals": [_signal(log, signal) for log in logs for signal in log.signals],
        "uses": [_use(log, use) for log in logs for use in log.uses],
        "skipped_lines": sum(log.skipped_lines for log in logs),
        "warnings": [log.warning for log in logs if log.warning],
    }


def _signal(log: Log, signal: Signal) -> dict[str, object]:
    skill = signal.use.skill if signal.use else None
    return {"kind": signal.kind, "skill": skill, **_place(log, signal)}


def _use(log: Log, use: Use) -> dict[str, object]:
    return {"skill": use.skill, "plugin": use.plugin, **_place(log, use)}


def _fix(outcome: Outcome) -> dict[str, object]:
    fix, counts = outcome.fix, outcome.counts
    return {
        "skill": fix.names[0],
        "issue": fix.issue,
        "result": counts.result,
        **to_builtins(counts),
    }


def _place(log: Log, item: Signal | Use) -> dict[str, object]:
    time = item.time.isoformat() if item.time else None
    return {"file": str(log.file), "line": item.line, "time": time, "id": item.id}


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        text = f"Reading logs: {done} of {total}" if done < total else ""
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
