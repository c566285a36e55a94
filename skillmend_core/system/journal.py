"""A private JSON Lines file that only grows. The whole rows before a crash survive it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonlines


@dataclass(frozen=True)
class Journal:
    file: Path
    version: int

    def rows(self) -> list[dict[str, Any]]:
        self.file.touch(mode=0o600)
        with self.file.open("rb") as stream:
            reader = jsonlines.Reader(stream, loads=json.loads)
            rows = reader.iter(type=dict, skip_empty=True, skip_invalid=True)
            return [row for row in rows if row.get("version") == self.version]

    def add(self, **row: object) -> None:
        self.file.touch(mode=0o600)
        with self.file.open("a", encoding="utf-8", errors="replace") as stream:
            # After a crash, the last row may lack its line end.
            stream.write("\n")
            jsonlines.Writer(stream).write({"version": self.version, **row})
