"""Small operations on text that several packages need."""

from collections.abc import Callable, Container
from hashlib import sha256
from typing import Any


def digest(*texts: str) -> str:
    """A short name for the texts. Records store it, so it must never change."""
    return sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def map_strings(value: object, change: Callable[[str], str], but: Container[str] = ()) -> Any:
    """JSON data with each string changed, except under the keys in `but`."""
    if isinstance(value, dict):
        return {k: v if k in but else map_strings(v, change, but) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(inner, change, but) for inner in value]
    return change(value) if isinstance(value, str) else value
