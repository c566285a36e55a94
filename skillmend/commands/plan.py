"""`skillmend plan`: tonight's work as a GitHub Actions matrix."""

from dataclasses import asdict
from pathlib import Path

from skillmend.options import Json, Repo
from skillmend.output import print_json, say
from skillmend.wiring import open_run
from triage.shards import plan


def command(repo: Repo = Path(), as_json: Json = False) -> None:
    """List one job for each skill that has work, with its part of the night's limits."""
    with open_run(repo, "none", dry_run=True).desk() as desk:
        jobs = plan(desk)
    if as_json:
        print_json({"include": [asdict(job) for job in jobs]})
        return
    for job in jobs:
        say(f"{job.skill}: {job.findings} to take up, with {job.share:.0%} of the calls and spend")
    if not jobs:
        say("No work tonight.")
