"""`skillmend plan`: tonight's work as a GitHub Actions matrix."""

from dataclasses import asdict
from pathlib import Path

import click

from skillmend import options
from skillmend.output import print_json, say
from skillmend.wiring import open_run
from skillmend_core.project import open_project
from skillmend_core.templates import count
from triage.shards import plan


@click.command()
@options.repo
@options.as_json
def command(repo: Path, as_json: bool) -> None:
    """List one job for each skill that has work, with its part of the night's limits."""
    with open_project(open_run(repo, "none", dry_run=True)) as project:
        jobs = plan(project)
    if as_json:
        print_json({"include": [asdict(job) for job in jobs]})
        return
    for job in jobs:
        findings = count(job.findings, "finding")
        say(f"{job.skill}: {findings} to work on, with {job.share:.0%} of the night's budget")
    if not jobs:
        say("No work tonight.")
