"""Credentials that a format, a name or a place in a command gives away."""

import base64
import re
from collections.abc import Iterator

from skillmend_core.leaks.rule import Hit, Looks, Rule, Search, text_before
from skillmend_core.leaks.values import (
    as_password,
    as_random_token,
    as_token,
    is_punctuated_jumble,
    is_random,
)

_PASSWORD_NAMES = "pass(?:word|wd|phrase)?|pwd"
_TOKEN_NAMES = "secret|token|key(?:_base)?|credentials?|auth"
_NAMES = f"(?i:{_PASSWORD_NAMES}|{_TOKEN_NAMES})"
_ASSIGNS = r"""["'`*\]]{0,3}(?::[ ](?:str|string|String))?[ \t]{0,20}(?:[:?]=|=>|[:=|>])"""
_IS = r"(?:[ ](?:for|of|to|on)(?:[ ][\w-]{1,20}){1,3})?[ ](?:is|was)[ ]"
_WHICH = r"(?:_(?i:prod|production|staging|dev|live|old|new|backup|[0-9]{1,2}))?"
_GAP = rf"{_WHICH}(?:{_ASSIGNS}|{_IS})[ \t\"'`*]{{0,21}}"
# Between a name and its value where the two are arguments, attributes or fields, or one a default.
_PAIRS = (
    r"""["'],[ ]?["']|["'],?[ ]?["']?[Vv]alue["']?[:=][ ]?["']"""
    r"""|["')\]]{0,2}[ ](?:\|\||\?\?)[ ]|[ ]--(?:body|value)[ =]["']?"""
)
_QUOTED_DEFAULT = r"""["')\]]{0,2}(?:[ ]?(?:\|\||\?\?)=?[ ]?|[ ]or[ ])["'`]"""
_IN_TOKEN = r"[\w+/=.~:|!@#$%^&*?-]"
_CODE = re.compile(
    r"[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|[\w.#]+[(\[<]|[~.]{0,2}/[a-z.]+/|\w+://|arn:"
    r"|[\w./-]+\.[a-z]{1,4}:\d+$"
)
_PUBLIC_NAME = re.compile(
    r"(?:pub|public(?:key)?|publishable|page|next|continuation|sync|site|cache|idempotency)"
    r".?(?:key|token)$"
)
_SECRET_KEY = re.compile(
    r"(?:api|access|account|secret|private|auth|app|application|master|signing|encryption|license"
    r"|subscription|service|client|admin|role|deploy|shared|session|write|consumer|[?&]).?key$"
    r"|(?<![a-z0-9])"
    r"(?!partition|primary|sort|row|object|s3|gpg|inchi|hash|lookup|dedup|foreign)[a-z0-9]+_key$"
)
_PASSWORD_ABROAD = "|".join(
    "".join(rf"\x{byte:02x}" for byte in word.encode())
    for word in ("パスワード", "密码", "密碼", "비밀번호")
)
# What stands just before a password in a command, in SQL or in a .netrc.
_BEFORE_PASSWORD = (
    r"""--password[ ]|sshpass[ ]-p[ ]?|(?:mysql|mariadb)[^\n]{0,120}?[ ]-p"""
    r"""|(?:login|mongosh)[ ][^\n]{0,80}?(?:-p|password)[ ]|redis-cli[^\n]{0,80}?[ ]-a[ ]"""
    r"""|curl[ ][^\n]{0,120}?(?:-u|--user)[ ]["']?[\w.@-]{1,40}:"""
    r"""|(?i:auth|login)=?\(["'][\w.@-]{1,40}["'],[ ]?["']"""
    rf"""|(?i:identified[ ]by|password)[ ]'|(?:{_PASSWORD_ABROAD})[\x80-\xff]{{0,3}}[ :=]{{0,3}}"""
)
_LOGIN_PAIR = r"(?i:log[ -]?in|sign[ -]?in|credentials?)[*:]{1,3}[ ]`?[\w.@-]{1,40}`?[ ]/[ ]`?"
_CHOSEN = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*[-_!#$%&]).*\d\d")
_SECOND_OF_LOGIN = r"""(?i:auth|login)=?\([^()\n,]{1,60},[ ]?["']"""
# A command, or its option, that reads a secret from standard input.
_READS_SECRET = (
    r"(?:[ ]login[ ]|-stdin\b|--with-token|sudo[ ]-k?S|chpasswd|kinit|--passphrase-fd"
    r"|secrets?[ ](?:set|put|create))"
)
# What stands just before a token in a header, a command or a URL.
_BEFORE_TOKEN = (
    r"(?i:bearer[ ]|(?:token|secret|wandb[ ]login|(?:api|access)[-_ ]key)[ ]"
    r"|cookie:[^\n]{0,100}?(?:sess|sid|auth)[\w.-]{0,20}=|[?&](?:sig|x-amz-signature)=)"
    r"|/api/webhooks/\d{15,22}/|/bot\d{8,12}:|hooks\.slack\.com/services/\w{9,13}/\w{9,13}/"
)


def _assigned(match: re.Match[str]) -> Looks:
    return _named(match, match["value"])


def _paired(match: re.Match[str]) -> Looks:
    """Two strings side by side are as often two names, so only a random one counts."""
    return _named(match, match["value"]) if _is_jumble(match["value"]) else Looks.HARMLESS


def _is_jumble(value: str) -> bool:
    return is_random(value) and bool(re.search("[A-Za-z0-9]{8}", value))


def _named(naming: re.Match[str], value: str) -> Looks:
    name = (text_before(naming, 20) + naming["name"]).lower()
    dotted_secret = "/" not in value and any(
        len(part) >= 16 and part.isalnum() and is_random(part) for part in value.split(".", 4)
    )
    if _CODE.match(value) and not dotted_secret:
        return Looks.HARMLESS
    if naming["name"].lower().startswith(("pass", "pw")):
        is_word = re.search(r"(?:by|com|mini|multi|over|sur|tres|low|high|band)pass$", name)
        # As in "if the tests pass: continue".
        is_verb = re.search(r"[a-z-] pass$", name) and value.isalpha()
        return Looks.HARMLESS if is_word or is_verb else as_password(value)
    if not re.fullmatch(rf"{_IN_TOKEN}{{16,}}", value):
        return Looks.HARMLESS
    # In lower case, a bare `key` is as often a table's.
    variable = naming["name"] == "KEY" and not re.search(r"[\w-]key$", name)
    published = (
        _PUBLIC_NAME.search(name)
        or re.match(r"pk_|phc_|0x\w{40}$", value)
        or (name.endswith("key") and not _SECRET_KEY.search(name) and not variable)
    )
    return min(as_random_token(value), Looks.EXAMPLE if published else Looks.REAL)


def _basic(match: re.Match[str]) -> Looks:
    try:
        _, colon, password = base64.b64decode(match["value"]).decode().partition(":")
    except ValueError:
        return Looks.HARMLESS
    return as_password(password) if colon else Looks.HARMLESS


_ASSIGNED_RUN = re.compile(
    rf"""{_NAMES}{_WHICH}(?:{_ASSIGNS}|{_IS})[ \t]{{0,20}}["'`]?(?P<value>[!#-&(-_a-~]{{12,200}})"""
)


def generated_passwords(text: str) -> Iterator[Hit]:
    """For the mask. The other rules end a value at a bracket, a comma or the like."""
    for match in _ASSIGNED_RUN.finditer(text):
        if is_punctuated_jumble(match["value"]):
            yield Hit(*match.span("value"), "credential", "generated-password", Looks.EXAMPLE)


RULES = (
    Rule(
        "jwt",
        "credential",
        cue=r"(?:^|[^A-Za-z0-9])eyJ",
        pattern=r"(?<![A-Za-z0-9])(?P<value>eyJ[\w-]{10,1000}+\.eyJ[\w-]{10,}+\.[\w-]{20,}+)",
        judge=lambda match: as_token(match["value"]),
    ),
    Rule(
        "url-password",
        "credential",
        cue=r"://[^\s:/]{0,100}:[^\s/]{1,300}@",
        pattern=r"""://[^\s:/"'`]*+:(?P<value>[^\s/"'`]{1,300})@(?=[\w$<{\[])""",
        judge=lambda match: as_password(match["value"]),
    ),
    Rule(
        "url-token",
        "credential",
        cue=r"://[\w-]{20,100}[:@]",
        # A Sentry address is meant to be published.
        pattern=r"://(?P<value>[\w-]{20,100}+)(?::|:x-oauth-basic)?@(?![\w.]{0,60}sentry\.)",
        judge=lambda match: as_random_token(match["value"]),
    ),
    Rule(
        "assigned-secret",
        "credential",
        cue=rf"(?i:{_PASSWORD_NAMES}){_GAP}[!-~]{{6}}|(?i:{_TOKEN_NAMES}){_GAP}{_IN_TOKEN}{{16}}",
        # The value is only looked at, since it may hold the next name.
        pattern=rf"""(?P<name>{_NAMES}){_WHICH}(?:{_ASSIGNS}|{_IS})
            [ \t*]{{0,20}}(?P<quote>["'`])?
            (?=(?P<value>(?(quote)[^\s"'`\x80-\xff]{{6,2000}}
            |[^\s"'`,;&|<)\x80-\xff]{{5,2000}}[^\s"'`,;&|<>).*?\]}}\x80-\xff])))""",
        judge=_assigned,
    ),
    Rule(
        "paired-secret",
        "credential",
        cue=rf"{_NAMES}(?:{_PAIRS}){_IN_TOKEN}{{8}}",
        pattern=rf"(?P<name>{_NAMES})(?:{_PAIRS})(?P<value>{_IN_TOKEN}{{8,2000}})",
        judge=_paired,
    ),
    Rule(
        "default-secret",
        "credential",
        cue=rf"{_NAMES}{_QUOTED_DEFAULT}{_IN_TOKEN}{{8}}",
        pattern=rf"(?P<name>{_NAMES}){_QUOTED_DEFAULT}(?P<value>{_IN_TOKEN}{{8,2000}})",
        judge=_assigned,
    ),
    Rule(
        "django-key",
        "credential",
        cue="django-insecure-",
        pattern=r"""(?P<value>django-insecure-[^\s"'`]{50})""",
        judge=lambda match: Looks.REAL if len(set(match["value"])) > 25 else Looks.EXAMPLE,
    ),
    Rule(
        "password",
        "credential",
        cue=_BEFORE_PASSWORD,
        pattern=rf"""(?:{_BEFORE_PASSWORD})["'`]?(?P<value>[^\s"'`<\x80-\xff]{{6,200}})""",
        judge=lambda match: as_password(match["value"]),
    ),
    Rule(
        "password",
        "credential",
        cue=_LOGIN_PAIR,
        pattern=rf"""{_LOGIN_PAIR}(?P<value>[^\s"'`<*\x80-\xff]{{7,200}}[A-Za-z0-9!])""",
        # Two names may stand so too, but seldom one with a capital, a symbol and a number.
        judge=lambda match: (
            as_password(match["value"]) if _CHOSEN.match(match["value"]) else Looks.HARMLESS
        ),
    ),
    Rule(
        "password",
        "credential",
        cue=_SECOND_OF_LOGIN,
        # Some providers give out passwords for apps as four groups of four letters.
        pattern=rf"""{_SECOND_OF_LOGIN}(?P<value>[a-z]{{4}}(?:[ ][a-z]{{4}}){{3}})["']""",
        judge=lambda match: Looks.REAL if len(set(match["value"])) > 8 else Looks.EXAMPLE,
    ),
    Rule(
        "piped-password",
        "credential",
        cue=_READS_SECRET,
        # The \n in `printf '%s\n'` has been read as a line end.
        pattern=rf"""(?m)(?:\b(?:echo|printf)(?:[ ]-[ne]{{1,2}}|[ ]["']?%s["']?)?|^["'])[ ]["']?
            (?P<value>[^\s"'`|]{{6,200}}+)["']?[ ]?\|[^\n|;&]{{0,120}}?{_READS_SECRET}""",
        judge=lambda match: as_password(match["value"]),
    ),
    Rule(
        "fed-password",
        "credential",
        cue=_READS_SECRET,
        pattern=rf"""{_READS_SECRET}[^\n|;&<]{{0,120}}+<<<[ ]?["']?(?P<value>[^\s"'`]{{6,200}})""",
        judge=lambda match: as_password(match["value"]),
    ),
    Rule(
        "authorization",
        "credential",
        cue=rf"(?:{_BEFORE_TOKEN})[\"'`]?[\w+/.~-]{{12}}",
        pattern=rf"""(?:{_BEFORE_TOKEN})["'`]?(?P<value>[\w+/.~-]{{11,}}[\w+/]=*)""",
        judge=lambda match: as_random_token(match["value"]),
    ),
    Rule(
        "basic-authorization",
        "credential",
        cue=r"(?i:basic) [A-Za-z0-9+/]{12}",
        pattern=r"(?i:basic)[ ](?P<value>[A-Za-z0-9+/]{12,}=*)",
        judge=_basic,
    ),
)

# A key that was cut short has no END line, so the body ends where the Base64 does.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN[A-Z0-9 ]{0,20} PRIVATE KEY(?: BLOCK)?-----"
    r"(?:\s+(?:Proc-Type|DEK-Info|Version|Comment): .{0,100}){0,4}"
    # Between its lines may stand quotes, comment marks or a listing's line numbers.
    r"""(?P<body>(?>(?:(?:[\s"'>#+,*/|:\\\d-]|\xe2\x86\x92){0,60}[A-Za-z0-9+/=]{16,}+)+))"""
    r"""(?:(?:[\s"'>#+,*|:\\A-Za-z0-9/=-]|\xe2\x86\x92){0,100}?-----END[A-Z0-9 ]{0,40}-----)?"""
)


def _private_keys(text: str, start: int, end: int) -> Iterator[Hit]:
    for begin in re.finditer("-----BEGIN", text[start:end]):
        if not (match := _PRIVATE_KEY.match(text, start + begin.start())):
            continue
        whole = len(match["body"]) >= 60 and len(set(match["body"])) > 25
        looks = Looks.REAL if whole else Looks.EXAMPLE
        yield Hit(*match.span(), "credential", "private-key", looks)


SEARCHES = (Search(("PRIVATE KEY(?: BLOCK)?-----",), _private_keys),)
