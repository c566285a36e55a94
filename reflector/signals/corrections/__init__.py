"""Is a human turn a correction? Decided offline, in English, Japanese, Korean and Chinese."""

import re

from reflector.signals.corrections.features import TurnContext, features_of
from reflector.signals.corrections.weights import shipped_weights

__all__ = ["TurnContext", "is_correction"]

# The user owns a mistake, picks an option, or lets the agent go on. The weights cannot tell whose
# mistake a word such as "wrong" is about.
_NO_FAULT = re.compile(
    r"\bmy (?:bad|mistake|fault|error|typo)\b|\bi(?:'m| am| was) (?:wrong|mistaken|confused about)"
    r"|\bi(?:'ve| have| had)? (?:just |totally |must have )?(?:mis(?:understood|read|spoke|typed"
    r"|remembered)|(?:messed|mixed|screwed) (?:\w+ )?up|made a (?:mistake|typo)"
    r"|got (?:it|that) wrong|(?:gave|sent|told|pasted|typed|copied|used|ran|had"
    r"|was (?:on|in|looking at)) (?:you )?the wrong)"
    r"|^\W*i(?:'d| would)? (?:prefer|like|pick|choose) (?:option |number |the )?#?"
    r"(?:\d|[a-d]|first|second|third|last|former|latter)(?: one| option)?\W*$"
    r"|\b(?:limits?|quota|credits?|usage)\b.{0,30}\b(?:reset|back|restored|renewed|topped up)\b"
    r".{0,30}\b(?:continue|go on|resume|carry on|proceed|keep going)\W*$"
    r"|我(?:搞|弄|说|說|记|記|看|写|寫|理解)[错錯]|是我的[错錯]|(?:私|僕|こちら)の(?:勘違い|ミス|間違い)"
    r"|勘違いして(?:い?ました|た)|(?:제|내)가 (?:잘못|착각)|(?:제|내) 실수",
    re.I,
)
# With one of these cues, the turn complains all the same.
_COMPLAINTS = frozenset({"blames", "persists", "why_you"})


def is_correction(text: str, context: TurnContext) -> bool:
    """Whether the user says that the agent did something wrong or unwanted."""
    if context.first or not text.strip():
        return False
    features = features_of(text, context)
    if shipped_weights().score(features) <= 0:
        return False
    return bool(features.cues & _COMPLAINTS) or not _NO_FAULT.search(text[:200].replace("’", "'"))
