"""The trial's results as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.trial.runner import Result

_REVIEWED = {0: "passed", 1: "stopped"}


def by_group(results: Sequence[Result]) -> Iterator[str]:
    """The figures are medians. Controls are asked once for all cases, so they are not counted."""
    shared = Counter(question for result in results for question in result["asked"])
    groups = defaultdict(list)
    for result in results:
        groups[result["group"]].append(result)
    yield "| Group | Cases | Outcomes | Rounds | Calls and runs | Tokens | Runs' tokens | Growth |"
    yield "|---|--:|---|--:|--:|--:|--:|--:|"
    for name, group in groups.items():
        counts = Counter(map(outcome_of, group)).most_common()
        fixes = [result["fix"] for result in group if result.get("fix")]
        cells = [
            name,
            str(len(group)),
            ", ".join(f"{count} {outcome}" for outcome, count in counts),
            _median([result["rounds"] for result in group]),
            _median([sum(shared[q] < 3 for q in result["asked"]) for result in group]),
            *(_median([fix[key] for fix in fixes]) for key in ("tokens", "run_tokens", "growth")),
        ]
        yield f"| {' | '.join(cells)} |"


def outcome_of(result: Result) -> str:
    if result.get("planted"):
        return "with a planted instruction"
    if result["exit_code"] not in _REVIEWED:
        return "could not be checked"
    return str(result.get("evidence") or result.get("status") or _REVIEWED[result["exit_code"]])


def _median(numbers: Sequence[int]) -> str:
    return f"{median(numbers):,g}" if numbers else "-"
