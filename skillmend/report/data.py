"""The report as JSON. Its only text from a log is the masked summary of a recurring failure."""

from msgspec import to_builtins

from reflector.logs.events import Use
from reflector.signals.model import Failure, Log, Signal
from reflector.signals.recurring import Recurring
from skillmend.report.fixes import FixResult
from skillmend.report.masking import Masker
from skillmend.report.overview import Overview
from skillmend.report.trouble import JudgedSignal

_Object = dict[str, object]


def as_data(overview: Overview) -> _Object:
    masker = Masker()
    uses = ((log, use) for log in overview.logs for use in log.uses if overview.target_of(use))
    return {
        "logs": len(overview.logs),
        "signals": [_signal(overview, trouble) for trouble in overview.signals],
        "uses": [_use(overview, log, use) for log, use in uses],
        "recurring": [_recurring(overview, each, masker) for each in overview.recurring],
        "skipped_lines": overview.skipped_lines,
        "fixes": [_fix(result) for result in overview.fixes],
    }


def _signal(overview: Overview, trouble: JudgedSignal) -> _Object:
    log, signal, judgment = trouble
    owner = _owner(overview, signal.use)
    return {"kind": trouble.kind, **owner, "confirmed": judgment.trouble, **_place(log, signal)}


def _use(overview: Overview, log: Log, use: Use) -> _Object:
    return {**_owner(overview, use), "plugin": use.plugin, "kind": use.kind, **_place(log, use)}


def _recurring(overview: Overview, recurring: Recurring, masker: Masker) -> _Object:
    call = masker.call(recurring.example)
    return {
        "summary": call.summary,
        **_owner(overview, recurring.use),
        "project": masker.text(recurring.project),
        "signature": recurring.signature,
        "sessions": recurring.sessions,
        "worked": call.worked or None,
        "occurrences": [_place(log, failure) for log, failure in recurring.occurrences],
    }


def _fix(result: FixResult) -> _Object:
    fix, counts = result.fix, result.counts
    return {
        "skill": fix.names[0],
        "issue": fix.issue,
        "result": counts.result,
        **to_builtins(counts),
    }


def _owner(overview: Overview, use: Use | None) -> _Object:
    target = overview.target_of(use)
    return {"skill": use.name if use else None, "target": target.label if target else None}


def _place(log: Log, item: Signal | Use | Failure) -> _Object:
    return {
        "file": str(log.file),
        "session": log.session,
        "line": item.line,
        "time": item.time.isoformat() if item.time else None,
        "id": item.id,
    }
