"""Run cases through the installed command. Under handoff, answer the questions and run it again."""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.trial import cases, tables
from benchmarks.trial.runner import advance
from skillmend_core.errors import AnswerPending


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help=f"TOML files, as in {cases.FOLDER}")
    parser.add_argument("--model", required=True)
    parser.add_argument("--work", type=Path, required=True, help="keeps repositories and results")
    parser.add_argument("--only", default="", help="the cases whose id or group holds this")
    args = parser.parse_args()
    results = [
        advance(case, args.work.resolve(), args.model)
        for file in args.files
        for case in cases.load(file)
        if args.only in case.id or args.only in case.fields["group"]
    ]
    if questions := [q | {"topic": r["id"]} for r in results for q in r["questions"]]:
        print(json.dumps({"questions": questions}))
        sys.exit(AnswerPending.exit_code)
    print(*tables.by_group(results), sep="\n")


main()
