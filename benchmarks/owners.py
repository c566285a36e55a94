"""Score whom `reflect`'s model names as the owner of trouble, against labelled signals.

    python -m benchmarks.owners CORPUS LABELS.jsonl --model handoff

Under `handoff` it lists the questions and exits with 75: have them answered, then run it again.
A label has the `file` in CORPUS, `line`, `kind`, `trouble` and `owner` of a signal. The labelled
signals are screened among all the other moments of their logs, as in a night.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from reflector.findings.moments import Moment, moments_in
from reflector.findings.ownership import Owners
from reflector.findings.screening import Incident, batches, screen
from reflector.signals.model import Log
from reflector.signals.read import read_logs
from skillmend.wiring import open_run
from skillmend_core.system.git import Git
from skillmend_core.targets.target import Target


class _EveryLog(Owners):
    def is_here(self, log: Log) -> bool:
        return True

    def instructions_for(self, log: Log) -> Target:
        return Target(self.root, "AGENTS.md")


@click.command()
@click.argument("corpus", type=Path)
@click.argument("labels", type=Path)
@click.option("--model", default="handoff")
def score(corpus: Path, labels: Path, model: str) -> None:
    rows = [json.loads(line) for line in labels.read_text("utf-8").splitlines()]
    logs = read_logs(sorted({corpus.resolve() / row["file"] for row in rows}))
    with TemporaryDirectory() as folder:
        git = Git(Path(folder))
        git.run("init", "-q")
        run = open_run(git.root, model, dry_run=True)
        owners, scanner = _EveryLog(git, git.root, [], run.settings), run.scanner()
        moments = [m for log in logs for m in moments_in(log, owners, scanner) if not m.signature]
    troubles: dict[str, Incident] = {}
    for number, batch in enumerate(batches([Incident([moment]) for moment in moments])):
        with run.summary.noting(f"Batch {number}"):
            found = screen(run.askers[0].about(f"batch {number}"), batch)
            troubles |= {incident.example.id: incident for incident in found}
    for error in run.summary.errors + run.summary.waiting:
        print(f"{error.what}: {error.why}")
    for handoff in run.askers[0].waiting():
        print(f"Question: {handoff.question}")
    if run.summary.exit_code or run.summary.waiting:
        sys.exit(run.summary.exit_code or 3)
    places = {(moment.file, moment.line, moment.kind): moment for moment in moments}
    judged = []
    for row in rows:
        file = str(corpus.resolve() / row["file"])
        near = ((file, row["line"] + step, row["kind"]) for step in (0, -1, 1, -2, 2))
        judged.append((row, next((places[key] for key in near if key in places), None)))
    _print_scores(judged, troubles)


def _print_scores(
    judged: list[tuple[dict[str, object], Moment | None]], troubles: dict[str, Incident]
) -> None:
    """A labelled signal that is no longer detected counts as one with no owner."""
    results: dict[str, list[bool]] = {}
    for row, moment in judged:
        found = troubles.get(moment.id) if moment else None
        named = found.owner.name.rpartition(":")[2] if found and found.owner else None
        owner = str(row["owner"]).rpartition(":")[2] if row["owner"] else None
        groups = {
            "The right owner, of all signals": True,
            "... of those with something loaded": moment and moment.loaded,
            "... of those that have an owner": owner,
            "... of those that the model gave an owner": named,
        }
        for group in filter(groups.get, groups):
            results.setdefault(group, []).append(named == owner)
        if row["trouble"] is not None:
            results.setdefault("Right about trouble", []).append(bool(found) == row["trouble"])
    for group, hits in results.items():
        print(f"{group}: {sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.2f})")


if __name__ == "__main__":
    score()
