"""Make the shipped weights: `python -m benchmarks.corrections.train CORPUS`. Needs scikit-learn."""

from array import array
from collections.abc import Iterator, Sequence
from math import log
from pathlib import Path

from msgspec import json
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.corrections.data import HERE, Example, real, written
from benchmarks.timing import run
from reflector.signals.corrections.features import BUCKETS, features_of
from reflector.signals.corrections.weights import WEIGHTS_FILE, Weights

# The chance above which a turn is flagged. Cues fit the training turns better than new ones, so
# the model is too sure that a turn without them is harmless.
_THRESHOLD = 0.22
_INVERSE_PENALTY = 0.5
_WRITTEN_WEIGHT = 0.4
# A larger input is penalised less.
_BUCKET_GAIN = _OFFSET_GAIN = 3


def fit(examples: Sequence[Example]) -> Weights:
    rows = [(row, example) for example in examples for row in _rows(example)]
    columns = DictVectorizer()
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000).fit(
        columns.fit_transform([row for row, _ in rows]),
        [example.correction for _, example in rows],
        sample_weight=[1 if example.source else _WRITTEN_WEIGHT for _, example in rows],
    )
    learnt = dict(zip(columns.feature_names_, model.coef_[0], strict=True))
    buckets = [learnt.get(f"#{bucket}", 0) * _BUCKET_GAIN for bucket in range(BUCKETS)]
    scale = 127 / max(map(abs, buckets))
    return Weights(
        version=1,
        bias=round((model.intercept_[0] - log(_THRESHOLD / (1 - _THRESHOLD))) * scale),
        named={name: round(value * scale) for name, value in learnt.items() if name[0].isalpha()},
        buckets=array("b", (round(value * scale) for value in buckets)).tobytes(),
    )


def _rows(example: Example) -> Iterator[dict[str, float]]:
    """A turn with its cues, and again without, so that the words learn to do when no cue matches.

    Names with "@" are offsets for training only: corrections are far commoner in the written set.
    """
    turn = features_of(example.text, example.context)
    row = {f"#{bucket}": turn.bucket_share * _BUCKET_GAIN for bucket in turn.buckets}
    row |= dict.fromkeys(turn.facts, 1)
    if not example.source:
        row["@written"] = _OFFSET_GAIN
    yield row | dict.fromkeys(turn.cues, 1)
    yield row | {"@no cues": _OFFSET_GAIN}


def main(corpus: Path) -> None:
    examples = [
        *real(corpus, corpus / "everyday/labels.jsonl"),
        *real(corpus, HERE / "labels.jsonl"),
        *written("examples"),
    ]
    WEIGHTS_FILE.write_bytes(json.format(json.encode(fit(examples)), indent=1) + b"\n")
    print(f"Trained on {len(examples)} turns. Wrote {WEIGHTS_FILE}.")


if __name__ == "__main__":
    run(main)
