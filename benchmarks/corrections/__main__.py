"""Validate by source: `python -m benchmarks.corrections CORPUS`. Needs scikit-learn."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.corrections.data import HERE, Example, real, written
from benchmarks.corrections.train import fit
from benchmarks.timing import run
from reflector.signals.corrections import TurnContext
from reflector.signals.corrections.features import features_of
from reflector.signals.corrections.weights import Weights


def main(corpus: Path) -> None:
    labelled = real(corpus, corpus / "everyday/labels.jsonl")
    added = real(corpus, HERE / "labels.jsonl")
    training = [*labelled, *added, *written("examples")]
    # Each repository is judged by weights that saw none of it. Written turns belong to none.
    weights = {
        source: fit([one for one in training if not source or one.source != source])
        for source in {one.source for one in training}
    }
    held_out = [
        one._replace(context=TurnContext(after_edit=number % 2 == 0))
        for number, one in enumerate(written("held-out"))
    ]
    print("| Turns | Language | Count | Corrections | Precision | Recall | F1 | False alarms |")
    print("|---|---|---:|---:|---:|---:|---:|---:|")
    for title, examples in (("corpus", labelled), ("added", added), ("held-out", held_out)):
        for language in [*sorted({one.language for one in examples}), "all"]:
            chosen = [one for one in examples if language in (one.language, "all")]
            print(f"| {title} | {language} | {_figures(chosen, weights)} |")


def _figures(examples: Sequence[Example], weights: dict[str, Weights]) -> str:
    tally = Counter((_flags(weights[one.source], one), one.correction) for one in examples)
    hits, alarms, misses = tally[True, True], tally[True, False], tally[False, True]
    shares = (
        hits / max(hits + alarms, 1),
        hits / max(hits + misses, 1),
        2 * hits / max(2 * hits + alarms + misses, 1),
        alarms / max(alarms + tally[False, False], 1),
    )
    return " | ".join([str(len(examples)), str(hits + misses), *(f"{s:.2f}" for s in shares)])


def _flags(weights: Weights, one: Example) -> bool:
    return not one.context.first and weights.score(features_of(one.text, one.context)) > 0


if __name__ == "__main__":
    run(main)
