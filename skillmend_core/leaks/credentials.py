"""Credentials: kingfisher's rules for known providers, and ours for those it cannot know."""

import base64
import re
from collections.abc import Iterator
from itertools import pairwise

from skillmend_core.leaks.engine import Engine
from skillmend_core.leaks.rule import Hit, Looks, Rule, lead_in

_PLACEHOLDER = re.compile(
    r"(?i:example|placeholder|redacted|change[-_]?(?:me|this|it)|replace|dummy|sample|x{5}"
    r"|(?<![a-z0-9])(?:your|fake[-_])|[-_]here$)|\.\.\.|\*\*\*|^[$<{\[(%]|\$[{(]|\{\{|\{\w*\}|<\w.*>"
)
_COUNTING = re.compile(r"(?i)abcdefg|1234567|abc123|a1b2c3|(.)\1{9}")
_STOCK_WORD = re.compile(r"(?i)pass|pwd|secret|token|test|demo|admin|mock|key|user|hash")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = re.compile(r"(?i)^[^aeiouy]{4,}$|[^aeiouy]{6}|q[^ul]|[jvx][^aeiouyptc]")
_CODE = re.compile(
    r"[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|[\w.]+[(\[<]|[~.]{0,2}/[a-z.]+/|\w+://|arn:"
)


def is_random(value: str) -> bool:
    """Whether much of the value is neither words nor the separators between them."""
    spoken = sum(len(word) for word in _WORD.findall(value) if not _UNSPEAKABLE.search(word))
    letters = sum(map(str.isalnum, value))
    switches = sum(a != b for a, b in pairwise(re.findall("[aA0]", value.translate(_KINDS))))
    return spoken < 0.6 * letters or (switches > 0.45 * letters and spoken < 0.85 * letters)


_KINDS = str.maketrans(
    "bcdefghijklmnopqrstuvwxyzBCDEFGHIJKLMNOPQRSTUVWXYZ123456789", "a" * 25 + "A" * 25 + "0" * 9
)


def _token(value: str) -> Looks:
    if _PLACEHOLDER.search(value[:300]) or _COUNTING.search(value[:300]):
        return Looks.EXAMPLE if len(value) >= 16 and len(set(value)) > 12 else Looks.HARMLESS
    return Looks.REAL if is_random(value[-300:]) else Looks.EXAMPLE


def _password(value: str) -> Looks:
    """People choose passwords such as Summer2024!, which are not random."""
    if _PLACEHOLDER.search(value[:300]):
        return Looks.HARMLESS
    if len(value) < 8 or _COUNTING.search(value) or _STOCK_WORD.search(value.translate(_LEET)):
        return _token(value) if len(value) >= 16 else Looks.EXAMPLE
    chosen = re.search("[0-9]", value) and re.search("[A-Za-z]", value)
    scrambled = len(value) >= 12 and not value.isdigit() and is_random(value)
    return Looks.REAL if chosen or scrambled else Looks.EXAMPLE


_LEET = str.maketrans("@0", "ao")


def _assigned(match: re.Match[str]) -> Looks:
    name, value = (lead_in(match, 20) + match["name"]).lower(), match["value"]
    if _CODE.match(value) and not (
        match["quote"] and re.search(r"\d.*\d", value) and "/" not in value
    ):
        return Looks.HARMLESS
    if match["name"].lower().startswith(("pass", "pw")):
        return Looks.HARMLESS if name.endswith(("bypass", "compass")) else _password(value)
    if (
        len(value) < 16
        or not re.fullmatch(r"[\w+/=.~:|-]+", value)
        or not re.search("[A-Za-z]", value)
    ):
        return Looks.HARMLESS
    if (
        _PUBLIC_NAME.search(name)
        or value.startswith(("pk_", "phc_"))
        or re.fullmatch(r"0x\w{40}", value)
    ):
        return Looks.EXAMPLE
    if name.endswith("key") and not _SECRET_KEY.search(name):
        return Looks.EXAMPLE if is_random(value) else Looks.HARMLESS
    return _token(value) if is_random(value) else Looks.HARMLESS


_PUBLIC_NAME = re.compile(
    r"(?:pub|public|publishable|page|next|continuation|sync|site).?(?:key|token)$"
)
_SECRET_KEY = re.compile(
    r"(?:api|access|account|secret|private|auth|app|application|master|signing|encryption|license"
    r"|subscription|service|client|admin|role|deploy|shared|session|write|consumer|[?&]).?key$"
    r"|(?<![a-z0-9_])(?!cache|idempotency|partition|primary|sort|row|object|s3|gpg|inchi)[a-z0-9]+_key$"
)


def _authorization(match: re.Match[str]) -> Looks:
    value = match["value"]
    if match["scheme"].lower() != "basic":
        return _token(value) if len(value) >= 16 and is_random(value) else Looks.HARMLESS
    try:
        _, colon, password = base64.b64decode(value).decode().partition(":")
    except ValueError:
        return Looks.HARMLESS
    return _password(password) if colon else Looks.HARMLESS


_ASSIGNS = r"""["'`*\]]{0,3}[ \t]{0,20}(?::=|=>|[:=|>])"""
_NAMES = "pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|credentials?|auth"
# パスワード, 密码, 密碼 and 비밀번호.
_PASSWORD_ABROAD = "|".join(
    "".join(rf"\x{byte:02x}" for byte in word.encode())
    for word in ("パスワード", "密码", "密碼", "비밀번호")
)
_PREFIXES = r"sk-|sk_|rk_live_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|hf_|gsk_|whsec_|GOCSPX-|ya29\.|hvs\.|AIza|ntn_|pypi-"

RULES = (
    Rule(
        "token",
        "credential",
        cue=rf"(?:{_PREFIXES})[\w-]{{20}}|A[KS]IA[A-Z0-9]{{16}}",
        pattern=rf"(?<![A-Za-z0-9])(?P<value>(?:{_PREFIXES})(?P<body>[\w-]{{20,}}+)|A[KS]IA[A-Z0-9]{{16}}(?![A-Za-z0-9]))",
        judge=lambda m: (
            _token(m["value"])
            if not m["body"] or re.search("[A-Za-z0-9]{12}", m["body"]) and is_random(m["body"])
            else Looks.HARMLESS
        ),
    ),
    Rule(
        "url-password",
        "credential",
        cue=r"://[^\s:/]*:[^\s/]+@",
        pattern=r"""://[^\s:/"'`]*+:(?P<value>[^\s/"'`]{1,300})@(?=[\w$<{\[])""",
        judge=lambda match: _password(match["value"]),
    ),
    Rule(
        "assigned-secret",
        "credential",
        cue=rf"(?i:{_NAMES})(?:{_ASSIGNS}| is | was )[ \t\"'`*]*[!-~]{{6}}",
        pattern=rf"""(?P<name>(?i:{_NAMES}))(?:{_ASSIGNS}|[ ](?:is|was)[ ])[ \t*]{{0,20}}
            (?P<quote>["'`])?(?=(?P<value>(?(quote)[^\s"'`\x80-\xff]{{6,2000}}|[^\s"'`,;&|<)\x80-\xff]{{5,2000}}[^\s"'`,;&|<).*}}\x80-\xff])))""",
        judge=_assigned,
    ),
    Rule(
        "password",
        "credential",
        cue=rf"--password |sshpass -p|(?:-u|--user) [\"']?[\w.@-]+:|(?i:identified by|password) '|mysql[^\n]* -p|{_PASSWORD_ABROAD}",
        pattern=rf"""(?:--password[ ]|sshpass[ ]-p[ ]?|curl[ ].{{0,200}}?(?:-u|--user)[ ]["']?[\w.@-]{{1,80}}:
            |(?i:identified[ ]by|password)[ ](?=')|mysql.{{0,200}}?[ ]-p|(?:{_PASSWORD_ABROAD})[\x80-\xff]{{0,3}}[ :=]{{0,3}})
            ["'`]?(?P<value>[^\s"'`\x80-\xff]{{6,200}})""",
        judge=lambda match: _password(match["value"]),
    ),
    Rule(
        "authorization",
        "credential",
        cue=r"(?i:bearer|basic|token|api-key) [\w+/.~-]{12}",
        pattern=r"(?P<scheme>(?i:bearer|basic|(?<=:[ ])token|(?<=--)(?:token|api-key)))[ ](?P<value>[\w+/.~-]{11,}[\w+/]=*)",
        judge=_authorization,
    ),
)

# A key that was cut short has no END line, so the body ends where the Base64 does.
PRIVATE_KEY_CUE = "PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = re.compile(
    r"""-----BEGIN[A-Z0-9 ]{0,20} PRIVATE KEY(?: BLOCK)?-----(?:\s+(?:Proc-Type|DEK-Info|Version|Comment): .{0,100}){0,4}"""
    r"""(?P<body>(?:[\s"'>#+,*\\-]{0,40}[A-Za-z0-9+/=]{16,}+)++)"""
    r"""(?:[\s"'>#+,*\\A-Za-z0-9/=-]{0,100}?-----END[A-Z0-9 ]{0,40}-----)?"""
)


def private_keys(text: str) -> Iterator[Hit]:
    for match in _PRIVATE_KEY.finditer(text):
        whole = len(match["body"]) >= 60 and len(set(match["body"])) > 25
        yield Hit(
            *match.span(), "credential", "private-key", Looks.REAL if whole else Looks.EXAMPLE
        )


# Kingfisher's rules take a third of a second to load, and seconds on a machine's first run. All
# that they find is random, so they are asked only about the surroundings of a random-looking run.
RANDOM_CUE = r"(?:[0-9][A-Za-z]+[0-9]|[a-z][A-Z][A-Z][a-z]|[A-Z][a-z][A-Z]|[A-Za-z][0-9]+[A-Za-z])[A-Za-z0-9_+/-]{8}"
_RUN = re.compile(r"(?<![\w+/-])[\w+/-]{16,}+", re.ASCII)
_SURROUNDINGS = 300
# Many of its rules end only at a space or a quote.
_AFTER_TOKEN = re.compile(rb"[.:](?![A-Za-z0-9/])|[,)*\]<>|&!}(\[\x80-\xff]")
_KINGFISHER = Engine()
# Ours judge these with the placeholders that documentation uses.
_SUPERSEDED = (
    "generic-credential-uri",
    "curl-auth-header",
    "curl-auth-user",
    "private-key",
    "mongodb-connection-string",
)


def provider_tokens(text: str, lines: list[tuple[int, int]]) -> Iterator[Hit]:
    """What kingfisher finds around the random-looking runs on these lines."""
    regions: list[list[int]] = []
    for line in lines:
        for run in _RUN.finditer(text, *line):
            if not is_random(run[0][-300:]):
                continue
            if not regions or regions[-1][1] < run.start() - _SURROUNDINGS:
                regions.append([max(0, run.start() - _SURROUNDINGS), 0])
            regions[-1][1] = run.end() + _SURROUNDINGS
    for offset, limit in regions:
        data = _AFTER_TOKEN.sub(b" ", text[offset:limit].encode("latin-1"))
        for rule, start, end in _KINGFISHER.find(data):
            looks = _token(text[offset + start : offset + end])
            if rule not in _SUPERSEDED and looks is not Looks.HARMLESS:
                yield Hit(offset + start, offset + end, "credential", rule, looks)
