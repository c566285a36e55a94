"""A question as the two texts that providers take."""

from skillmend_core.templates import render


def system(prefix: str) -> str:
    """The stable part, which a provider can cache."""
    return _sendable(render(__package__, "system", prefix=prefix))


def message(text: str, schema: str = "") -> str:
    """Give `schema` where the model would not otherwise see it."""
    return _sendable(render(__package__, "question", text=text, schema=schema))


def _sendable(text: str) -> str:
    """Logs hold halves of surrogate pairs, which providers refuse."""
    return text.encode(errors="replace").decode()
