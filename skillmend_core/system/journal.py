"""A private JSON Lines file that only grows. The whole rows before a crash survive it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import jsonlines

from skillmend_core.errors import UsageError

_ROW_START = '{"version":'


@dataclass(frozen=True)
class Journal:
    file: Path
    version: int

    def rows(self) -> list[dict[str, Any]]:
        return [row for _, row in self.lines() if row]

    def lines(self) -> Iterator[tuple[int, dict[str, Any] | None]]:
        """Each line's number and its row, or None where it holds none.

        Rows of another version, and those that a crash cut short, are left out.
        """
        with self._open("r") as stream:
            for number, line in enumerate(stream, 1):
                if not (text := line.lstrip("\ufeff").strip()):
                    continue
                row = _row(text)
                if "version" in row:
                    if row["version"] == self.version:
                        yield number, row
                elif not _ROW_START.startswith(text[: len(_ROW_START)]):
                    yield number, None

    def add(self, **row: object) -> None:
        with self._open("a") as stream:
            # After a crash, the last row may lack its line end.
            stream.write("\n")
            jsonlines.Writer(stream).write({"version": self.version, **row})

    def _open(self, mode: str) -> IO[str]:
        if self.file.is_fifo():
            raise UsageError(f"{self.file} is a named pipe, not a file. Remove it.")
        self.file.touch(mode=0o600)
        return self.file.open(mode, encoding="utf-8", errors="replace")


def _row(line: str) -> dict[str, Any]:
    """Empty if the line is no JSON object."""
    try:
        return jsonlines.Reader([line], loads=json.loads).read(type=dict)
    except (jsonlines.InvalidLineError, RecursionError):
        return {}
