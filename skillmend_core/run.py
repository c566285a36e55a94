"""One run of a command: its repository, settings, models and summary."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from msgspec.structs import replace

from skillmend_core.leaks import Scanner
from skillmend_core.models.asker import Asker
from skillmend_core.settings import Settings, UserSettings
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git


@dataclass
class Run:
    git: Git
    settings: Settings
    user: UserSettings
    # The user's model, then their second one if they have one.
    askers: Sequence[Asker]
    summary: Summary
    dry_run: bool = False
    # This job's part of the night's calls and spend.
    share: float = 1
    today: date = field(default_factory=date.today)

    @property
    def has_model(self) -> bool:
        return self.askers[0].model.name != "none"

    def scanner(self) -> Scanner:
        return Scanner(self.settings.leaks, self.user.private_words)

    def adopt(self, settings: Settings) -> None:
        """Nobody pulls the checkout that cron runs in, so the forge may have newer settings."""
        self.settings, night = settings, settings.night
        self.askers[0].budget.limits = replace(
            night,
            model_calls=round(night.model_calls * self.share),
            tokens=round(night.tokens * self.share),
            spend_usd=night.spend_usd * self.share,
        )
        self.askers[0].mask.scanner = self.scanner()
