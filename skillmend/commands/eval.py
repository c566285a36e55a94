"""`skillmend eval`: the kept tests, on the present text."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from secrets import randbelow

import click

from gates.suite import Gates
from gates.verify_diff.evals import Eval, kept_evals, orphaned_files, own_evals
from gates.verify_diff.kept import is_needed, usual_outcome
from gates.verify_diff.tester import Test, Tester
from skillmend import options
from skillmend.output import print_result
from skillmend.runs.summary import totals_of
from skillmend.wiring import open_run
from skillmend_core.errors import NoModel, SkillmendError
from skillmend_core.run import Run
from skillmend_core.summary import Note
from skillmend_core.system import home
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.targets.discovery import find_targets, target_called
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from skillmend_core.text import digest

_ORPHANED = "No target has this name. If one was renamed, rename this file too."
_UNREADABLE = (
    "It cannot be read. In evals/evals.json, each entry of `evals` needs a `prompt`, "
    "and its `expectations` are a list of texts."
)
_NOT_REVERTED = "Its wording has changed since or was not stored, so it cannot be taken out."


@dataclass
class TestRow:
    skill: str
    name: str
    # None if it was not run.
    passed: bool | None = None
    detail: str = ""


@dataclass
class FixRow:
    skill: str
    finding: str
    wording: list[str]
    # None if that could not be told.
    needed: bool | None = None
    detail: str = ""


@click.command()
@click.argument(
    "names", nargs=-1, metavar="[TARGET]...", help="By name or path. By default, every target."
)
@options.repo
@options.model
@click.option(
    "--without-fixes", is_flag=True, help="Also take each fix out, and name those no longer needed."
)
@options.as_json
def command(
    names: Sequence[str], repo: Path, model: str | None, without_fixes: bool, as_json: bool
) -> None:
    """Run the tests that fixes have left, and each skill's own evals, on the working tree.

    Exits with 1 if a test fails, 3 if one could not be run, and 75 if questions wait.
    """
    run = open_run(repo, model)
    every = find_targets(run.git.root, run.settings)
    chosen = dict.fromkeys(target_called(every, name, run.git.root) for name in names)
    unfinished = home.cache_folder("evals") / digest(str(run.git.root), run.askers[0].model.name)
    number = _run_number(unfinished)
    tests: list[TestRow] = []
    fixes: list[FixRow] = []
    for target in chosen or every:
        tester = Gates.of(run, every, f"eval {target.path}", number).tester
        evaluate = partial(
            _evaluate, run, replace(tester, label=str(number)), target, without_fixes
        )
        entries = [*kept_evals(target), *own_evals(target)]
        for rows, fix in run_in_threads(*(partial(evaluate, entry) for entry in entries)):
            tests += rows
            fixes += [fix] if fix else []
    for path in [] if chosen else orphaned_files(run.git.root, every):
        tests.append(TestRow(path.stem, str(path.relative_to(run.git.root)), detail=_ORPHANED))
    if not run.summary.answers_pending:
        unfinished.unlink(missing_ok=True)
    _show(run, tests, fixes, as_json)
    failed = any(row.passed is False for row in tests) and not run.summary.answers_pending
    sys.exit(1 if failed else run.summary.exit_code)


def _run_number(unfinished: Path) -> int:
    """Cached answers would hide a change of model, so only an unfinished run reuses its own."""
    saved = unfinished.read_text() if unfinished.is_file() else ""
    number = int(saved) if saved.isdecimal() else randbelow(10**12)
    home.write_whole(unfinished, str(number))
    return number


def _evaluate(
    run: Run, tester: Tester, target: Target, without_fixes: bool, entry: Eval
) -> tuple[list[TestRow], FixRow | None]:
    what, total, origin = f"{target.name}: {entry.name}", len(entry.tests), entry.skillmend
    if obstacle := tester.obstacle(entry.tests):
        if not (total or entry.prompt.strip()):
            obstacle = _UNREADABLE
        # An eval that needs input files is for other tools to run.
        run.summary.errors += [Note(what, obstacle)] * bool(total or obstacle == _UNREADABLE)
        return [TestRow(target.name, entry.name, detail=obstacle)], None
    parts = [f" ({n} of {total})" * (total > 1) for n in range(1, total + 1)]
    rows = [TestRow(target.name, entry.name + part) for part in parts]
    fix = FixRow(target.name, origin.finding, origin.wording) if origin and without_fixes else None

    def try_test(row: TestRow, test: Test) -> None:
        outcome = usual_outcome(tester, test, target)
        row.passed, row.detail = outcome.passed, outcome.summary

    def try_without(row: FixRow) -> None:
        row.needed = is_needed(tester, entry, target)
        row.detail = _NOT_REVERTED if row.needed is None else ""

    jobs = [partial(try_test, row, test) for row, test in zip(rows, entry.tests, strict=True)]
    with run.summary.noting(what):
        try:
            run_in_threads(*jobs, *([partial(try_without, fix)] if fix else []))
        except NoModel as error:
            # Elsewhere such work can wait. Here, exit code 0 would read as a pass.
            raise SkillmendError(str(error)) from error
    return rows, fix


def _show(run: Run, tests: list[TestRow], fixes: list[FixRow], as_json: bool) -> None:
    scanner = run.scanner()
    result = {
        "tests": [asdict(replace(row, detail=scanner.redact(row.detail))) for row in tests],
        "fixes": [asdict(replace(f, wording=list(map(scanner.redact, f.wording)))) for f in fixes],
        **totals_of(run, scanner),
    }
    print_result(result, lambda: render("skillmend", "eval", **result).rstrip(), as_json)
