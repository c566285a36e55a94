"""`skillmend review`: the gates, on anyone's work."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from skillmend.options import Json, ModelName, Repo
from skillmend.output import print_json, say
from skillmend.reviewing import can_ask, described
from skillmend.wiring import open_run
from skillmend_core.errors import UsageError
from skillmend_core.templates import render
from triage.review.fix import fix
from triage.review.passes import record
from triage.review.post import post, screened
from triage.review.reviewer import review
from triage.review.scope import Scope, find_target

Names = Annotated[
    list[str] | None,
    Argument(
        metavar="[PR, REF or PATH...]",
        help="By default, all that differs from the default branch, committed or not.",
    ),
]
Fix = Annotated[bool, Option("--fix", help="Let the model revise your files, for up to 3 rounds.")]
Post = Annotated[bool, Option("--post", help="Keep one comment on the pull request up to date.")]


def command(
    names: Names = None,
    repo: Repo = Path(),
    model: ModelName = None,
    fixing: Fix = False,
    posting: Post = False,
    as_json: Json = False,
) -> None:
    """Run the gates on a pull request, a ref, some paths or uncommitted work.

    Exits with 1 if it fails, 3 if something could not be checked, and 75 if questions wait.
    """
    run = open_run(repo, model)
    # Fetched commits must last, and so must those in the `git diff` that --fix prints.
    lasting = names or fixing
    with nullcontext(run.git) if lasting else run.git.with_temporary_objects() as run.git:
        target = find_target(run.git, run.settings, names or [])
        ask = can_ask(run, target)
        _refuse_misuse(target, ask, fixing, posting)
        report = review(run, target, ask)
        if fixing and report.failures and report.finished:
            with run.summary.noting("The revision"):
                report = fix(run, report)
        record(run.git, report, run.settings.checks)
    if posting or os.environ.get("CI") or os.environ.get("GITHUB_ACTIONS"):
        report = screened(run, report)
    if posting and target.pull and not run.summary.answers_pending:
        with run.summary.noting("The comment"):
            post(run, target.pull, report)
    result = described(run, report)
    if as_json:
        print_json(result)
    else:
        say(render("skillmend", "review", **result).rstrip())
    raise Exit(1 if result["verdict"] == "fail" else run.summary.exit_code)


def _refuse_misuse(target: Scope, ask: bool, fixing: bool, posting: bool) -> None:
    if posting and not target.pull:
        raise UsageError("--post needs a pull request. Give its number.")
    if fixing and not target.in_checkout:
        raise UsageError("--fix edits your working tree. Check that work out, and name no target.")
    if fixing and not ask:
        raise UsageError("--fix needs a model. Choose one with --model.")
