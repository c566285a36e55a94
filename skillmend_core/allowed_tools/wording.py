"""Words that forbid a step, or give it to someone other than the agent."""

import re
from functools import lru_cache

SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!e\.g\.)(?<!i\.e\.)\s+|[。！？；]")
_NEGATION = re.compile(
    r"\b(never|avoid|(do|must|should|shall|may|need) not|(don|mustn|shouldn|can)['’]t|cannot|"
    r"not (to )?(run|use|call|execute)|no need|under no|without (running|using)|instead of|"
    r"rather than|refrain|skip(?= \W))\b|\bnot(?= \ufffc)|[❌🚫✗]|不要|不得|切勿|禁止",
    re.I,
)
CONDEMNED = re.compile(
    r"\b(forbidden|prohibited|not allowed|banned|deprecated|off.limits|(never|not) be (run|used))\b"
    r"|しない|禁止|いけません|いけない|지 마|금지",
    re.I,
)
_BAD_EXAMPLE = re.compile(
    r"^\W*(bad|wrong|incorrect|dangerous|don['’]?ts?)\b|anti-?pattern|\bmistakes\b|red flags", re.I
)
SOMEONE_ELSE = re.compile(
    r"\b(ask|tell|remind|instruct|advise|have|let) (the |a )?(user|them|human|maintainer)\b"
    r"(?! (asks|says|wants))(?![^,]{0,60}, (and )?then)|\b(suggest|recommend)s?\b"
    r"|\b(users?|they|ci|pipeline|hook|humans?|maintainers?|developers?) "
    r"((will|can|may|might|should|must|would|already|often|to|has to) )*(runs?|ran)\b"
    r"|\b(used to|previously|formerly)\b",
    re.I,
)
# Before a quotation or a colon, these make what follows a message for the user.
MESSAGE = re.compile(
    r"\b(tell|warn|inform|notify|say|print|display|show|report|reply|respond|output|emit|message"
    r"|warning|error|abort with|stop with|exit with)\b[^.\"“]{0,50}$|表示|伝え|告诉|提示|警告",
    re.I,
)
_DOUBLE_NEGATIVE = re.compile(r"\b(don['’]t|do not|never) ((forget|fail) to|skip)|\bto avoid", re.I)
# "If the tests do not pass:" forbids nothing. "If it is dirty do not run:" does.
_CONDITION = re.compile(
    r"^\W*(if|when|unless|until) (?!not\b)"
    r"(?>(?:(?!\b(never|avoid|run|use)\b)[^,:])*)([,:]|(?<!\s)$)",
    re.I,
)
_NEW_ORDER = re.compile(r"(?:[,—–]| -|\bbut) (?:instead |always |just |then )?(?=run\b|use )", re.I)


@lru_cache(maxsize=1024)
def forbids(text: str) -> bool:
    return bool(is_negated(text) or CONDEMNED.search(text) or _BAD_EXAMPLE.search(text))


def is_negated(text: str) -> bool:
    """A negation holds until a new order starts, as in "you cannot build yet, run ..."."""
    text = _DOUBLE_NEGATIVE.sub("", _CONDITION.sub("", text))
    return bool(_NEGATION.search(_NEW_ORDER.split(text)[-1]))
