"""`skillmend triage`: issues to pull requests."""

from collections.abc import Sequence
from pathlib import Path

import click

from skillmend import options
from skillmend.night import night, open_night, triage_half
from triage.shards import Shard


@click.command()
@options.repo
@options.model
@click.option("--skill", "skills", multiple=True, help="Only this target, by name or path.")
@click.option("--findings", type=click.IntRange(0), help="Work on at most this many findings.")
@click.option(
    "--share",
    type=click.FloatRange(0, 1),
    default=1,
    show_default=True,
    help="This job's part of the night's calls and spend.",
)
@options.dry_run
@options.as_json
def command(
    repo: Path,
    model: str | None,
    skills: Sequence[str],
    findings: int | None,
    share: float,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Accept or reject each open finding, and turn the accepted ones into pull requests."""
    run = open_night(repo, model, dry_run=dry_run, share=share)
    with night(run, as_json=as_json):
        triage_half(run, Shard(tuple(skills), findings))
