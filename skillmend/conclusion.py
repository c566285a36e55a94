"""Tell of a finished run: on the terminal, in the job summary, in a notice and in its record."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from skillmend.output import print_json, say
from skillmend.runs import record_run
from skillmend.wiring import Run
from skillmend_core.leaks import Scanner
from skillmend_core.publisher import notify
from skillmend_core.summary import Note
from skillmend_core.templates import render

NEXT_STEP = (
    "Give each question file to a fresh sub-agent of its own, which writes the answer file. "
    "Do not read them yourself. Then run the same command again."
)


def conclude(run: Run, *, as_json: bool, **more: object) -> None:
    summary, scanner = run.summary, Scanner(run.settings.leaks, run.user.private_words)
    if (summary.errors or summary.needs_person) and not (run.dry_run or summary.answers_pending):
        with summary.noting("The notice"):
            text = render(__package__, "notice", summary=summary)
            notify(scanner, "skillmend needs a person", text)
    result = result_of(run, scanner) | more
    if not run.dry_run:
        record_run(run.git, summary.exit_code, [f"{e.what}: {e.why}" for e in summary.errors])
    if page := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(page).open("a", encoding="utf-8") as stream:
            stream.write(render(__package__, "job_summary", **result))
    if as_json:
        print_json(result)
    else:
        say(render(__package__, "summary", **result).rstrip())


def result_of(run: Run, scanner: Scanner) -> dict[str, Any]:
    summary, budget = run.summary, run.askers[0].budget
    # A CI log is published. On the user's own terminal, an error's paths are its remedy.
    in_ci = os.environ.get("CI") or os.environ.get("GITHUB_ACTIONS")

    def masked(row: dict[str, Any], *keys: str) -> dict[str, Any]:
        return row | {
            key: scanner.redact(row[key], None if in_ci else "credential") for key in keys
        }

    def notes(rows: list[Note]) -> list[dict[str, Any]]:
        return [masked(asdict(row), "what", "why") for row in dict.fromkeys(rows)]

    issues = sorted(summary.issues, key=lambda line: line.number or 0)
    questions = [handoff for asker in run.askers for handoff in asker.waiting()]
    return {
        "issues": [masked(asdict(line), "title", "reason") for line in issues],
        "occurrences": summary.occurrences,
        "pull_requests": [asdict(line) for _, line in sorted(summary.pull_requests.items())],
        "model_calls": budget.calls,
        "tokens": budget.tokens,
        "reused_tokens": budget.reused_tokens,
        "cost_usd": round(budget.cost_usd, 4),
        "waiting": notes(summary.waiting),
        "needs_person": notes(summary.needs_person),
        "errors": notes(summary.errors),
        "dry_run": run.dry_run,
        "withheld": [{"what": what, "text": text} for what, text in summary.withheld],
        "questions": [
            {"question": str(q.question), "answer": str(q.answer), "topic": q.topic}
            for q in questions
        ],
        "next": NEXT_STEP if questions else None,
    }
