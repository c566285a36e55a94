"""A record of each run on this machine: how it ended, and what it cost."""

import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, FiniteFloat, ValidationError

from skillmend_core.errors import AnswerPending
from skillmend_core.system import home
from skillmend_core.system.environment import INSIDE
from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal

Starter = Literal["command", "hook", "schedule"]
# The exit code that is recorded for a run that a signal ended.
INTERRUPTED = 130
# After this long with no run, a handoff night counts as abandoned.
_HANDOFF_GAP = timedelta(days=1)
# Every time zone can show a time between these.
_EARLIEST, _LATEST = (datetime(year, 1, 2, tzinfo=UTC) for year in (1970, 9999))


def starter() -> Starter:
    """The hook and the schedule name themselves to the command that they start."""
    known: dict[str | None, Starter] = {"hook": "hook", "schedule": "schedule"}
    return known.get(os.environ.get(INSIDE), "command")


class RunRecord(BaseModel):
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC), gt=_EARLIEST, lt=_LATEST)
    repository: Path
    exit_code: int
    errors: list[str]
    by: Starter = "command"
    # Empty in the records of 0.1.0, which hold no costs.
    verb: str = ""
    model: str = ""
    dry_run: bool = False
    model_calls: int = 0
    tokens: int = 0
    cost_usd: FiniteFloat = 0
    # A handoff night takes many runs.
    runs: int = 1

    @property
    def waits_for_answers(self) -> bool:
        return self.exit_code == AnswerPending.exit_code

    def save(self) -> None:
        _journal().add(**self.model_dump(mode="json"))


def this_verb() -> str:
    return "".join(sys.argv[1:2])


def last_runs(git: Git) -> dict[Starter, RunRecord]:
    """The repository's newest real run by each starter, of those that came to an end."""
    last: dict[Starter, RunRecord] = {}
    for record in _records(git):
        if not record.dry_run and record.exit_code != INTERRUPTED:
            # A later run, whoever started it, makes a command's errors out of date.
            last.pop("command", None)
            last[record.by] = record
    return last


def nights(git: Git) -> list[RunRecord]:
    """Newest first. The runs of one handoff are added up."""
    found: list[RunRecord] = []
    unfinished: dict[tuple[str, bool], RunRecord] = {}
    for record in (record for record in _records(git) if record.verb):
        key = record.model, record.dry_run
        earlier = unfinished.pop(key, None)
        if earlier and record.time - earlier.time < _HANDOFF_GAP:
            found.remove(earlier)
            record.runs += earlier.runs
            record.model_calls += earlier.model_calls
            record.tokens += earlier.tokens
            record.cost_usd += earlier.cost_usd
        if record.waits_for_answers:
            unfinished[key] = record
        found.append(record)
    return found[::-1]


def handoff_rounds(git: Git, *, dry_run: bool) -> list[datetime]:
    """When each earlier run of this command's unfinished handoff ended, oldest first."""
    rounds: list[datetime] = []
    newer = datetime.now(UTC)
    for record in reversed(list(_records(git))):
        if (record.verb, record.model, record.dry_run) == (this_verb(), "handoff", dry_run):
            if not record.waits_for_answers or newer - record.time >= _HANDOFF_GAP:
                break
            rounds.insert(0, newer := record.time)
    return rounds


def unread_records(git: Git) -> list[str]:
    """A message, if a line that may be about this repository cannot be read."""
    if not (numbers := [number for number, record in _lines(git) if record is None]):
        return []
    more = f" and {len(numbers) - 1:,} more" * (len(numbers) > 1)
    return [
        f"{_journal().file} has no run record on line {numbers[0]}{more}, so runs may be missing. "
        "Each line must be one record, as a JSON object in UTF-8. Correct the file, or delete it "
        "to forget the past runs."
    ]


def _records(git: Git) -> Iterator[RunRecord]:
    return (record for _, record in _lines(git) if record)


def _lines(git: Git) -> Iterator[tuple[int, RunRecord | None]]:
    """All but other repositories' records. None stands for one that cannot be read."""
    here = str(git.root)
    for number, row in _journal().lines():
        if row is None or row.get("repository", here) == here:
            try:
                yield number, RunRecord.model_validate(row)
            except ValidationError:
                yield number, None


def _journal() -> Journal:
    return Journal(home.cache_folder("runs") / "runs.jsonl", version=1)
