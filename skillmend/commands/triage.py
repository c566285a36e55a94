"""`skillmend triage`: issues to pull requests."""

from pathlib import Path
from typing import Annotated

from typer import Option

from skillmend.night import night, open_night, triage_half
from skillmend.options import DryRun, Json, ModelName, Repo
from triage.shards import Shard

Skills = Annotated[list[str] | None, Option("--skill", help="Only this target, by name or path.")]
Findings = Annotated[int | None, Option(min=0, help="Work on at most this many findings.")]
Share = Annotated[
    float, Option(min=0, max=1, help="This job's part of the night's calls and spend.")
]


def command(
    repo: Repo = Path(),
    model: ModelName = None,
    skills: Skills = None,
    findings: Findings = None,
    share: Share = 1,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Accept or reject each open finding, and turn the accepted ones into pull requests."""
    run = open_night(repo, model, dry_run=dry_run, share=share)
    with night(run, as_json=as_json):
        triage_half(run, Shard(tuple(skills or ()), findings))
