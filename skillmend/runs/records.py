"""A record of each run, so that one which failed unseen can be told of later."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal

Starter = Literal["command", "hook", "schedule"]


class Record(BaseModel):
    time: AwareDatetime
    repository: Path
    exit_code: int
    errors: list[str]
    by: Starter = "command"


def record_run(git: Git, exit_code: int, errors: list[str], by: Starter = "command") -> None:
    time = datetime.now(UTC)
    record = Record(time=time, repository=git.root, exit_code=exit_code, errors=errors, by=by)
    _runs().add(**record.model_dump(mode="json"))


def last_runs(git: Git) -> dict[Starter, Record]:
    """The repository's newest run by each starter."""
    last: dict[Starter, Record] = {}
    for row in _runs().rows():
        if row.get("repository") == str(git.root):
            with suppress(ValidationError):
                record = Record.model_validate(row)
                # The hook and the schedule start a command, which has just recorded itself.
                last.pop("command", None)
                last[record.by] = record
    return last


def _runs() -> Journal:
    return Journal(home.cache_folder("runs") / "runs.jsonl", version=1)
