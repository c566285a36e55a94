"""Is a human turn a correction? Decided offline, in English, Japanese, Korean and Chinese."""

import re
from typing import NamedTuple

_CUE = re.compile(
    r"you (?:missed|forgot|broke)|not what i|\bwrong\b|\bstill (?:fail|not|broken)|^no,"
    r"|틀렸|違う|不对|不對"
)


class TurnContext(NamedTuple):
    """What happened just before a human turn."""

    first: bool = False  # No agent reply yet in this conversation.
    after_interrupt: bool = False
    after_denial: bool = False
    after_edit: bool = False  # The agent changed files since the last human turn.


def is_correction(text: str, context: TurnContext) -> bool:
    """Whether the user says that the agent did something wrong or unwanted."""
    return not context.first and _CUE.search(text[:2000].lower()) is not None
