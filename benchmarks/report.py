"""`skillmend report` on 1 GB of logs beside SkillOpt's digest, and its memory on one such log."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import SKILLMEND, Command, compare, everyday_logs, install_peer, run

LOG_BYTES = 10**9
DIGEST = """
import pathlib, sys
from skillopt_sleep.harvest import digest_transcript
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    digest_transcript(str(path))
"""
UUID_START = re.compile(rb"[0-9a-f]{4}(?=-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)")


def copies(folder: Path, size: int) -> Iterator[bytes]:
    """The logs over and over, with new ids each time, up to a total size."""
    logs = [UUID_START.split(path.read_bytes()) for path in sorted(folder.rglob("*.jsonl"))]
    for round_ in count():
        for pieces in logs:
            yield (data := (b"%04x" % round_).join(pieces))
            size -= len(data)
            if size <= 0:
                return


def main(corpus: Path) -> None:
    logs = everyday_logs(corpus)
    peer = install_peer("skillopt==0.2.0", "python")
    with TemporaryDirectory() as scratch:
        for number, data in enumerate(copies(logs, LOG_BYTES)):
            Path(scratch, f"{number}.jsonl").write_bytes(data)
        ours = Command("skillmend report", [SKILLMEND, "report", "--json", scratch], exit_codes=[0])
        theirs = Command("SkillOpt digest", [peer, "-c", DIGEST, scratch], exit_codes=[0])
        alone = [replace(ours, name="skillmend report, on one core", one_core=True)]
        # The peer uses one core anyway. It comes first, so each ratio is our speed over its.
        compare("1 GB of logs", [theirs, ours, *alone * (sys.platform == "linux")], repeats=2)
    with TemporaryDirectory() as scratch:
        big = Path(scratch, "big.jsonl")
        with big.open("wb") as file:
            file.writelines(copies(logs / "claude-code", LOG_BYTES))
        ours = Command("skillmend report", [SKILLMEND, "report", "--json", big], exit_codes=[0])
        compare("One log of 1 GB, on a machine's first run", [ours], repeats=1, cold=True)


if __name__ == "__main__":
    run(main)
