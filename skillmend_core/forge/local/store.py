"""The folder of numbered pages."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock

from skillmend_core.errors import SkillmendError
from skillmend_core.forge.local.page import Page, read, render
from skillmend_core.system.home import write_whole

Kind = Literal["issues", "pulls"]
LOCK_SECONDS = 120
_NUMBER = re.compile(r"[0-9]+")


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # One thread can take it again; other threads and processes wait.
        self._lock = FileLock(folder / "forge.lock", timeout=LOCK_SECONDS)

    def paths(self, kind: Kind) -> dict[int, Path]:
        """By number, lowest first."""
        folder = self._folder / kind
        return {number: folder / name for number, name in sorted(self._names(kind).items())}

    def path(self, kind: Kind, number: int) -> Path:
        if name := self._names(kind).get(number):
            return self._folder / kind / name
        raise SkillmendError(f"{self._folder / kind} has no number {number}. Check the number.")

    def require_writable(self) -> None:
        folder = self._folder if self._folder.exists() else self._folder.parent
        if not os.access(folder, os.W_OK):
            raise SkillmendError(f"{folder} cannot be written. Check its permissions.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self._folder.mkdir(exist_ok=True)
            with self._lock:
                yield
        except OSError as error:
            raise SkillmendError(
                f"Could not write in {self._folder}: {error}. "
                "Check its permissions, the free space, and that no other run is stuck."
            ) from error

    def next_number(self) -> int:
        return max([0, *self._names("issues"), *self._names("pulls")]) + 1

    def add(self, kind: Kind, page: Page) -> int:
        with self.locked():
            number = self.next_number()
            write_whole(self._folder / kind / f"{number}.md", render(page))
        return number

    @contextmanager
    def edit(self, kind: Kind, number: int) -> Iterator[Page]:
        with self.locked():
            path = self.path(kind, number)
            page = read(path)
            yield page
            write_whole(path, render(page))

    def _names(self, kind: Kind) -> dict[int, str]:
        found: dict[int, str] = {}
        folder = self._folder / kind
        names = [entry.name for entry in os.scandir(folder)] if folder.is_dir() else []
        # Of two files with one number, the one with the longer name is the copy.
        for name in sorted(names, key=len):
            if name.startswith(".") or not name.lower().endswith(".md"):
                continue
            number = _NUMBER.match(name)
            if not number or int(number[0]) in found:
                raise SkillmendError(
                    f"{folder / name} has no number of its own. "
                    "Start its name with one that no issue or pull request has, as in 12.md."
                )
            found[int(number[0])] = name
        return found
