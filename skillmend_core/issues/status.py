"""The state machine of one attempt at a finding."""

from enum import StrEnum


class Status(StrEnum):
    """The values are stored in records and printed by `--json`."""

    WORKING = "working"
    REJECTED = "rejected"
    UNREPRODUCED = "unreproduced"
    FAILED = "failed"
    NO_ROOM = "no-room"
    PARKED = "parked"
    READY = "ready"
    PROPOSED = "proposed"
    STALE = "stale"
    MERGED = "merged"
    DECLINED = "declined"


# What the issue and the terminal call each status.
WORDS: dict[str, str] = {
    Status.WORKING: "in progress",
    Status.REJECTED: "rejected",
    Status.UNREPRODUCED: "waiting for more evidence",
    Status.FAILED: "no fix was found",
    Status.NO_ROOM: "waiting for a trim",
    Status.PARKED: "parked for a person",
    Status.READY: "accepted, and a fix is ready",
    Status.PROPOSED: "accepted, and a fix is proposed",
    Status.STALE: "the fix is out of date",
    Status.MERGED: "accepted, and the fix is merged",
    Status.DECLINED: "a person declined the fix",
}
_WITHOUT_FIX = {Status.REJECTED, Status.UNREPRODUCED, Status.FAILED, Status.NO_ROOM, Status.PARKED}
# An attempt starts as WORKING. A status that is no key here ends it.
TRANSITIONS = {
    Status.WORKING: {Status.WORKING, Status.READY, *_WITHOUT_FIX},
    Status.READY: {Status.PROPOSED, Status.STALE, Status.MERGED, Status.DECLINED},
    Status.PROPOSED: {Status.STALE, Status.MERGED, Status.DECLINED},
}
# The fix belongs on a branch.
PENDING = (Status.READY, Status.PROPOSED)
# The next night takes it up again without being asked.
UNFINISHED = (Status.WORKING, Status.STALE)
# The issue can be closed.
SETTLED = (Status.REJECTED, Status.MERGED, Status.DECLINED)
NEEDS_PERSON = (Status.FAILED, Status.PARKED)
# These do not use up one of the finding's attempts.
UNCOUNTED = (Status.STALE, Status.NO_ROOM)
