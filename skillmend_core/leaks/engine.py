"""Searches for many patterns in one pass, with Hyperscan."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from threading import Lock
from typing import TYPE_CHECKING

from skillmend_core.errors import SkillmendError
from skillmend_core.system import home

if TYPE_CHECKING:
    import hyperscan


class Engine:
    """The patterns compile at first use, and are then kept in the user's cache folder."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = sorted(set(patterns))
        # Hyperscan's scratch space serves one search at a time.
        self._lock = Lock()

    def find(self, data: bytes) -> dict[str, list[int]]:
        """For each pattern that matches, the offsets at which its matches end, in order."""
        ends: defaultdict[int, list[int]] = defaultdict(list)

        def record(number: int, _start: int, end: int, _flags: int, _context: object) -> None:
            ends[number].append(end)

        with self._lock, _failing_closed():
            self._database.scan(data, record)
        return {self._patterns[number]: sorted(found) for number, found in ends.items()}

    @cached_property
    def _database(self) -> "hyperscan.Database":
        import hyperscan

        name = sha256(repr(self._patterns).encode()).hexdigest()[:32]
        # A cache that is missing, damaged, read-only or from another Hyperscan costs only time.
        with suppress(OSError, hyperscan.error):
            saved = (home.cache_folder("rules") / f"{name}.vscdb").read_bytes()
            database = hyperscan.loadb(saved, hyperscan.HS_MODE_BLOCK)
            database.scratch = hyperscan.Scratch(database)
            return database
        database = hyperscan.Database()
        patterns = [pattern.encode() for pattern in self._patterns]
        database.compile(patterns, ids=list(range(len(patterns))))
        # Hyperscan refuses a partly written file by its checksum.
        with suppress(OSError):
            (home.cache_folder("rules") / f"{name}.vscdb").write_bytes(hyperscan.dumpb(database))
        return database


@contextmanager
def _failing_closed() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001
        # The engine's own message may quote the text.
        raise SkillmendError(
            f"The leak scan failed ({type(error).__name__}), so nothing was checked. "
            "Run it again, and reinstall skillmend if it still fails."
        ) from None
