"""Run one half of the trial. Answers are cached, so under handoff a rerun goes on from them."""

import argparse
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.listener import Listener
from benchmarks.trial import cases, tables
from benchmarks.trial.edits import REVIEWERS, try_edit, try_reviewer
from benchmarks.trial.findings import try_finding
from skillmend_core.errors import AnswerPending


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["tune", "report"])
    parser.add_argument("--model", required=True)
    parser.add_argument("--logs", type=int, default=2, help="in how many logs each was seen")
    parser.add_argument("--reviewers", type=int, metavar="REPEATS", help="compare reviewers")
    parser.add_argument("--only", default="", help="the cases whose id holds this")
    parser.add_argument("--details", type=Path, help="write each case's result here, as JSON")
    args = parser.parse_args()
    jobs = [(case, job) for case, job in _jobs(args) if args.only in case["id"]]
    askers = [Listener(args.model) for _ in jobs]
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(lambda job, asker: job[1](asker), jobs, askers))
    if args.details:
        args.details.write_text(json.dumps(rows, indent=1, ensure_ascii=False), "utf-8")
    if questions := [
        {"question": str(handoff.question), "topic": case["id"]}
        for (case, _), asker in zip(jobs, askers, strict=True)
        for handoff in asker.waiting()
    ]:
        print(json.dumps({"questions": questions}))
        sys.exit(AnswerPending.exit_code)
    findings, edits = [r for r in rows if "status" in r], [r for r in rows if "passed" in r]
    print(
        *(tables.reviewers(rows) if args.reviewers else tables.targets(findings, edits)), sep="\n"
    )


def _jobs(args: argparse.Namespace) -> list[tuple[dict[str, str], Callable[[Listener], Any]]]:
    half, loaded = args.half, cases.load(args.half)
    if args.reviewers:
        return [
            (case, partial(try_reviewer, half, case, reviewer=reviewer, repeat=repeat))
            for case in loaded["edit"]
            for reviewer in REVIEWERS
            for repeat in range(args.reviewers)
        ]
    return [
        *((case, partial(try_finding, half, case, logs=args.logs)) for case in loaded["finding"]),
        *((case, partial(try_edit, half, case)) for case in loaded["edit"]),
    ]


main()
