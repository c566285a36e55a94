"""`skillmend trim`: a pull request that shrinks a skill."""

from pathlib import Path

import click

from skillmend import options
from skillmend.night import night
from skillmend.wiring import open_run
from skillmend_core.errors import UsageError
from skillmend_core.project import open_project
from triage.trim.run import trim


@click.command()
@click.argument("name", metavar="TARGET", help="The target's name or path.")
@options.repo
@options.model
@options.dry_run
@options.as_json
def command(name: str, repo: Path, model: str | None, dry_run: bool, as_json: bool) -> None:
    """Open a pull request that removes repetition and moves rare detail to reference files."""
    run = open_run(repo, model, dry_run=dry_run)
    with night(run, as_json=as_json), open_project(run) as project:
        target = project.target_called(name)
        with run.summary.noting(f"The trim of {target.name}", unless=UsageError):
            trim(project, target)
