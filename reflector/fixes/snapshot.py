"""What `reflect` last saw of a repository's merged fixes, kept for `report`. Safe to delete."""

from contextlib import suppress
from datetime import datetime
from typing import Literal

from msgspec import DecodeError, Struct, json

from reflector.findings.phase import Wordings
from reflector.fixes.counts import Counts
from skillmend_core.system import home


class MergedFix(Struct, frozen=True):
    # The target's name, then any other name that a client may load it by.
    names: tuple[str, ...]
    title: str
    issue: int
    url: str
    # The finding on that issue, and the attempt at it.
    key: str
    merged: datetime | None
    wordings: Wordings
    own: Counts
    # Those of all other machines, and how many they are.
    others: Counts
    machines: int
    # The ids of the signals on this machine that were its problem.
    moments: frozenset[str] = frozenset()
    # If it changed nothing: the command that takes it out.
    removal: str = ""


class _Snapshot(Struct):
    version: Literal[1]
    taken: datetime
    fixes: list[MergedFix]


def save_fixes(repository: str, fixes: list[MergedFix]) -> None:
    file = home.cache_folder("fixes") / f"{repository}.json"
    if fixes:
        snapshot = _Snapshot(1, datetime.now().astimezone(), fixes)
        home.write_whole(file, json.encode(snapshot).decode())
    else:
        file.unlink(missing_ok=True)


def load_fixes() -> list[MergedFix]:
    """Of all repositories. Two clones know the same fixes, and the newer knowledge holds."""
    snapshots = []
    # The next `reflect` replaces a file that cannot be read, and the home may be read-only.
    with suppress(OSError):
        for file in home.cache_folder("fixes").glob("*.json"):
            with suppress(DecodeError, UnicodeDecodeError):
                snapshots.append(json.decode(file.read_bytes(), type=_Snapshot))
    snapshots.sort(key=lambda snapshot: snapshot.taken)
    return list({(f.url, f.key): f for snapshot in snapshots for f in snapshot.fixes}.values())
