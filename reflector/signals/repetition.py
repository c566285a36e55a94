"""Did the user have to say something again?"""

import re
from collections import deque

from rapidfuzz.fuzz import ratio

_SAYS_SO = re.compile(
    r"\b(?:i (?:already|just) (?:told|said|asked)|(?:as|like) i (?:already )?(?:said|told you)"
    r"|i(?:'ve| have) (?:already )?told you|i told you|how many times|for the \w+ time,)"
    r"|(?:さっき|前に)も言|何度も言|言いましたよね|言ったよね|아까도? 말했|말했잖|몇 번을 말"
    r"|我(?:已经|已經|刚才|剛才|剛剛|刚刚|不是)(?:说|說|講|讲)(?:过|過|了)|再[说說]一[遍次]"
)
# What people ask for anew after each piece of work.
_ROUTINE = re.compile(
    r"(?:(?:ok(?:ay)?|yes|good|great|now|please|can you|could you|let'?s|and|then)\W+)*"
    r"(?:commit|push|continue|proceed|go (?:on|ahead)|review|re-?run|merge|rebase|check|next"
    r"|(?:create|open|update) (?:a |the )?(?:draft )?pr|[/@!$])"
)
_DETAIL = re.compile(r"\S*[\d/]\S*|\w+\.\w+")
_SHORTEST = 16  # In UTF-8, so that a few Chinese characters say as much as a few words.
_LONGEST = 600
_ALIKE = 85


class Repetitions:
    def __init__(self) -> None:
        self._earlier: deque[str] = deque(maxlen=4)

    def repeats(self, text: str) -> bool:
        plain = " ".join(text[: _LONGEST + 1].lower().split())
        if len(plain.encode()) < _SHORTEST or len(text) > _LONGEST or _ROUTINE.match(plain):
            return False
        found = any(_alike(plain, earlier) for earlier in self._earlier)
        self._earlier.append(plain)
        return found


def says_it_is_repeated(text: str) -> bool:
    return bool(_SAYS_SO.search(text[:300].lower()))


def _alike(text: str, earlier: str) -> bool:
    """The same request about another file or number is a new one."""
    if earlier.rstrip(".!") in text and len(text) < 2 * len(earlier):
        return True
    alike = ratio(text, earlier, score_cutoff=_ALIKE)
    return bool(alike) and _DETAIL.findall(text) == _DETAIL.findall(earlier)
