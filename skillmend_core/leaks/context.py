"""Credentials of no known shape, told by how the value looks and by what stands around it."""

import re
from collections.abc import Iterator

from skillmend_core.leaks.labels import (
    PASSWORD_CUE,
    SECRET_CUE,
    Label,
    Labelled,
    label_before,
    label_of,
)
from skillmend_core.leaks.rule import Hit, Looks, Near, Rule, Search, text_before, words
from skillmend_core.leaks.values import (
    CHOSEN_CUE,
    RANDOM_CUE,
    Shape,
    as_password,
    as_token,
    follows_digest_name,
    is_generated,
    is_random,
    shape_of,
)

_IN_VALUE = r"[\w!#$%&*+./?@^~-]"
# With a digit, a symbol or a capital after its start, as a plain word has not.
_CANDIDATE = re.compile(
    rf"(?<!{_IN_VALUE})(?={_IN_VALUE}{{7}})(?={_IN_VALUE}+?[0-9A-Z!#$%*])"
    rf"{_IN_VALUE}++(?:={{1,2}}(?![\w\"'$(]\w))?",
    re.ASCII,
)
# Most candidates are names or paths made of words, or numbers.
_NAME = re.compile(
    r"(?>(?:[A-Z]?[a-z]{3,14}+(?![a-z])|[A-Z]{2,12}+(?![A-Za-z])|[_./*-])+)=?|[\d.-]+"
)
_PATH = re.compile(r"^(?:~|\.{1,2})?/[a-z._]+/|^//|/[a-z_.-]{4,}/|^[a-z_.-]{4,}/|\.[a-z]{2,4}[/?]")
_SEGMENT = re.compile(r"[^/?&#@]{8,}")
# As in `user:password@host` and `user/password@db`.
_BEFORE_HOST = re.compile(
    r"(?:[A-Za-z][\w.-]{1,30}/)?(?P<password>[^/]{7,})"
    r"@(?:tcp$|//|[a-z][\w-]*[./]\w|[a-z-]{4,}\d*$|[A-Z]{4,}\d*$|\d+\.\d+\.\d+\.\d)"
)
_FILE_NAME = re.compile(r"\.(?:[a-z]{1,5}|[a-z]+[2-4])$")
# What APIs put before the id of an object, and before a key that is meant to be published.
_ID_PREFIX = re.compile(
    r"(?i)(?:^|[-_])(?:pk|phc|pub|public|publishable|id|msg|req|resp|call|toolu|srvtoolu|chatcmpl"
    r"|cmpl|file|run|cs|thread|asst|batch|evt|sess|session|user|org|trace|span|job|task|dpl|prj|proj"
    r"|sha\d*|md5|hash|cus|pi|ch|sub|price|prod|pm|acct|in|txn|order|ord|inv|rs|fc|vs|ws|build|cache"
    r"|commit|node|doc|item|event|team|tmp|snapshot|chunk|pr|ic|mr)[-_](?!(?:secret|key|token|api|sk|pat)_)"
)
_VENDOR_PREFIX = re.compile(r"(?:(?:[a-z][a-z0-9]{1,11}|[A-Z]{2,9})[-_.]){1,4}(?=[\w+/=.-]{20})")
_SECRET_PREFIX = re.compile(r"(?i)(?:sk|key|pat|tok|token|secret|sec|api|live|at|rt)[-_.]")
# Where the body has dashes too, the "prefix" may be the chance start of a random id.
_HAS_JOINTS = re.compile("[-_].*[-_]")
_HOOK = re.compile(r"(?i)(?:hook|trigger|/ping|-ping|/notify|/push/|/ingest|/bot\d)[^\s\"'<>]*$")
_URL = re.compile(r"://[^\s\"'<>]*$")
_VARIABLE = re.compile(r"""(?:\b[A-Z][A-Z0-9_]{2,}=|\b[Xx]-[\w-]+:[ ]?)["']?$""")
_NAMED_KEY = re.compile(r"""(?:[A-Za-z]_?KEY|[a-z][_-]key|[a-z]Key|[?&]key|-key)\W{1,5}$""")
_LOGIN_WORDS = (
    r"log[ -]?(?:in|on)|sign[ -]?in|auth|connect|user|admin|root|account|cred|ftp|sql|ldap|smb"
    r"|ssh|smtp|imap|vpn|wi-?fi|ssid|mongo|redis|rabbit|passw|securestring|unlock|crypt"
    r"|openssl |zip |7z a|rar a|net use"
)
_LOGIN = re.compile(rf"(?i){_LOGIN_WORDS}|[ ][-/]u|\w@[\w-]+\.\w")
# What parts a user's name or an option from the password after it.
_LOGIN_GAP = re.compile(
    r"""(?:(?P<option>[ ](?:-[pPwWakKUt]|/[pP]:)[ =]?)"""
    r"""|\w(?:["']?,[ ]?["']|[:,]|[ ]/[ ]|[ ]))["']?$"""
)
_USER = re.compile(r"""(?:^|[\s"'`=(])[A-Za-z][\w.-]+[:/]$""")
_PGPASS_FIELDS = r"(?:^|\s)[\w.*-]++:(?:\d{2,5}|\*):[\w*-]++:[\w.@*-]++:"
_PGPASS = re.compile(f"{_PGPASS_FIELDS}$")
_PGPASS_LINE = re.compile(rf"{_PGPASS_FIELDS}([^\s:]{{5,}}+)(?!:)")
_AFTER_A_NAME = re.compile(r"""["'][\w.@-]+["'],[ ]?["']$""")
_SEALED = re.compile(
    r"(?:ENC\[[^\]]*|ENC\(|\{cipher\}|vault:v\d+:|auth0\||\$2[aby]\$\d\d\$|base64,)$"
)
_MORE = re.compile(
    rf"(?:[()\[\]{{}}<>,;:=|]{{1,2}}(?![A-Za-z][a-z ]{{3}}){_IN_VALUE}{{2,}}+)*", re.A
)
_SAID_AFTER = re.compile(
    r"""["'`*]{0,2}(?:[ ](?:is|was|as|ist|als|est|comme|es|como)[ ]"""
    r"""|[);,]{0,2}[ ]+(?:[(#]|//)|[ ]?(?=[\xe3-\xed]))"""
    r"""[^\n,;.=:)]{3,45}"""
)
_INTRODUCES = re.compile(
    r"""(?:[:=(>\x80-\xff]|\b(?:is|was|to|now|ist|lautet|est|es|e|jest)|^)[\s"'`*]*$"""
)
# The end of a call that sets up a client, signs or encrypts, up to a quoted argument.
_TAKES_A_KEY = re.compile(
    r"""(?:(?i:client|sign|hmac|crypt|cipher|fernet|auth\w{0,9}|api|sdk|init|initialize|configure)"""
    r"""|jwt\.\w+|(?i:client|api|sdk)[ ]?=[ ]?(?:new[ ])?[\w.]+)\([^()]{0,80}["']$"""
)
# In a query, some services call their key an app's id.
_QUERY_KEY = re.compile(r"(?i)[?&](?:app_?id|api|ak|access|code)=$")
# A script's or a terminal's answer to a prompt on the line above.
_ANSWERS = re.compile(r"""(?i)\bsend(?:line|_keys)?[ (]+(?:--[ ])?b?["']$""")
# A decorator, a product or a power.
_EXPRESSION = re.compile(r"@[A-Za-z]+|(?:[a-z_.]+|[\d.-]+)(?:[*^/](?:[a-z_.]+|[\d.-]+))+\^?")
# A line that ends with a number and its base in bash, a pattern of sed, or a migration's class.
_SCRIPT = re.compile(
    r"(?:\(\((?:.*[ +*(-])?(?:2|8|10|16)#\$(?:[a-z_]+|[A-Z_]+)"
    r"|\bsed .*(?<![\w/])s/[^/\n]*(?<!\w)[A-Z]?[a-z]+\$/&?"
    r"|(?:migrations: \[[\w\s,]*|MigrationInterface \{\s+name = ['\"]|import \{ ?|class )"
    r"(?<!\w)(?:[A-Z][a-z]+)+1\d{12})\Z"
)
_ASKS = re.compile(r"(?i)(?:passw|pwd|log[ -]?in)[^\n]{0,40}\n?[^\n]{0,20}\Z")
_SECRET_LABELS = (Label.PASSWORD, Label.SECRET, Label.KEY)


def _secrets(text: str, start: int, end: int) -> Iterator[Hit]:
    for candidate in _CANDIDATE.finditer(text, start, end):
        if _NAME.fullmatch(candidate[0]) or follows_digest_name(text, candidate.start()):
            continue
        for first, last in _values(candidate):
            if (shape := shape_of(text[first:last])) is Shape.PLAIN:
                continue
            looks = _judge(text, first, last, shape)
            if looks is not Looks.HARMLESS:
                if shape < Shape.HEX and (more := _MORE.match(text, last, last + 60)):
                    last = more.end()
                yield Hit(first, last, "credential", "secret-in-context", looks)


def _values(candidate: re.Match[str]) -> Iterator[tuple[int, int]]:
    """A run of characters less its markup, or else the parts of a path or a login."""
    run = candidate[0].rstrip(".?*_")
    value = run.lstrip("*_" if candidate[0].endswith("_") else "*")
    start = candidate.start() + len(run) - len(value)
    if value.startswith("-p") and len(value) < 40:
        yield start + 2, start + len(value)
    elif len(value) < 100 and (login := _BEFORE_HOST.match(value)):
        yield start + login.start("password"), start + login.end("password")
    elif _PATH.search(value[:300]) or ("/" in value and _FILE_NAME.search(value[-12:])):
        for segment in _SEGMENT.finditer(value):
            yield start + segment.start(), start + segment.end()
    else:
        yield start, start + len(value)


def _judge(text: str, start: int, end: int, shape: Shape) -> Looks:
    value = text[start:end]
    before = text[max(0, start - 160) : start].rpartition("\n")[2].rpartition("\x1f")[2]
    labelled = _label(text, start, end)
    long = shape in (Shape.HEX, Shape.RANDOM) and len(value) >= 24
    if long and (_QUERY_KEY.search(before) or ("(" in before and _TAKES_A_KEY.search(before))):
        a_digest = shape is Shape.HEX and (len(value) == 40 or labelled.label is Label.HARMLESS)
        an_id = labelled == (Label.HARMLESS, True) and re.search(r"[=:][ ]?.$", before)
        if before.endswith("=") or not (a_digest or an_id):
            labelled = Labelled(Label.SECRET, True)
    if labelled == (Label.HARMLESS, True) or _SEALED.search(before):
        hidden = shape is Shape.RANDOM and not _is_public(before, value)
        return min(as_token(value), Looks.EXAMPLE) if hidden else Looks.HARMLESS
    if shape >= Shape.HEX and _FILE_NAME.search(value[-12:]):
        return Looks.HARMLESS
    if shape < Shape.HEX and is_generated(before) and not before.endswith(("'", '"', "=")):
        return Looks.HARMLESS
    if labelled.label is Label.KEY and shape >= Shape.HEX and _NAMED_KEY.search(before):
        labelled = Labelled(Label.SECRET, True)
    if shape in (Shape.HEX, Shape.UUID) and not (labelled.adjacent or _INTRODUCES.search(before)):
        # As in "fixed the token refresh in" a commit.
        labelled = Labelled(Label.NONE if len(value) in (36, 40) else labelled.label)
    looks = max(judge_labelled(value, shape, labelled), _as_login(text, before, start, end, shape))
    return max(looks, _as_unlabelled(value, shape, before)) if shape >= Shape.HEX else looks


def _is_public(before: str, value: str) -> bool:
    """Whether a random value is so plainly no secret that it need not even be masked."""
    return bool(_ID_PREFIX.search(value[:20]) or before.endswith("base64,"))


def _label(text: str, start: int, end: int) -> Labelled:
    """The label before the value, or else the one on the line above, or the one after it."""
    labelled = label_before(text, start)
    if labelled.label is not Label.NONE:
        return labelled
    lines = text[max(0, start - 200) : start].split("\n")
    if len(lines) > 1 and _ANSWERS.search(lines[-1]):
        return label_of(lines[-2])
    if re.fullmatch(r"""[\s>*`"'+-]*(?:value"?:[ ]["']?|<(?:string|value)>)?""", lines[-1]):
        above = [line for line in lines[:-1] if line.strip() and not line.startswith("```")]
        if above and (re.search(r"(?:[:=|>-]|\xe3\x80\x82)\W*$|^\W*(?:#|name|\$)", above[-1])):
            label, adjacent = label_of(re.sub(r"</\w+>|\bname\b", "", above[-1]))
            return Labelled(label, adjacent and label is not Label.KEY)
    if said := _SAID_AFTER.match(text, end):
        label = label_of(said[0]).label
        return Labelled(label if label in _SECRET_LABELS else Label.NONE)
    return labelled


def judge_labelled(value: str, shape: Shape, labelled: Labelled) -> Looks:
    """The less random a value is, the more plainly its label has to call it a secret."""
    label, adjacent = labelled
    if label not in _SECRET_LABELS or shape is Shape.PLAIN:
        return Looks.HARMLESS
    if shape < Shape.HEX:
        strong = shape is Shape.PASSWORD
        if label is Label.PASSWORD:
            return min(as_password(value), Looks.REAL if strong or adjacent else Looks.EXAMPLE)
        if label is Label.SECRET and strong:
            return min(as_password(value), Looks.REAL if adjacent else Looks.EXAMPLE)
        return Looks.HARMLESS
    public = _ID_PREFIX.match(value) or re.fullmatch(r"0x\w{40}", value)
    doubtful = public or (label is Label.KEY and (shape is not Shape.RANDOM or len(value) < 20))
    return min(as_token(value), Looks.EXAMPLE if doubtful else Looks.REAL)


def _as_login(text: str, before: str, start: int, end: int, shape: Shape) -> Looks:
    """A value where a client takes a password: after a user's name or a short option."""
    value = text[start:end]
    if before.endswith(":") and _PGPASS.search(before):
        return as_password(value)
    if is_generated(before):
        return Looks.HARMLESS
    if (
        (text.startswith("@", end) and _USER.search(before))
        or (
            shape >= Shape.HEX
            and text.startswith(":", end)
            and before.rstrip("'\" ").endswith(" -u")
        )
        or (shape > Shape.WORDLIKE and text.startswith(" /user:", end))
    ):
        return as_password(value)
    gap = _LOGIN_GAP.search(before[-12:])
    if _URL.search(before) or not gap:
        return Looks.HARMLESS
    option, login = bool(gap and gap["option"]), bool(_LOGIN.search(before))
    login = login and (option or bool(_LOGIN.search(before[-50:])))
    if shape is Shape.PASSWORD:
        symbol = bool(re.search("[!#$%&*@^]", value))
        sure = (option and login) or (symbol and (option or login))
        sure = sure or (
            login
            and len(value) >= 10
            and (before[-1] != " " or (is_random(value) and "_" not in value))
        )
        doubtful = option or login or symbol
    else:
        random = shape is Shape.RANDOM and not _ID_PREFIX.match(value)
        sure = (option and (login or random) and shape > Shape.WORDLIKE) or (login and random)
        doubtful = option and login
    return (
        min(as_password(value), Looks.REAL if sure else Looks.EXAMPLE)
        if sure or doubtful
        else Looks.HARMLESS
    )


def _as_unlabelled(value: str, shape: Shape, before: str) -> Looks:
    """Whatever looks random is masked. It is reported if a prefix or its place announces it."""
    if _ID_PREFIX.search(value[:20]):
        return Looks.HARMLESS
    in_url = _URL.search(before)
    if in_url and _HOOK.search(in_url[0]) and not re.search(r"github\.com|/docs?\b", in_url[0]):
        return as_token(value)
    prefix = None if in_url or before.endswith("/") else _VENDOR_PREFIX.match(value)
    body = value[prefix.end() :] if prefix else value
    if prefix and _SECRET_PREFIX.search(prefix[0]) and len(body) >= 24:
        return as_token(value)
    if shape is Shape.RANDOM:
        announced = (prefix and len(body) >= 28 and not _HAS_JOINTS.search(body[:24])) or (
            len(value) >= 24 and _VARIABLE.search(before) and not is_generated(before)
        )
        return min(as_token(value), Looks.REAL if announced else Looks.EXAMPLE)
    if prefix and prefix[0].endswith("_") and re.fullmatch(r"[0-9a-z]{32,}", body):
        return as_token(value)
    # Commits and UUIDs fill logs, and a reader needs them.
    common = shape is Shape.UUID or len(value) == 40 or len(value) < 24
    if (common and not _VARIABLE.search(before)) or (before.endswith("/") and not in_url):
        return Looks.HARMLESS
    return min(as_token(value), Looks.EXAMPLE)


def secret_looking(text: str) -> Iterator[Hit]:
    """For the mask: each value that could be a secret, whatever stands around it."""
    for line in _PGPASS_LINE.finditer(text):
        yield Hit(*line.span(1), "credential", "secret-looking", Looks.EXAMPLE)
    for candidate in _CANDIDATE.finditer(text):
        if _NAME.fullmatch(candidate[0]) or follows_digest_name(text, candidate.start()):
            continue
        for start, end in _values(candidate):
            if _could_be_secret(text[start:end], text[max(0, start - 120) : start]):
                if more := _MORE.match(text, end, end + 60) if end - start < 16 else None:
                    end = more.end()
                yield Hit(start, end, "credential", "secret-looking", Looks.EXAMPLE)


def _could_be_secret(value: str, before: str) -> bool:
    shape = shape_of(value)
    if shape is Shape.PLAIN or _FILE_NAME.search(value[-12:]) or before.endswith("base64,"):
        return False
    if as_password(value) is Looks.HARMLESS or _EXPRESSION.fullmatch(value):
        return False
    if _SCRIPT.search(before + value[:100]) and not _ASKS.search(before):
        return False
    if shape is Shape.WORDLIKE:
        chosen = re.search(r"[A-Z]", value) and (
            re.search(r"[A-Za-z]\d\d+$|\d[A-Za-z]+\d", value) or _AFTER_A_NAME.search(before)
        )
        return len(value) >= 8 and not before.endswith("/") and bool(chosen or _ASKS.search(before))
    if shape is Shape.UUID or (shape is Shape.HEX and len(value) == 40):
        # Commits and UUIDs fill logs. They go only where they are given as a value.
        given = re.search(r"""(?:[=:][ ]?|["'])$""", before)
        return bool(given) and label_before(before, len(before)).label is not Label.HARMLESS
    if shape is Shape.HEX:
        return len(value) >= 20 or not re.fullmatch("[0-9a-f]+", value)
    return not re.match(r"(?:toolu|srvtoolu|msg|call|req)_", value)


_COMMON_WORDS = words(
    """the and for you your our not from with must that this here are was will has have can should
    use see set new name value string field file required optional enter"""
)


def _passphrase(match: re.Match[str]) -> Looks:
    label, adjacent = label_before(match.string, match.start("value"))
    parts = re.split(r"[ ._-]", match["value"].lower())
    if label is not Label.PASSWORD or _COMMON_WORDS & set(parts):
        return Looks.HARMLESS
    if any(label_of(part).label is not Label.NONE for part in parts):
        return Looks.HARMLESS
    # Some providers give out passwords as four groups of four letters.
    spaced = " " in match["value"] and any(len(part) != 4 for part in parts)
    quoted = re.search(r"""(?:[:=]|is)[ ]?["'`]$""", text_before(match))
    if spaced and not (adjacent and (quoted or "phrase" in text_before(match).lower())):
        return Looks.HARMLESS
    return Looks.REAL if adjacent or " " in match["value"] or len(parts) > 3 else Looks.EXAMPLE


def _seed_phrase(match: re.Match[str]) -> Looks:
    parts = match["value"].split()
    real = len(set(parts)) > 9 and len(_COMMON_WORDS & set(parts)) < 2
    return Looks.REAL if real else Looks.HARMLESS


SEARCHES = (
    Search(
        (
            RANDOM_CUE,
            Near(PASSWORD_CUE, CHOSEN_CUE),
            Near(SECRET_CUE, CHOSEN_CUE, reach=60),
            Near(rf"(?i:{_LOGIN_WORDS})|[ ][-/][uUpPwa]|:\d+:[a-z*]|:\*:", CHOSEN_CUE, reach=90),
            r"[a-z]{2}[0-9]+[!#$%&*@]|[a-z]{2}[!#$%&*@][0-9]{2}|@tcp\(",
            r"[ ](?:as|is)[ ](?:[a-z]+[ ]){1,3}pass",
        ),
        _secrets,
    ),
)
RULES = (
    Rule(
        "passphrase",
        "credential",
        cue=PASSWORD_CUE,
        pattern=r"""(?<![\w/.-])(?P<value>[A-Za-z][a-z]{2,11}(?P<joint>[ -])
            (?:[A-Za-z][a-z]{2,11}(?P=joint)){1,6}[A-Za-z][a-z]{2,11})(?=["'`\r\n,]|\.?$|\.[ ])""",
        judge=_passphrase,
    ),
    Rule(
        "seed-phrase",
        "credential",
        cue=r"(?i)mnemonic|(?:seed|recovery|wallet)[ _]?(?:phrase|words)",
        pattern=r"(?<![a-z])(?P<value>(?:[a-z]{3,8}[ ]){11,23}[a-z]{3,8})(?![ ]?[a-z])",
        judge=_seed_phrase,
    ),
)
