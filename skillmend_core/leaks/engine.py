"""Kingfisher's native matcher. Only its offline scanner is used: its validators call providers."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from skillmend_core.errors import SkillmendError
from skillmend_core.system import home

if TYPE_CHECKING:
    import kingfisher_sdk


# Past 64 KiB its time grows with the square of the matches, so it gets overlapping pieces.
_PIECE = 60_000
_OVERLAP = 8_000


class Found(NamedTuple):
    rule: str
    start: int
    end: int


class Engine:
    """Patterns by name, or else kingfisher's own credential rules. They load at first use."""

    def __init__(self, patterns: Mapping[str, str] | None = None) -> None:
        self._patterns = patterns
        self._scanner: kingfisher_sdk.Scanner | None = None
        self._lock = Lock()

    def find(self, data: bytes) -> set[Found]:
        with _failing_closed():
            with self._lock:
                scanner = self._scanner = self._scanner or self._load()
            places = [
                (finding.rule_id.partition(".")[2], offset, finding.location)
                for offset in range(0, max(1, len(data) - _OVERLAP), _PIECE - _OVERLAP)
                for finding in scanner.scan(data[offset : offset + _PIECE])
                if finding.visible
            ]
        return {
            Found(rule, offset + place["start_offset"], offset + place["end_offset"])
            for rule, offset, place in places
        }

    def _load(self) -> "kingfisher_sdk.Scanner":
        from kingfisher_sdk import Rules, Scanner

        # With no DetectionPolicy, no comment in the text can switch a rule off.
        if self._patterns is None:
            return Scanner(Rules(cache_dir=_cache()))
        rules = [
            {"id": f"skillmend.{name}", "name": name, "pattern": f"({pattern})", "min_entropy": 0}
            for name, pattern in self._patterns.items()
        ]
        with TemporaryDirectory() as folder:
            path = Path(folder, "rules.yml")
            path.write_text(json.dumps({"rules": rules}))
            return Scanner(Rules([path], builtins=False, cache_dir=_cache()), base64=False)


def _cache() -> Path | None:
    """A home that cannot be written costs only time."""
    try:
        return home.cache_folder("rules")
    except OSError:
        return None


@contextmanager
def _failing_closed() -> Iterator[None]:
    try:
        yield
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        # The engine's own message may quote the text.
        raise SkillmendError(
            f"The leak scan failed ({type(error).__name__}), so nothing was checked. "
            "Run it again, and reinstall skillmend if it still fails."
        ) from None
