"""How a log is named. It is one session, which is a file or a part of a database."""

from pathlib import Path
from typing import NamedTuple

from skillmend_core.text import digest


class LogRef(NamedTuple):
    path: Path
    # In a database: the session's id, when it last changed, and a text that changes with it.
    session: str = ""
    changed: float = 0
    version: str = ""

    @classmethod
    def of(cls, log: "LogRef | Path") -> "LogRef":
        return cls(log) if isinstance(log, Path) else log

    def fingerprint(self) -> str:
        """A key that changes when the log does, and takes no reading. Empty if the log is gone."""
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return ""
        file = f"{status.st_size} {status.st_mtime_ns} {status.st_mode}"
        state = f"{self.session} {self.version}" if self.session else file
        return digest(str(self.path.resolve()), state)
