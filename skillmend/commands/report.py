"""`skillmend report`: which skills fail, and where."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reflector.logs.events import Use
from reflector.logs.places import all_logs, named_logs, parse_since
from reflector.signals.model import Log, Signal
from reflector.signals.read import read_logs
from skillmend.options import Json
from skillmend.output import print_json, progress, say
from skillmend_core.errors import UsageError

Logs = Annotated[
    list[Path] | None,
    Argument(metavar="[LOG]...", help="Log files or folders. By default, your own logs."),
]
Since = Annotated[
    str | None,
    Option("--since", help="Only what happened since an age (12h, 7d, 2w) or a date."),
]
All = Annotated[bool, Option("--all", help="Read all your own logs, beside any that you name.")]


def command(
    paths: Logs = None, since: Since = None, everything: All = False, as_json: Json = False
) -> None:
    """Show which skills fail, and where. Needs no model, network or repository."""
    logs = gather(paths or [], parse_since(since) if since else None, everything)
    for log in logs:
        if log.warning:
            progress(log.warning)
    if as_json:
        print_json(summary(logs))
    else:
        _list(logs)


def gather(paths: list[Path], since: datetime | None, everything: bool) -> list[Log]:
    own = all_logs(since) if everything or not paths else []
    files = list(dict.fromkeys([*own, *named_logs(paths, since)]))
    logs = read_logs(files, _show_progress)
    if paths and logs and not any(log.client for log in logs):
        raise UsageError(logs[0].warning)
    for log in logs if since else ():
        log.uses = [use for use in log.uses if _after(use.time, since)]
        log.signals = [signal for signal in log.signals if _after(signal.time, since)]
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


def _place(log: Log, item: Signal | Use) -> dict[str, object]:
    time = item.time.isoformat() if item.time else None
    return {"file": str(log.file), "line": item.line, "time": time, "id": item.id}


def _after(time: datetime | None, since: datetime | None) -> bool:
    return not time or not since or time >= since


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        text = f"Reading logs: {done} of {total}" if done < total else ""
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def _list(logs: list[Log]) -> None:
    if not logs:
        say("No logs found. Name a log or a folder of logs, or try `skillmend demo`.")
        return
    for log in logs:
        for signal in log.signals:
            skill = signal.use.skill if signal.use else "(no skill)"
            say(f"{log.file}:{signal.line}: {signal.kind}: {skill}")
    say(
        f"Logs: {sum(1 for log in logs if log.client)}. "
        f"Skill uses: {sum(len(log.uses) for log in logs)}. "
        f"Signals: {sum(len(log.signals) for log in logs)}. "
        f"Bad lines skipped: {sum(log.skipped_lines for log in logs)}."
    )
