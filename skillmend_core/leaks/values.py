"""Whether a value looks like a real secret, like documentation, or like neither."""

import base64
import re
import string
from enum import IntEnum, auto
from functools import lru_cache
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
_ODD = "(?:[0-9][A-Za-z]{1,9}[0-9]|[a-z][A-Z][A-Z][a-z]|[A-Z][a-z][A-Z]|[A-Za-z][0-9]{1,9}[A-Za-z])"
RANDOM_CUE = rf"(?:{_ODD}[\w+/-]{{8}}|[A-Za-z0-9]{{9}}{_ODD})[\w+/-]*(?:[^\w+/-]|$)"
# The end of a word that has a digit or a symbol, as a chosen password has.
CHOSEN_CUE = (
    r"(?:[A-Za-z]{2}[_.-]?[0-9]|[0-9][A-Za-z][A-Za-z0-9]|[A-Za-z0-9]{2}[!#$%&*@^][A-Za-z0-9]"
    r"|[a-z][A-Z]{2}[a-z]|[A-Z][a-z]{1,2}[A-Z]{2})[A-Za-z0-9!#$%&*@^]+(?:[^A-Za-z0-9!#$%&*@^]|$)"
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
    r"(?i)pass|pwd|secret|token|(?<![a-z])(?:test|demo|admin|mock|key|user|hash|string|hunter2)"
    r"|argon2|base64|sha-?[125]|utf-?8|aes-?[12]|pbkdf2"
)
_LEET = str.maketrans("@0", "ao")
# A JSON Web Token with no signature, or with the claims of jwt.io's sample.
_STOCK_JWT = re.compile(r"eyJ(?:[\w-]{0,60}(?:\.[\w-]*)?\.*$|[\w-]+\.eyJzdWIiOiIxMjM0NTY3ODkw)")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{30,}")
# What stands for a masked value in a question to a model.
_MASKED = re.compile(r"^REDACTED_[A-Z_]+_[0-9A-F]{8}$")
_VERSION = re.compile(r"(?:[a-z]+:)?[\^~>=v]*\d+\.\d+\.[\dx]|(?:npm|workspace|patch|link|file):")
_HASHED = re.compile(
    r"\$(?:2[abxy]|argon2\w*|[156y]|apr1|scrypt)\$|pbkdf2_\w+\$|ENC[(\[]|\{cipher\}"
)
# A type or a variable, where a password could stand.
_NAME = re.compile(
    r"(?i:string|optional|required|boolean|none|null|undefined)|_?[A-Za-z_]+_(?i:password|token|pass)"
    r"|password[A-Z][a-z]+|[a-z]+Password"
)
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DIGEST_NAMES = tuple(f"sha{bits}{mark}" for bits in (256, 384, 512) for mark in "=:-")
_RUNS = re.compile("[A-Za-z0-9]+")
_WORDS = re.compile("[A-Z]?[a-z]{3,}")
_ANY_CASE_WORDS = re.compile("[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_EXPRESSION_START = re.compile(r"\$?\{|\$\(|[A-Za-z_.]{2,}[(\[]")
# As in a licence key or a recovery code.
_GROUPS = re.compile(
    r"(?=.*\d.*\d)(?:[A-Z0-9]{4,6}-){3,}[A-Z0-9]{4,6}|(?:[a-z0-9]{4}-){3,}[a-z0-9]{4}"
)
# A variable, a date, a version, an address, a file's name, an attribute or a format string.
_CODE = re.compile(
    r"^[$%#&*-][A-Za-z_-]\w{0,29}$|^\d{4}-\d\d-\d\d|(?:^|[@/v-])\^?\d+\.\d+(?:\.|$)|@[\w-]+\.[a-z]{2}|@v\d"
    r"|^[A-Za-z_$][\w$-]{0,19}(?:[?!]?\.[A-Za-z_$][a-zA-Z_$]{0,25}\d{0,2})+!?$|%[sdYm]\W|&&|\*\*|^--[a-z]"
    r"|^\W?\w[\w/.-]*#L?\d{1,5}$(?<![a-z]#\d\d)(?<![a-z]#\d{4})|^\$[A-Z_]{3}|\$\d$|^#[0-9a-fA-F]+$"
    r"|^@[a-z][\w-]*/|^[a-z][a-z-]*@(?:\d{1,2}|latest|next)$|^![a-z]\w*\.|^0x[0-9a-fA-F]{40}$"
    r"|^[a-z][a-z_.-]*@[a-z][a-z-]+\d{0,3}$"
    # A conditional, a query, and the path of an SVG picture.
    r"|[./]\w+\?\w|^[\d.-]*(?:[MLHVCSQTAZmlhvcsqtaz]{1,2}[\d.-]*+){3,}(?<!^\D{7})$"
)
_TECHNICAL = re.compile(
    r"(?i)(?<![a-z0-9])(?:sha|aes|rsa|hs|rs|es|ed|x|rfc|iso|cve|cwe|utf|u?int|float|base|win|windows|arm"
    r"|amd|python|py|node|java|ubuntu|oauth|pkcs|pbkdf|argon|tls|ipv|http|v|ec|s|k|i|wpa|fido|chacha"
    r"|curve|secp|poly|office|server|cp|gpt|line|step|phase|issue|pr|port|log|auth|md)[_-]?\d"
    r"|\d-?(?:bits?|char|digit|byte|day|hour|min|sec|factor|px|ms)|[a-z](?:32|64|128|256|512)(?!\d)"
)
_WORD_AND_NUMBER = re.compile(r"(?:[A-Z][a-z]{2,}[_.-]?){1,4}\d{2,6}(?:[A-Za-z]{1,8})?$")


# As in a word with some random characters after it.
_WORD_AND_TAIL = re.compile(r"[A-Za-z][a-z]{2,11}[_.-]?((?=.*\d.*\d)(?=.*[A-Z])[A-Za-z0-9]{5,12})")


class Shape(IntEnum):
    """How much a value looks like a secret, whatever stands around it."""

    PLAIN = auto()
    # Letters with a digit, as in a weak password and in many names.
    WORDLIKE = auto()
    # What a person chooses to meet a password policy, or a short random string.
    PASSWORD = auto()
    # Long and random in one letter case, as digests are too.
    HEX = auto()
    UUID = auto()
    # Long and random in both cases.
    RANDOM = auto()


def is_random(value: str, least: float = 0.33) -> bool:
    end = value[-_SAMPLE:]
    scores = [score for score in map(_ODDNESS.get, map(add, end, end[1:])) if score is not None]
    return sum(scores) > least * len(scores)


@lru_cache(4096)
def shape_of(value: str) -> Shape:
    value = value[:500]
    if _UUID.fullmatch(value):
        return Shape.UUID
    if len(value) < 7 or _CODE.search(value):
        return Shape.PLAIN
    runs = _RUNS.findall(value)
    if any(len(run) >= 16 and _is_hex(run) for run in runs):
        return Shape.HEX
    wordless = sum(map(len, _WORDS.findall(value))) < 0.6 * len(value) or is_random(value, 0.5)
    random = wordless and (is_random(value) or is_random(max(runs, key=len, default="")[:99], 0.45))
    symbol, digit = re.search(r"\w[!#$%&*?@^~]|^[!#@^]\w", value), re.search("[0-9]", value)
    mixed = value not in (value.lower(), value.upper())
    if not symbol and any(len(run) >= 18 and _is_token(run) for run in runs):
        return Shape.RANDOM
    if random and len(value) >= 16 and not symbol:
        # The parts of a name are short or keep to one case.
        jumbled = sum(len(run) for run in runs if _is_jumble(run)) > 0.5 * len(value)
        if jumbled or _GROUPS.fullmatch(value):
            return Shape.RANDOM if mixed else Shape.HEX
    if not re.search("[A-Za-z]{2}|[A-Za-z].*[A-Za-z].*[A-Za-z]", value) or len(value) > 64:
        return Shape.PLAIN
    if symbol and (digit or (mixed and (random or symbol.end() < len(value)))):
        return Shape.PASSWORD
    if len(value) >= 10 and value.isalnum() and digit and not mixed and _is_lower_jumble(value):
        return Shape.PASSWORD
    tail = _WORD_AND_TAIL.fullmatch(value)
    if tail and re.search("[a-z]", tail[1]) and is_random(tail[1], 0.7):
        return Shape.PASSWORD
    if _TECHNICAL.search(value) and not (mixed and len(value) >= 12 and is_random(value, 0.5)):
        return Shape.PLAIN
    short_random = random and mixed and (digit or (len(value) >= 10 and value.isalpha()))
    if (short_random and len(runs) < 3 and _is_jumble(value)) or _WORD_AND_NUMBER.match(value):
        return Shape.PASSWORD
    return Shape.WORDLIKE if digit and re.search("[a-z]", value) else Shape.PLAIN


def is_jumbled(value: str) -> bool:
    """Whether most of a value is random characters, in any alphabet, and not words or a number."""
    runs = _RUNS.findall(value)
    if _UUID.search(value) or any(len(run) >= 16 and _is_hex(run) for run in runs):
        return True
    if "".join(runs).isdigit():
        return False
    if is_random(value, 0.45) or any(len(run) >= 24 and is_random(run, 0.3) for run in runs):
        return True
    mixed = re.search(r"\d[A-Za-z]|[A-Z]{2}[a-z].*[A-Z]{2}", value)
    return bool(mixed) and is_random(value, 0.28) and any(len(run) >= 8 for run in runs)


def is_punctuated_jumble(value: str) -> bool:
    """As a password generator writes. Code with as much punctuation is made of words."""
    runs = _RUNS.findall(value)
    if not re.search(r"[^\w./-].", value) or (
        _EXPRESSION_START.match(value) and not any(len(r) > 4 and is_random(r) for r in runs)
    ):
        return False
    in_words = sum(len(w) for w in _ANY_CASE_WORDS.findall(value) if not is_random(w, 0.2))
    return sum(map(len, runs)) > 0.35 * len(value) > 0.8 * in_words and is_random("".join(runs))


def is_generated(before: str) -> bool:
    """Whether the text before a value is minified code or packed data, which has no spaces."""
    return len(before) > 100 and before.isascii() and before.count(" ") < 2


def follows_digest_name(text: str, offset: int) -> bool:
    """Lock files hold thousands of these, so they are passed over first."""
    return (
        text.startswith(_DIGEST_NAMES, max(0, offset - 7))
        or text.startswith(_DIGEST_NAMES, offset)
        or text.endswith(" h1:", 0, offset)
    )


def _is_hex(run: str) -> bool:
    return not run.strip(string.hexdigits + "x") and not run.isdigit() and len(set(run)) > 6


def _is_lower_jumble(value: str) -> bool:
    return value.islower() and bool(value.strip(string.hexdigits)) and is_random(value, 0.45)


def _is_token(run: str) -> bool:
    """By chance, a random run may have a few letters that spell like words."""
    mixed = run not in (run.lower(), run.upper()) and not run.isalpha()
    return mixed and is_random(run, 0.27) and sum(map(len, _WORDS.findall(run))) < 0.65 * len(run)


def _is_jumble(run: str) -> bool:
    if len(run) < 4 or run.isdigit():
        return False
    if run in (run.lower(), run.upper()):
        return len(run) >= 12 and not run.isalpha() and is_random(run)
    return is_random(run, 0.4 if run.isalpha() else 0.3)


def decoded(value: str) -> str:
    """The text that a value is the Base64 of, or nothing."""
    try:
        text = base64.urlsafe_b64decode(value + "==").decode()
    except ValueError:
        return ""
    return text if len(text) >= 4 and "".join(text.split()).isprintable() else ""


def as_token(value: str) -> Looks:
    """For a value whose prefix or surroundings already say that it is a credential."""
    value = value[:500]
    if value.isalnum() or value.endswith("="):
        plain = decoded(value).strip().rpartition(":")[2]
        if plain and as_password(plain) is not Looks.REAL:
            return Looks.EXAMPLE
    if _MASKED.search(value):
        return Looks.HARMLESS
    if _STOCK_JWT.match(value) or _HASHED.match(value):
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
    if _HASHED.match(value):
        return Looks.EXAMPLE
    if as_random_token(value) is Looks.REAL:
        return Looks.REAL
    if _PLACEHOLDER.search(value[:500]) or _VERSION.match(value) or _NAME.fullmatch(value):
        return Looks.HARMLESS
    if len(value) >= 8 and (plain := decoded(value).strip()) and plain.isascii():
        return max(as_password(plain), Looks.EXAMPLE)
    if len(value) < 8 or _COUNTING.search(value) or _STOCK_WORD.search(value.translate(_LEET)):
        return Looks.EXAMPLE
    chosen = re.search("[0-9]", value) and re.search("[A-Za-z]", value)
    return Looks.REAL if chosen or (len(value) >= 12 and is_random(value, 0.2)) else Looks.EXAMPLE
