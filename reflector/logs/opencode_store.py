"""OpenCode's SQLite database, which holds all its sessions and may be in use."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from reflector.logs.lines import MAX_LINE, NotALog
from reflector.logs.reference import LogRef

_MAGIC = b"SQLite format 3\0"
# The index answers both subqueries, so that listing the sessions reads none of their text.
_SESSIONS = """
    SELECT id, time_updated,
        (SELECT count(*) FROM part WHERE session_id = session.id),
        (SELECT time_updated FROM part WHERE session_id = session.id ORDER BY rowid DESC LIMIT 1)
    FROM session
"""
_MESSAGES = f"""
    SELECT id, CAST(CASE WHEN length(CAST(data AS BLOB)) < {MAX_LINE} THEN data END AS BLOB)
    FROM message WHERE session_id = ? ORDER BY time_created, id
"""
_PART_ROWS = "SELECT message_id, rowid FROM part WHERE session_id = ? ORDER BY id"
_PART = f"""
    SELECT CAST(CASE WHEN length(CAST(data AS BLOB)) < {MAX_LINE} THEN data END AS BLOB)
    FROM part WHERE rowid = ?
"""


def places() -> list[Path]:
    folder = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "opencode"
    if chosen := os.environ.get("OPENCODE_DB"):
        return [folder / chosen]
    # Each release channel has a database of its own.
    return sorted(folder.glob("opencode*.db"))


def is_database(start: bytes) -> bool:
    return start.startswith(_MAGIC)


def sessions(path: Path) -> list[LogRef]:
    with connect(path) as database:
        return [
            LogRef(path, str(session), _seconds(changed, latest), f"{changed} {parts} {latest}")
            for session, changed, parts, latest in database.execute(_SESSIONS)
        ]


def session_row(database: sqlite3.Connection, session: str) -> dict[str, object]:
    found = database.execute("SELECT * FROM session WHERE id = ?", (session,))
    return dict(
        zip((column[0] for column in found.description), found.fetchone() or (), strict=False)
    )


def messages(database: sqlite3.Connection, session: str) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """Each message's JSON, and that of its parts. One over the limit comes as an empty one."""
    rows = defaultdict(list)
    for message, row in database.execute(_PART_ROWS, (session,)):
        rows[message].append(row)
    for message, data in database.execute(_MESSAGES, (session,)):
        parts = (part for row in rows[message] for (part,) in database.execute(_PART, (row,)))
        yield data or b"", (part or b"" for part in parts)


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only snapshot. In WAL mode it neither blocks OpenCode nor misses what that wrote."""
    path = path.resolve()
    # SQLite must make the WAL's files if they are not there. Where it cannot, nobody is writing.
    frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    address = f"{path.as_uri()}?mode=ro&immutable={frozen:d}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.execute("BEGIN")
            yield database
    except (sqlite3.Error, UnicodeError) as error:
        raise NotALog(
            f"{path} could not be read as OpenCode's database: {error}. "
            "If it is one, try again, or give the output of `opencode export`."
        ) from error


def _seconds(*milliseconds: object) -> float:
    return max((time for time in milliseconds if isinstance(time, int)), default=0) / 1000
