"""`skillmend review`: the gates, on anyone's work."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from skillmend import options
from skillmend.output import print_result
from skillmend.runs.summary import is_ci, totals_of
from skillmend.wiring import open_run
from skillmend_core.errors import ModelUnavailable, UsageError
from skillmend_core.models.connect import check_login
from skillmend_core.run import Run
from skillmend_core.templates import render
from skillmend_core.text import map_strings
from triage.review.fix import fix
from triage.review.passes import record
from triage.review.post import post, screened
from triage.review.report import GateResult, Report
from triage.review.reviewer import review
from triage.review.scope import Scope, find_scope, names_a_pull_request


@click.command()
@click.argument(
    "names",
    nargs=-1,
    metavar="[PR, REF or PATH...]",
    help="By default, all that differs from the default branch, committed or not.",
)
@options.repo
@options.model
@click.option(
    "--fix", "fixing", is_flag=True, help="Let the model revise your files, for up to 3 rounds."
)
@click.option(
    "--post", "posting", is_flag=True, help="Keep one comment on the pull request up to date."
)
@options.as_json
def command(
    names: Sequence[str], repo: Path, model: str | None, fixing: bool, posting: bool, as_json: bool
) -> None:
    """Run the gates on a pull request, a ref, some paths or uncommitted work.

    Exits with 1 if it fails, 3 if something could not be checked, and 75 if questions wait.
    """
    run = open_run(repo, model)
    # Fetched commits must last. A snapshot of the working tree would only fill .git.
    lasting = names_a_pull_request(names)
    with nullcontext(run.git) if lasting else run.git.with_temporary_objects() as run.git:
        scope = find_scope(run.git, run.settings, names)
        ask = _can_ask(run, scope)
        _refuse_misuse(scope, ask, fixing, posting)
        report = review(run, scope, ask)
        if fixing and report.failures and report.finished:
            with run.summary.noting("The revision"):
                report = fix(run, report)
        record(run.git, report, run.settings.checks)
    if posting or is_ci():
        report = screened(run, report)
    if posting and scope.pull and not run.summary.answers_pending:
        with run.summary.noting("The comment"):
            post(run, scope.pull, report)
    result = _masked_result(run, report)
    print_result(result, lambda: render("skillmend", "review", **result).rstrip(), as_json)
    sys.exit(1 if result["verdict"] == "fail" else run.summary.exit_code)


def _refuse_misuse(scope: Scope, ask: bool, fixing: bool, posting: bool) -> None:
    if posting and not scope.pull:
        raise UsageError("--post needs a pull request. Give its number.")
    if fixing and not scope.in_checkout:
        raise UsageError(
            "--fix edits your working tree. Check that work out, and name no pull request or ref."
        )
    if fixing and not ask:
        raise UsageError("--fix needs a model. Choose one with --model.")


def _can_ask(run: Run, scope: Scope) -> bool:
    """CI gives a stranger's pull request no key, and that is no error."""
    if not scope.trusted:
        try:
            check_login(run.askers[0].model)
        except ModelUnavailable:
            return False
    return run.has_model


def _masked_result(run: Run, report: Report) -> dict[str, Any]:
    """What `--json` prints, with every leak masked."""
    scanner = run.scanner()
    texts = {
        "target": report.scope.label,
        "gates": [_gate(result) for result in report.results],
        "skipped": report.skipped,
        "fixed": report.fixed,
        "fix_note": report.fix_note,
    }
    return {
        "verdict": None if run.summary.answers_pending else report.verdict,
        "base": report.scope.base,
        "head": report.scope.head,
        "files": report.files,
        **map_strings(texts, scanner.redact),
        **totals_of(run, scanner),
    }


def _gate(result: GateResult) -> dict[str, Any]:
    fields = asdict(result.verdict) | {"objections": result.verdict.shown_objections}
    del fields["repeats"]
    return {"subject": result.subject, **fields}
