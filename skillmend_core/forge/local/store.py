"""The folder of numbered pages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock

from skillmend_core.errors import SkillmendError
from skillmend_core.forge.local.page import Page, read, render
from skillmend_core.home import write_whole

Kind = Literal["issues", "pulls"]
LOCK_SECONDS = 120


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # One thread can take it again; other threads and processes wait.
        self._lock = FileLock(folder / "forge.lock", timeout=LOCK_SECONDS)

    def paths(self, kind: Kind) -> dict[int, Path]:
        """By number, lowest first."""
        found: dict[int, Path] = {}
        folder = self._folder / kind
        for path in folder.iterdir() if folder.is_dir() else ():
            if path.name.startswith(".") or path.suffix.lower() != ".md":
                continue
            number = re.match(r"[0-9]+", path.name)
            if not number or int(number[0]) in found:
                raise SkillmendError(
                    f"{path} has no number of its own. "
                    "Start its name with one that no issue or pull request has, as in 12.md."
                )
            found[int(number[0])] = path
        return dict(sorted(found.items()))

    def path(self, kind: Kind, number: int) -> Path:
        if path := self.paths(kind).get(number):
            return path
        raise SkillmendError(f"{self._folder / kind} has no number {number}. Check the number.")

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
        return max([0, *self.paths("issues"), *self.paths("pulls")]) + 1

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
