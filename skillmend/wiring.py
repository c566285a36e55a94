"""Put a run together from the user's choices."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from skillmend.output import progress
from skillmend_core.errors import UsageError
from skillmend_core.leaks import Scanner
from skillmend_core.models.asker import Asker, Budget
from skillmend_core.models.connect import open_model
from skillmend_core.models.mask import Mask
from skillmend_core.project import open_project
from skillmend_core.settings import (
    NightLimits,
    Settings,
    UserSettings,
    load_settings,
    load_user_settings,
)
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git
from triage.context import Desk


@dataclass
class Run:
    git: Git
    settings: Settings
    user: UserSettings
    askers: Sequence[Asker]
    summary: Summary
    dry_run: bool = False
    # This job's part of the night's calls and spend.
    share: float = 1

    def scanner(self) -> Scanner:
        return Scanner(self.settings.leaks, self.user.private_words)

    @contextmanager
    def desk(self) -> Iterator[Desk]:
        with open_project(self.git, self.user, self.summary, dry_run=self.dry_run) as project:
            self.adopt(project.settings)
            yield Desk(project, self.askers, self.summary)

    def adopt(self, settings: Settings) -> None:
        """Nobody pulls the checkout that cron runs in, so the forge may have newer settings."""
        self.settings = settings
        self.askers[0].mask.scanner = self.scanner()
        self.askers[0].budget.limits = _part_of(settings.night, self.share)

    def refuse_to_vanish(self) -> None:
        on_runner = os.environ.get("GITHUB_ACTIONS") == "true"
        if on_runner and self.settings.forge == "local" and not self.dry_run:
            raise UsageError(
                "The local forge would vanish with this runner. "
                'Commit forge = "github" in skillmend.toml on the default branch.'
            )


def open_run(repo: Path, model: str | None, *, dry_run: bool = False, share: float = 1) -> Run:
    git = Git.open(repo)
    settings, user = load_settings(git), load_user_settings()
    budget = Budget(_part_of(settings.night, share))
    first = model or user.model
    # The second model is a second opinion on the first, not a stand-in for `none` or `handoff`.
    alone = first.lower() in ("none", "handoff") or user.second_model in (None, first)
    specs = [first] if alone else [first, str(user.second_model)]
    mask = Mask(Scanner(settings.leaks, user.private_words))
    askers = [Asker(open_model(spec), budget, mask=mask) for spec in specs]
    return Run(git, settings, user, askers, Summary(progress), dry_run, share)


def _part_of(limits: NightLimits, share: float) -> NightLimits:
    part = {
        "model_calls": round(limits.model_calls * share),
        "tokens": round(limits.tokens * share),
        "spend_usd": limits.spend_usd * share,
    }
    return limits.model_copy(update=part)
