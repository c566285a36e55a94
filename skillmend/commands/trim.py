"""`skillmend trim`: a pull request that shrinks a skill."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from skillmend.night import night
from skillmend.options import DryRun, Json, ModelName, Repo
from skillmend.wiring import open_run
from skillmend_core.errors import UsageError
from skillmend_core.project import open_project
from triage.trim.run import trim


def command(
    name: Annotated[str, Argument(metavar="TARGET", help="The target's name or path.")],
    repo: Repo = Path(),
    model: ModelName = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Open a pull request that removes repetition and moves rare detail to reference files."""
    run = open_run(repo, model, dry_run=dry_run)
    with night(run, as_json=as_json), open_project(run) as project:
        target = project.target_called(name)
        with run.summary.noting(f"The trim of {target.name}", unless=UsageError):
            trim(project, target)
