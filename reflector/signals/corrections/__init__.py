"""Is a human turn a correction? Decided offline, in English, Japanese, Korean and Chinese."""

from reflector.signals.corrections.features import TurnContext, features_of
from reflector.signals.corrections.weights import shipped_weights

__all__ = ["TurnContext", "is_correction"]


def is_correction(text: str, context: TurnContext) -> bool:
    """Whether the user says that the agent did something wrong or unwanted."""
    if context.first or not text.strip():
        return False
    return shipped_weights().score(features_of(text, context)) > 0
