"""What a run has spent on models, and whether it may spend more."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from time import monotonic

from skillmend_core.errors import AnswerPending, LimitReached, ModelUnavailable, NoModel
from skillmend_core.settings import NightLimits


class Tally:
    """The answers and agent runs behind one finding, cached or not, so a rerun reports the same."""

    def __init__(self) -> None:
        self._answers: dict[str, int] = {}
        self._runs: dict[str, int] = {}

    def add(self, key: str, tokens: int, *, is_run: bool = False) -> None:
        (self._runs if is_run else self._answers)[key] = tokens

    @property
    def calls(self) -> int:
        return len(self._answers)

    @property
    def tokens(self) -> int:
        return sum(self._answers.copy().values())

    @property
    def runs(self) -> int:
        return len(self._runs)

    @property
    def run_tokens(self) -> int:
        return sum(self._runs.copy().values())


class Budget:
    """The totals of a run's real calls. An answer from the cache costs nothing."""

    def __init__(self, limits: NightLimits, clock: Callable[[], float] = monotonic) -> None:
        self.calls = 0
        self.tokens = 0
        self.cost_usd = 0.0
        # Two parts of `tokens`: read from a provider's prompt cache, and used by agents under test.
        self.reused_tokens = 0
        self.run_tokens = 0
        self.limits = limits
        self._clock = clock
        self._start = clock()
        self._lock = Lock()
        self._running = 0
        # Seconds in which any call was running: calls side by side share them.
        self._busy = 0.0
        self._counted_until = clock()

    def can_afford(self, calls: int) -> bool:
        """Whether so many more calls fit, at the average cost and pace so far."""
        with self._lock:
            share = calls / max(self.calls, 1)
            return (
                self.calls + self._running + calls <= self.limits.model_calls
                and self.tokens * (1 + share) <= self.limits.tokens
                and self.cost_usd * (1 + share) <= self.limits.spend_usd
                and self._clock() + self._busy * share <= self._deadline
            )

    @contextmanager
    def call(self) -> Iterator[None]:
        """Count one call, unless it turns out to reach no model."""
        with self._lock:
            self._check()
            self._change_running(+1)
        made = 1
        try:
            yield
        except (AnswerPending, NoModel, ModelUnavailable):
            made = 0
            raise
        finally:
            with self._lock:
                self.calls += made
                self._change_running(-1)

    def spend(
        self, tokens: int, cost_usd: float | None, reused: int = 0, *, is_run: bool = False
    ) -> None:
        with self._lock:
            self.tokens += tokens
            self.cost_usd += cost_usd or 0
            self.reused_tokens += reused
            self.run_tokens += tokens if is_run else 0

    @property
    def _deadline(self) -> float:
        return self._start + self.limits.minutes * 60

    def _change_running(self, step: int) -> None:
        now = self._clock()
        if self._running:
            self._busy += now - self._counted_until
        self._counted_until = now
        self._running += step

    def _check(self) -> None:
        reached = {
            "model_calls": self.calls + self._running >= self.limits.model_calls,
            "tokens": self.tokens >= self.limits.tokens,
            "spend_usd": self.cost_usd >= self.limits.spend_usd,
            "minutes": self._clock() >= self._deadline,
        }
        for setting in filter(reached.get, reached):
            raise LimitReached(
                f"The run reached its limit of {setting} = {getattr(self.limits, setting):.12g}. "
                "Run again to continue, or raise it under [night] in skillmend.toml."
            )
