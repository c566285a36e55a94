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


def play(git: Git, asker: Asker) -> Run:
    run = Run(git, load_settings(git), UserSettings(), [asker], Summary(progress))
    with run_lock(git, progress), run.summary.noting("The run"):
        reflect_half(run, sample_logs(git), named=False, ask=False, yes=False)
        # An issue's number must not depend on when a handoff answer came.
        if not run.summary.answers_pending:
            triage_half(run)
    return run
