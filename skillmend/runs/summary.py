"""Report a finished run: on the terminal, in the job summary, in a notice and in its record."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from skillmend.output import print_result
from skillmend.runs.records import INTERRUPTED, RunRecord, starter, this_verb
from skillmend_core.errors import SkillmendError
from skillmend_core.issues.status import WORDS
from skillmend_core.leaks import Scanner
from skillmend_core.publisher import notify
from skillmend_core.run import Run
from skillmend_core.summary import Note
from skillmend_core.templates import render

PRIVATE = "(left out, because the issues are private)"
NEXT_STEP = (
    "Give each question file to a fresh sub-agent of its own, which writes the answer file. "
    "Do not read them yourself. Then run the same command again."
)


def print_summary(run: Run, *, as_json: bool, with_open: bool = False) -> None:
    result = result_of(run, run.scanner())
    if with_open:
        result["still_open"] = _still_open(run)
    for asker in run.askers:
        asker.finish()
    if page := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(page).open("a", encoding="utf-8") as stream:
            stream.write(render("skillmend", "job_summary", words=WORDS, **result))
    print_result(result, lambda: summary_text(result), as_json)


def summary_text(result: dict[str, Any]) -> str:
    return render("skillmend", "summary", words=WORDS, **result).rstrip()


def _still_open(run: Run) -> dict[str, Any] | None:
    """None if the forge cannot be read. It holds no issue's text, since a CI log may be public."""
    # `review` and `eval` start sooner without these.
    from reflector.findings.outbox import Outbox
    from skillmend.status.overview import StatusOverview

    try:
        overview = StatusOverview(run.git)
        findings, pulls = overview.findings(), overview.pull_requests()
    except (SkillmendError, OSError):
        return None
    status = "`skillmend status`" if is_ci() else overview.steps.skillmend("status")
    keys = ("finding", "status", "status_text", "waits_for")
    return {
        "pull_requests": [pull["number"] for pull in pulls],
        "findings": [{key: row[key] for key in keys} for row in findings],
        "outbox": len(Outbox(run.git).files()),
        "next": f"For the next steps, run {status}.",
    }


def notify_and_record(run: Run, exit_code: int | None = None) -> None:
    """Send the notice and keep the run's record, for those who were not watching."""
    summary, asker = run.summary, next(iter(run.askers), None)
    # Each step of a handoff would repeat the errors, but a person is asked for only once.
    notes = ([] if summary.answers_pending else summary.errors) + summary.needs_person
    if notes and not run.dry_run and exit_code != INTERRUPTED:
        with summary.noting("The notice"):
            scanner = run.scanner()
            masked = [Note(scanner.redact(n.what), scanner.redact(n.why)) for n in notes]
            notify(scanner, "skillmend needs a person", render("skillmend", "notice", notes=masked))
    record = RunRecord(
        repository=run.git.root,
        exit_code=exit_code or summary.exit_code,
        errors=[f"{error.what}: {error.why}" for error in summary.errors],
        by=starter(),
        verb=this_verb(),
        dry_run=run.dry_run,
    )
    if asker:
        record.model, record.model_calls = asker.model.name, asker.budget.calls
        record.tokens, record.cost_usd = asker.budget.tokens, asker.budget.cost_usd
    record.save()


def result_of(run: Run, scanner: Scanner) -> dict[str, Any]:
    summary, budget = run.summary, run.askers[0].budget
    # A CI log is published. On the user's own terminal, an error's paths are its remedy.
    in_ci = is_ci()

    def masked(row: dict[str, Any], *keys: str) -> dict[str, Any]:
        return row | {
            key: scanner.redact(row[key], None if in_ci else "credential") for key in keys
        }

    def notes(rows: list[Note]) -> list[dict[str, Any]]:
        return [masked(asdict(row), "what", "why") for row in dict.fromkeys(rows)]

    issues = sorted(summary.issues, key=lambda line: line.number or 0)
    needs_person, advice, withheld = summary.needs_person, summary.advice, summary.withheld
    if in_ci and summary.issues_more_private:
        issues = [replace(line, title=PRIVATE, reason="") for line in issues]
        needs_person = [Note(note.what, PRIVATE) for note in needs_person]
        advice = [Note(note.what, PRIVATE) for note in advice]
        withheld = [(what, PRIVATE) for what, _ in withheld]
    questions = [handoff for asker in run.askers for handoff in asker.waiting()]
    return {
        "issues": [masked(asdict(line), "title", "reason") for line in issues],
        "occurrences": summary.occurrences,
        "pull_requests": [asdict(line) for _, line in sorted(summary.pull_requests.items())],
        "model_calls": budget.calls,
        "tokens": budget.tokens,
        "reused_tokens": budget.reused_tokens,
        "agent_tokens": budget.run_tokens,
        "cost_usd": round(budget.cost_usd, 4),
        "waiting": notes(summary.waiting),
        "needs_person": notes(needs_person),
        "advice": notes(advice),
        "errors": notes(summary.errors),
        "dry_run": run.dry_run,
        "withheld": [{"what": what, "text": text} for what, text in withheld],
        "questions": [
            {"question": str(q.question), "answer": str(q.answer), "topic": q.topic}
            for q in questions
        ],
        "next": NEXT_STEP if questions else None,
    }


def totals_of(run: Run, scanner: Scanner) -> dict[str, Any]:
    """The part of `result_of` that `review` and `eval` print beside their own results."""
    whole = result_of(run, scanner)
    keys = ("model_calls", "tokens", "cost_usd", "errors", "questions", "next")
    return {key: whole[key] for key in keys}


def is_ci() -> bool:
    return bool(os.environ.get("CI") or os.environ.get("GITHUB_ACTIONS"))
