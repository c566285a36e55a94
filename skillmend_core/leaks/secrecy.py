"""Whether a value looks like a real secret, like documentation, or like neither."""

import re
import string
from operator import add

from skillmend_core.leaks.rule import Looks

# Each letter, then those that commonly follow it in English.
_FOLLOWERS = """
    abcdfgiklmnprstuvwxy baeijlorsuy cacehiklorstuy dadegilorsuy eabcdefghiklmnopqrstuvwxy
    faefilortuy gaeghilnorsuy haeimorstuy iabcdefgklmnoprstvxz jeosu kefins lacdeilostuy
    mabeimopsuy nacdefgiklmnopstuvy oabcdfgijklmnoprstuvwx padehiloprstuwy qu
    rabcdefgiklmnoprstuvy sacefhiklmopqstuwy tacehilmoprstuwy uabcdegilmnprst vaeio waehinors
    xaceipt yelmnopst zaei"""


def _oddness() -> dict[str, float]:
    """For two characters in a row, from 0 if words have them to 1 if only chance does."""
    alphabet = string.ascii_letters + string.digits
    pairs = {a + b: 1.0 for a in alphabet for b in alphabet if not (a + b).isdigit()}
    pairs |= {a + b: 0.5 for a in string.ascii_lowercase for b in string.ascii_uppercase}
    for letters in _FOLLOWERS.split():
        for pair in (letters[0] + second for second in letters[1:]):
            pairs[pair] = pairs[pair.upper()] = pairs[pair.capitalize()] = 0
    return pairs


_ODDNESS = _oddness()
# Random text mixes letters with digits, or the two cases, as words seldom do.
RANDOM_CUE = (
    r"(?:[0-9][A-Za-z]{1,9}[0-9]|[a-z][A-Z][A-Z][a-z]|[A-Z][a-z][A-Z]|[A-Za-z][0-9]{1,9}[A-Za-z])"
    r"[A-Za-z0-9_+/-]{8}"
)
# A secret's end says enough, and its start may be a readable prefix or a URL.
_SAMPLE = 100
_PLACEHOLDER = re.compile(
    r"(?i:example|placeholder|redacted|change[-_]?(?:me|this|it)|replace|dummy|sample|x{5}"
    r"|(?<![a-z0-9])(?:your|fake[-_])|[-_]here$)"
    r"|\.\.\.|\*\*\*|^[$<{\[(%]|\$[{(]|\{\{|\{\w*\}|<\w[^<>]*>"
)
_COUNTING = re.compile(r"(?i)abcdefg|1234567|abc123|a1b2c3|(.)\1{9}")
_STOCK_WORD = re.compile(
    r"(?i)pass|pwd|secret|token|test|demo|admin|mock|key|user|hash"
    r"|argon2|base64|sha-?[125]|utf-?8|aes-?[12]|pbkdf2"
)
_LEET = str.maketrans("@0", "ao")
# A JSON Web Token with no signature, or with the claims of jwt.io's sample.
_STOCK_JWT = re.compile(r"eyJ(?:[\w-]{0,60}(?:\.[\w-]*)?\.*$|[\w-]+\.eyJzdWIiOiIxMjM0NTY3ODkw)")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{30,}")


def is_random(value: str, least: float = 0.33) -> bool:
    end = value[-_SAMPLE:]
    scores = [score for score in map(_ODDNESS.get, map(add, end, end[1:])) if score is not None]
    return sum(scores) > least * len(scores)


def as_token(value: str) -> Looks:
    """For a value whose prefix or surroundings already say that it is a credential."""
    value = value[:500]
    if _STOCK_JWT.match(value):
        return Looks.EXAMPLE
    if not (_PLACEHOLDER.search(value) or _COUNTING.search(value)):
        return Looks.REAL
    # Writing "example" next to a whole secret does not make it one.
    rest = _PLACEHOLDER.sub(" ", value)
    if any(is_random(run) and not _COUNTING.search(run) for run in _LONG_RUN.findall(rest)):
        return Looks.REAL
    return Looks.EXAMPLE if len(value) >= 16 and len(set(value)) > 12 else Looks.HARMLESS


def as_random_token(value: str) -> Looks:
    """For a value that might as well be a name."""
    random = len(value) >= 16 and is_random(value) and re.search("[A-Za-z0-9]{6}", value)
    return as_token(value) if random else Looks.HARMLESS


def as_password(value: str) -> Looks:
    """People choose passwords, such as a season and a year, which are not random."""
    if as_random_token(value) is Looks.REAL:
        return Looks.REAL
    if _PLACEHOLDER.search(value[:500]):
        return Looks.HARMLESS
    if len(value) < 8 or _COUNTING.search(value) or _STOCK_WORD.search(value.translate(_LEET)):
        return Looks.EXAMPLE
    chosen = re.search("[0-9]", value) and re.search("[A-Za-z]", value)
    return Looks.REAL if chosen or (len(value) >= 12 and is_random(value, 0.2)) else Looks.EXAMPLE
