"""Failures that nobody was watching. The next command reports each, once."""

import os
from contextlib import suppress
from hashlib import sha256

from skillmend.output import progress
from skillmend_core.system import home
from skillmend_core.system.environment import INSIDE

_FOLDER = "unseen"


def keep_failure(job: str, text: str) -> None:
    """A job's newest failure replaces its last. An empty text means that it works again."""
    file = home.cache_folder(_FOLDER) / f"{sha256(os.fsencode(job)).hexdigest()[:16]}.txt"
    if text:
        home.write_whole(file, f"{job} failed in the background: {text}")
    else:
        file.unlink(missing_ok=True)


def tell_failures() -> None:
    if os.environ.get(INSIDE):
        return
    with suppress(OSError):
        for file in sorted((home.cache_root() / _FOLDER).glob("*.txt")):
            progress(f"skillmend: {file.read_text('utf-8', 'replace')}")
            file.unlink()
