"""`skillmend status`: what is open, who it waits for, and what recent runs cost."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from reflector.findings.advice import recent_advice
from reflector.findings.outbox import Outbox, read_draft
from skillmend import options
from skillmend.output import print_result
from skillmend.runs.records import INTERRUPTED, RunRecord, nights, unread_records
from skillmend.status.overview import Row, StatusOverview
from skillmend_core.errors import SkillmendError
from skillmend_core.system.git import Git
from skillmend_core.templates import render

RUNS_SHOWN = 7


@click.command()
@click.argument(
    "ref", required=False, metavar="[FINDING]", help="Show this finding's history, such as 12."
)
@options.repo
@options.as_json
def command(ref: str | None, repo: Path, as_json: bool) -> None:
    """Show what is open, who it waits for, and what recent runs cost. Needs no model."""
    overview = StatusOverview(Git.open(repo))
    errors = []
    if ref is None:
        findings = overview.findings()
        errors = [*overview.backlog.errors, *unread_records(overview.git)]
    else:
        # It imports the gates, which the list does not need.
        from skillmend.status.story import story

        findings = [story(overview, ref)]
    runs = nights(overview.git)
    own, by_hook = ([run for run in runs if (run.by == "hook") == hook] for hook in (False, True))
    result = {
        "pull_requests": overview.pull_requests(),
        "findings": findings,
        "outbox": _outbox(overview, errors),
        "advice": [asdict(note) for note in recent_advice(overview.git)],
        "last_run": _run(own[0]) if own else None,
        "runs": list(map(_run, own[:RUNS_SHOWN])),
        "hook_runs": list(map(_run, by_hook[:RUNS_SHOWN])),
        "errors": errors,
    }
    page = "overview" if ref is None else "story"
    print_result(result, lambda: render("skillmend.status", page, **result).rstrip(), as_json)
    sys.exit(SkillmendError.exit_code if errors else 0)


def _outbox(overview: StatusOverview, errors: list[str]) -> list[Row]:
    rows = []
    reflect = overview.steps.skillmend("reflect", "--all", with_model=True)
    for file in Outbox(overview.git).files():
        try:
            draft = read_draft(file)
        except SkillmendError as error:
            errors.append(str(error))
            continue
        purpose = "edit out its private text" if draft.private_passages else "read and file it"
        step = f"To {purpose}, run {reflect} at a terminal."
        rows.append(
            {"skill": draft.skill, "title": draft.safe_title, "file": str(file), "next": step}
        )
    return rows


def _run(run: RunRecord) -> Row:
    result = "failed" if run.exit_code else "done"
    if run.waits_for_answers or run.exit_code == INTERRUPTED:
        result = "waiting for answers" if run.waits_for_answers else "interrupted"
    return run.model_dump(mode="json", exclude={"repository"}) | {
        "time": run.time.astimezone().isoformat(timespec="seconds"),
        "cost_usd": round(run.cost_usd, 4),
        "result": result,
    }
