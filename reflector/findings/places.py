"""Where in this machine's logs each finding was seen. Issues hold only a hash of the session."""

from collections.abc import Iterable

from pydantic import BaseModel

from reflector.findings.ledger import private_folder
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal


class Place(BaseModel, frozen=True):
    file: str
    line: int
    time: str
    session: str
    # The ids of the signal or failed call, and of the use in which it arose.
    moment: str
    use: str


def save_places(git: Git, tracked: TrackedFinding, places: Iterable[Place]) -> None:
    if rows := [place.model_dump() for place in places]:
        _journal(git).add(keys=_keys(tracked), places=rows)


def places_of(git: Git, tracked: TrackedFinding) -> list[Place]:
    """The oldest first."""
    rows = (row for row in _journal(git).rows() if set(row["keys"]) & set(_keys(tracked)))
    places = {Place(**place) for row in rows for place in row["places"]}
    return sorted(places, key=lambda place: (place.time, place.file, place.line))


def _keys(tracked: TrackedFinding) -> list[str]:
    """The first outlasts a move of the repository, and the second an edit of the issue."""
    return [tracked.uid, f"{tracked.thread.url} {tracked.ref}"]


def _journal(git: Git) -> Journal:
    return Journal(private_folder(git) / "places.jsonl", 1)
