"""What `skillmend review` and the stop hook share."""

from dataclasses import asdict
from typing import Any

from skillmend.runs.summary import result_of
from skillmend_core.errors import ModelUnavailable
from skillmend_core.models.connect import check_login
from skillmend_core.run import Run
from triage.review.report import Report, Result
from triage.review.scope import Scope

_FROM_THE_RUN = ("model_calls", "tokens", "cost_usd", "errors", "questions", "next")


def can_ask(run: Run, target: Scope) -> bool:
    """CI gives a stranger's pull request no key, and that is no error."""
    model = run.askers[0].model
    if not target.trusted:
        try:
            check_login(model)
        except ModelUnavailable:
            return False
    return model.name != "none"


def described(run: Run, report: Report) -> dict[str, Any]:
    """What `--json` prints, with every leak masked."""
    scanner = run.scanner()

    def masked(value: object) -> Any:
        if isinstance(value, dict):
            return {key: masked(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [masked(inner) for inner in value]
        return scanner.redact(str(value))

    texts = {
        "target": report.target.label,
        "gates": [_gate(result) for result in report.results],
        "skipped": report.skipped,
        "fixed": report.fixed,
        "fix_note": report.fix_note,
    }
    whole = result_of(run, scanner)
    return {
        "verdict": None if run.summary.answers_pending else report.verdict,
        "base": report.target.base,
        "head": report.target.head,
        "files": report.files,
        **masked(texts),
        **{key: whole[key] for key in _FROM_THE_RUN},
    }


def _gate(result: Result) -> dict[str, Any]:
    fields = asdict(result.verdict) | {"objections": result.verdict.shown_objections}
    del fields["repeats"]
    return {"subject": result.subject, **fields}
