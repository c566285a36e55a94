"""Where logs are: in each client's usual place, or in the files and folders that the user names."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatch
from hashlib import sha256
from pathlib import Path

from reflector.logs import cursor, opencode_store
from reflector.logs.formats import FORMATS, is_own, peek
from reflector.logs.lines import Lines, NotALog
from reflector.logs.reference import LogRef
from skillmend_core.errors import UsageError

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def usual_places() -> list[Path]:
    return [place for known in FORMATS for place in known.places()]


def all_logs(since: datetime | None = None) -> list[LogRef]:
    """The user's own logs, oldest first."""
    return _by_age((file for place in usual_places() for file in _under(place)), since)


def newest_logs(cwd: Path) -> list[LogRef]:
    """The newest session in a working folder, with its sub-agents' files. Empty if it has none."""
    for log in reversed(all_logs()):
        header, path = peek(log), log.path
        if header and not header.agent and not is_own(header) and _ran_in(cwd, header.cwd, path):
            return [
                log,
                *(_stored_subagents(log) if log.session else map(LogRef, subagent_logs(path))),
            ]
    return []


def named_logs(paths: Iterable[Path], since: datetime | None = None) -> list[LogRef]:
    """A folder stands for the logs under it, and a session for its sub-agents' files too."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += _under(path)
        elif path.is_file():
            files += [path, *subagent_logs(path)]
        else:
            raise UsageError(f"{path} is no file or folder. Give a log, or a folder of logs.")
    return _by_age({file.resolve(): file for file in reversed(files)}.values(), since)


def subagent_logs(path: Path) -> list[Path]:
    header = peek(path)
    if not header or header.agent or not re.fullmatch(r"[\w-]{1,100}", header.session):
        return []
    below = {*_under(path.parent / header.session), *_under(path.parent / path.stem / "subagents")}
    if header.client == "cursor" and path.parent.name == path.stem:
        below.update(_under(path.parent / "subagents"))
    beside = [*path.parent.glob("agent-*.jsonl"), *path.parent.glob("rollout-*")]
    sent = (file for file in beside if (other := peek(file)) and other.parent == header.session)
    return sorted(below.union(sent))


def parse_since(text: str) -> datetime:
    """An age such as `7d`, or a date or time, which is local unless it says otherwise."""
    try:
        if age := re.fullmatch(r"(\d+) ?([mhdw])", text.strip().lower()):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        return datetime.fromisoformat(text.strip()).astimezone()
    except (ValueError, OverflowError):
        raise UsageError(
            f"--since cannot read {text!r}. Give an age such as 12h, 7d or 2w, or a date such as "
            "2026-05-01."
        ) from None


def _stored_subagents(log: LogRef) -> list[LogRef]:
    later = (other for other in _sessions(log.path) if other.session != log.session)
    return [one for one in later if (header := peek(one)) and header.parent == log.session]


def _ran_in(cwd: Path, logged: str, path: Path) -> bool:
    if logged:
        return logged in (str(cwd.absolute()), str(cwd.resolve()))
    if cursor.is_project_of(path, str(cwd.resolve())):
        return True
    # Old Gemini logs hold no folder, and lie under its hash.
    return path.parent.parent.name == sha256(os.fsencode(cwd.resolve())).hexdigest()


def _under(folder: Path) -> Iterator[Path]:
    if folder.is_file():
        yield folder
    for root, _, names in os.walk(folder):
        for name in names:
            lower = name.lower()
            wanted = lower.endswith((".jsonl", ".jsonl.zst", ".json")) or fnmatch(
                lower, "opencode*.db"
            )
            if wanted and not lower.endswith((".meta.json", "sessions-index.json")):
                yield Path(root, name)


def _by_age(files: Iterable[Path], since: datetime | None) -> list[LogRef]:
    dated = []
    for file in files:
        # Clients purge old logs while we look.
        with suppress(FileNotFoundError):
            if file.is_file():
                changed = file.stat().st_mtime
                dated += [(log.changed or changed, log) for log in _sessions(file)]
    return [log for time, log in sorted(dated) if not since or time >= since.timestamp()]


def _sessions(file: Path) -> list[LogRef]:
    """If a database cannot be listed, reading it as one log will say why."""
    with suppress(NotALog, OSError):
        if ".json" not in file.name and opencode_store.is_database(Lines(file).start()):
            return opencode_store.sessions(file)
    return [LogRef(file)]
