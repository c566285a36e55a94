"""Is a human turn a correction? Decided offline, in English, Japanese, Korean and Chinese."""

from reflector.signals.corrections.features import TurnContext, features
from reflector.signals.corrections.weights import shipped_weights

__all__ = ["TurnContext", "is_correction"]


def is_correction(text: str, context: TurnContext) -> bool:
    """Whether the user says that the agent did something wrong or unwanted."""
    return not context.first and shipped_weights().score(features(text, context)) > 0
