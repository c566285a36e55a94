"""What has been read for one repository. It only saves work, so it is safe to delete."""

from collections.abc import Iterable
from pathlib import Path

from skillmend_core.finding import digest
from skillmend_core.git import Git
from skillmend_core.journal import Journal


def private_folder(git: Git) -> Path:
    """It moves with the repository, and a fresh clone starts without it."""
    folder = git.state_folder / "reflect"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class Ledger:
    """A set of keys: logs as they were when read, moments, and faults."""

    def __init__(self, git: Git, *, read_only: bool = False) -> None:
        self._journal = Journal(private_folder(git) / "ledger.jsonl", 1)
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
    return digest(str(log.resolve()), f"{status.st_size} {status.st_mtime_ns} {status.st_mode}")
