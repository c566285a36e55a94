"""Score the leak scan and the mask on a labelled set: `python -m benchmarks.score_leaks SET.jsonl`.

Each line of the set is `{"file": name, "text": ..., "secret": value, "kind": ...}`. The secret is
spelled as in the text, and is null for a look-alike.
"""

import argparse
import json
import os
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import SKILLMEND
from skillmend_core.leaks import Scanner


@dataclass(frozen=True)
class Case:
    file: str
    text: str
    secret: str | None
    kind: str

    def secret_spans(self) -> list[range]:
        spans, start = [], -1
        while self.secret and (start := self.text.find(self.secret, start + 1)) >= 0:
            spans.append(range(start, start + len(self.secret)))
        return spans


def read_cases(path: Path) -> list[Case]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    cases = [Case(row["file"], row["text"], row["secret"], row["kind"]) for row in rows]
    for number, case in enumerate(cases, 1):
        if case.secret is not None and not case.secret_spans():
            raise SystemExit(f"Case {number} lacks its secret. Spell it as the text does.")
    return cases


def reported_lines(cases: list[Case], command: Path) -> dict[int, set[int]]:
    """By case, the lines on which the command reports a leak in the text."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "cases")
        for number, case in enumerate(cases):
            parts = [part for part in case.file.split("/") if part not in ("", "..")]
            path = folder.joinpath(str(number), *parts)
            path.parent.mkdir(parents=True)
            path.write_bytes(case.text.encode())
        env = {"HOME": scratch, "PATH": os.defpath}
        done = subprocess.run([command, "scan", "--json"], cwd=folder, env=env, capture_output=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr.decode())
    lines = defaultdict(set)
    for leak in json.loads(done.stdout)["leaks"]:
        if leak["rule"] not in ("forbidden-file", "file-name"):
            lines[int(leak["file"].partition("/")[0])].add(leak["line"])
    return lines


def is_found(case: Case, lines: set[int]) -> bool:
    """A leak has to be reported on a line of the secret."""
    return any(
        case.text.count("\n", 0, span.start) < line <= case.text.count("\n", 0, span.stop - 1) + 1
        for span in case.secret_spans()
        for line in lines
    )


def is_masked(case: Case) -> bool:
    """Each of the secret's letters and digits has to go, wherever it stands."""
    masked = {i for start, end, _ in Scanner().spans_to_mask(case.text) for i in range(start, end)}
    return all(i in masked for span in case.secret_spans() for i in span if case.text[i].isalnum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--command", type=Path, default=SKILLMEND, help="the skillmend that scans")
    arguments = parser.parse_args()
    cases = read_cases(arguments.set)
    lines = reported_lines(cases, arguments.command.absolute())
    secrets = {n: case for n, case in enumerate(cases) if case.secret is not None}
    harmless = {n: case for n, case in enumerate(cases) if case.secret is None}
    missed = [n for n, case in secrets.items() if not is_found(case, lines[n])]
    unmasked = [n for n, case in secrets.items() if not is_masked(case)]
    alarms = [n for n in harmless if lines[n]]
    for title, count, total in (
        ("Recall of scan", len(secrets) - len(missed), len(secrets)),
        ("Recall of the mask", len(secrets) - len(unmasked), len(secrets)),
        ("False alarms", len(alarms), len(harmless)),
    ):
        print(f"{title}: {count} of {total} ({count / max(total, 1):.1%})")
    for title, numbers in (("Missed", missed), ("Not masked", unmasked), ("False alarm", alarms)):
        for n in numbers:
            print(f"{title}: case {n + 1}, {cases[n].kind}, {cases[n].text[:160]!r}")


if __name__ == "__main__":
    main()
