"""Wait for what another process does."""

import sys
import time
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("skillmend")


def until(look, seconds=120):
    """What `look` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return seen
