"""What has been read for one repository. It only saves work, so it is safe to delete."""

from collections.abc import Iterable
from pathlib import Path

from reflector.findings.outbox import repository_key
from skillmend_core import home
from skillmend_core.finding import digest
from skillmend_core.git import Git
from skillmend_core.journal import Journal


class Ledger:
    """A set of keys: logs as they were when read, moments, and faults."""

    def __init__(self, git: Git, *, read_only: bool = False) -> None:
        self._journal = Journal(home.cache_folder("ledger") / f"{repository_key(git)}.jsonl", 1)
        self._read_only = read_only
        lists = (row.get("done") for row in self._journal.rows())
        self._keys = {str(key) for keys in lists if isinstance(keys, list) for key in keys}

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def add(self, keys: Iterable[str]) -> None:
        new = sorted(set(keys) - self._keys)
        self._keys.update(new)
        if new and not self._read_only:
            self._journal.add(done=new)


def state_of(log: Path) -> str:
    """A key that changes when the log does."""
    try:
        status = log.stat()
    except FileNotFoundError:
        return ""
    return digest(str(log.resolve()), str(status.st_size), str(status.st_mtime_ns))
