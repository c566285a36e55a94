"""A record of each run, so that one which failed unseen can be told of later."""

from datetime import UTC, datetime

from skillmend_core import home
from skillmend_core.git import Git
from skillmend_core.journal import Journal


def record_run(git: Git, exit_code: int, errors: list[str]) -> None:
    time = datetime.now(UTC).isoformat(timespec="seconds")
    _runs().add(time=time, repository=str(git.root), exit_code=exit_code, errors=errors)


def _runs() -> Journal:
    return Journal(home.cache_folder("runs") / "runs.jsonl", version=1)
