"""A linear model over a turn's features. `benchmarks/corrections/train.py` makes its weights."""

from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct, json

from reflector.signals.corrections.features import Features

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Weights(Struct):
    """Whole numbers, on a scale on which each bucket's weight fits in one signed byte."""

    version: Literal[1]
    bias: int
    named: dict[str, int]
    buckets: bytes

    def score(self, turn: Features) -> float:
        """Above zero for a correction."""
        signed = memoryview(self.buckets).cast("b")
        wording = sum(map(signed.__getitem__, turn.buckets)) * turn.bucket_share
        return self.bias + wording + sum(self.named.get(name, 0) for name in turn.facts | turn.cues)


@cache
def shipped_weights() -> Weights:
    return json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)
