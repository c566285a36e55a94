"""The demo's night is the real one, with none of the user's settings."""

from skillmend.demo.repository import sample_logs
from skillmend.night import reflect_half, triage_half
from skillmend.output import progress
from skillmend_core.models.asker import Asker
from skillmend_core.project import run_lock
from skillmend_core.run import Run
from skillmend_core.settings import UserSettings, load_settings
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import find_targets
from triage.shards import UNASSIGNED, Shard


def play(git: Git, asker: Asker, *, in_turn: bool = False) -> Run:
    """`in_turn` takes one target at a time, so that pull requests always get the same numbers."""
    run = Run(git, load_settings(git), UserSettings(), [asker], Summary(progress))
    with run_lock(git, progress), run.summary.noting("The run"):
        reflect_half(run, sample_logs(git), named=False, ask=False, yes=False)
        # An issue's number must not depend on when a handoff answer came.
        if not run.summary.answers_pending:
            paths = [*(target.path for target in find_targets(git.root, run.settings)), UNASSIGNED]
            for shard in [Shard((path,)) for path in paths] if in_turn else [Shard()]:
                triage_half(run, shard)
    return run
