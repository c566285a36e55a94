"""Did the user have to give an instruction again?"""

import re
from collections import deque

_SAYS_SO = re.compile(
    r"\b(?:i (?:already|just) (?:told|said|asked)|(?:as|like) i (?:already )?(?:said|told you)"
    r"|i(?:'ve| have) (?:already )?told you|i told you|how many times (?:do|have|must) i"
    r"|for the (?:second|third|last) time[,:])|what i said was|^(?:once |but )?again[,:]"
    r"|(?:さっき|前に)も言|何度も言|言いましたよね|言ったよね|아까도? 말했|말했잖|몇 번을 말"
    r"|我(?:已经|已經|刚才|剛才|剛剛|刚刚|不是)(?:说|說|講|讲)(?:过|過|了)|再[说說]一[遍次]"
)
# What people ask for anew after each piece of work.
_ROUTINE = re.compile(
    r"(?:(?:ok(?:ay)?|yes|good|great|now|please|can you|could you|let'?s|and|then)\W+)*"
    r"(?:(?:commit|push|continue|proceed|go|get back|review|re-?run|merge|rebase|check|reply|say"
    r"|ask|(?:create|open|update) (?:a |the )?(?:draft )?pr)\b|[/@!$])"
)
# A standing rule, which the user should have to give only once.
_RULE = re.compile(
    r"\b(?:don'?t|do not|never|always|must|instead of|make sure|remember to|, not|before \w+ing)\b"
    r"|^(?:please )?(?:use|keep|only|stop|avoid)\b"
    r"|ないで|必ず|使って|지 ?마|반드시|항상|말고|不要|[请請]用|一定要|必[须須]"
)
_SENTENCE_END = re.compile(r"(?<=[.!?。！？])(?:\s+|(?<=[。！？]))|\n")
_WORD = re.compile(r"[a-z0-9][a-z0-9_'./-]*")
_PAIR = re.compile(r"(?=([^\W\x00-\x7f]{2}))")
_FILLER = frozenset(
    {"a", "an", "the", "to", "of", "in", "it", "is", "i", "you", "we", "and", "for", "this", "that"}
    | {"please", "again", "said", "ok", "do", "not", "don't", "never", "always", "instead"}
)
_MOST = 0.75
_LONGEST = 600
_FEWEST_IN_RULE = 2
_FEWEST_IN_TASK = 4


class Repetitions:
    def __init__(self) -> None:
        self._rules: deque[frozenset[str]] = deque(maxlen=30)
        self._tasks: deque[frozenset[str]] = deque(maxlen=2)

    def repeats(self, text: str, complains: bool) -> bool:
        """A rule given before, or a task that was just given. Long texts are pasted, not said."""
        if len(text) > _LONGEST:
            return False
        plain = text.lower().replace("’", "'")
        rules = _rules(plain) if _RULE.search(plain) else []
        task = _terms(plain)
        # Beside a new request, a rule is a reminder and no complaint.
        meant = [rule for rule in rules if complains or len(rule) >= _MOST * len(task)]
        found = any(_restates(rule, earlier, _MOST) for rule in meant for earlier in self._rules)
        self._rules.extend(rules)
        if not (_ROUTINE.match(plain) or "?" in plain or "？" in plain):
            found = found or any(_restates(task, earlier, 1) for earlier in self._tasks)
            if len(task) >= _FEWEST_IN_TASK:
                self._tasks.append(task)
        return found


def says_it_is_repeated(text: str) -> bool:
    return bool(_SAYS_SO.search(text[:300].lower()))


def _rules(text: str) -> list[frozenset[str]]:
    sentences = (one for one in _SENTENCE_END.split(text) if not one.endswith(("?", "？")))
    rules = (_terms(sentence) for sentence in sentences if _RULE.search(sentence))
    return [rule for rule in rules if len(rule) >= _FEWEST_IN_RULE]


def _terms(text: str) -> frozenset[str]:
    """Words, and pairs of characters in scripts that may have no spaces."""
    words = {word.rstrip(".") for word in _WORD.findall(text)} - _FILLER
    return frozenset(words if text.isascii() else words.union(_PAIR.findall(text)))


def _restates(terms: frozenset[str], earlier: frozenset[str], share: float) -> bool:
    return len(terms & earlier) >= share * len(earlier) and len(terms) <= 2 * len(earlier) + 2
