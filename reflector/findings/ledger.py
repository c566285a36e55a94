"""What has been read for one repository. It only saves work, so it is safe to delete."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct, ValidationError, convert, to_builtins

from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal


def private_folder(git: Git) -> Path:
    """It moves with the repository, and a fresh clone starts without it."""
    folder = git.state_folder / "reflect"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class LedgerEntry(Struct, omit_defaults=True):
    """What one run has learnt. A later entry overrides an earlier one."""

    # Moments, and commands that the user refused.
    done: set[str] = set()
    # By a log's state: the names of the sources in it that were not ours. None to read it again.
    logs: dict[str, list[str] | None] = {}
    # By a target's path: a hash of it when it was checked. None once it is gone or unreadable.
    skills: dict[str, str | None] = {}
    # The commit at which every target was checked. Empty if one of them could not be.
    tip: str | None = None


class Ledger:
    def __init__(self, git: Git, *, read_only: bool = False) -> None:
        self._journal = Journal(private_folder(git) / "ledger.jsonl", 1)
        self._read_only = read_only
        self.known = LedgerEntry()
        for row in self._journal.rows():
            with suppress(ValidationError):
                self._learn(convert(row, LedgerEntry))

    def __contains__(self, key: str) -> bool:
        return key in self.known.done

    def add(self, entry: LedgerEntry) -> None:
        self._learn(entry)
        if entry != LedgerEntry() and not self._read_only:
            self._journal.add(**to_builtins(entry))

    def has_read(self, state: str) -> bool:
        return self.known.logs.get(state) is not None

    def logs_with(self, names: set[str]) -> list[str]:
        """The states of the logs in which a source of such a name was not ours."""
        return [state for state, others in self.known.logs.items() if names & set(others or ())]

    def _learn(self, entry: LedgerEntry) -> None:
        self.known.done |= entry.done
        self.known.logs |= entry.logs
        self.known.skills |= entry.skills
        if entry.tip is not None:
            self.known.tip = entry.tip
