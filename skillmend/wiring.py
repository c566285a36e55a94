"""Build a run from the settings and the chosen models."""

from pathlib import Path

from skillmend.output import progress
from skillmend_core.leaks import Scanner
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.connect import open_model
from skillmend_core.models.mask import Mask
from skillmend_core.run import Run
from skillmend_core.settings import (
    load_settings,
    load_user_settings,
)
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git


def open_run(repo: Path, model: str | None, *, dry_run: bool = False, share: float = 1) -> Run:
    git = Git.open(repo)
    settings, user = load_settings(git), load_user_settings()
    budget = Budget(settings.night)
    first = model or user.model
    # The second model only checks the first, so `none` and `handoff` run without it.
    alone = first.lower() in ("none", "handoff") or user.second_model in (None, first)
    specs = [first] if alone else [first, str(user.second_model)]
    mask = Mask(Scanner(settings.leaks, user.private_words))
    askers = [Asker(open_model(spec), budget, mask=mask) for spec in specs]
    run = Run(git, settings, user, askers, Summary(progress), dry_run, share)
    run.adopt(settings)
    return run
