"""E-mail addresses, and the places where their owners publish them on purpose."""

import re

from skillmend_core.leaks.hosts_and_paths import is_placeholder_domain, is_stock_domain
from skillmend_core.leaks.rule import BINARY_GAP, Looks, Rule, text_before, words

_FILE_ENDINGS = words(
    """png jpg jpeg gif svg webp avif ico js mjs ts tsx jsx json md txt yml yaml toml py sh css html
    service socket timer patch tgz zip gz lock rb pdf csv"""
)
# Mailboxes of a role, and those that documentation makes up.
_NOBODY = words(
    """support help info contact hello sales security privacy legal press abuse admin team dev ops
    oncall alerts billing feedback opensource conduct postmaster webmaster notifications bot ci
    action actions user username name email you me your someone test foo bar example
    john.doe jane.doe johndoe jdoe first.last firstname.lastname customer recipient sender
    redacted cloud office mail service services enquiries inquiries partners careers jobs marketing
    community developers engineering devops hr api docs list users announce maintainers"""
)
# What follows an SSH login in a repository's address.
_GIT_PATH = re.compile(r":[\w./~-]{1,200}\.git\b")
# In UTF-8, a letter of a script that parts words with spaces, and one of a script that may not.
_LETTER = r"(?:[A-Za-z0-9]|[\xc3-\xdf][\x80-\xbf]|\xe1[\xb8-\xbf][\x80-\xbf])"
_UNSPACED = r"(?:(?:[\xe0\xe4-\xed][\x80-\xbf]|\xe3[\x81-\x83])[\x80-\xbf])"
# In such prose, a decorator stands right after a word.
_AT_A_DOMAIN = r"(?=@[A-Za-z0-9.-]{1,200}\.(?:com|net|org|edu|gov|[a-z]{2})(?![\w(]|\.\w))"
# Any few megabytes of random bytes hold something like `x7@Qz.kF`.
_PLAIN_ADDRESS = re.compile(r"(?=.{11}|.*\.(?:com|org|net)$)[\w.+-]+@[a-z0-9.-]{5,}", re.ASCII)
# The label of a mailbox that is named after its office.
_OFFICE = re.compile(r"(?i)[\w/ ]+\b(?:office|desk|helpdesk|department|program|committee)\W+$")


def _address(match: re.Match[str]) -> Looks:
    name, host = match["name"].lower(), match["host"].lower()
    if (
        name == "git"
        or re.search(r"no[-_]?reply", match["value"], re.IGNORECASE)
        or is_stock_domain(host)
        or host.rpartition(".")[2] in _FILE_ENDINGS
        or host == "openssh.com"
        or re.search(r"\.[A-Z]?[a-z]+[A-Z]|\.[A-Z]{2,}[a-z]", match["host"])
        or _GIT_PATH.match(match.string, match.end())
        or re.search(r"://[^\s/]*$", text_before(match, 200))
        or (match.string.startswith("(", match.end()) and len(name) <= 2)
    ):
        return Looks.HARMLESS
    in_binary = BINARY_GAP in match.string[max(0, match.start() - 40) : match.start()]
    if in_binary and not _PLAIN_ADDRESS.fullmatch(match["value"]):
        return Looks.HARMLESS
    office = _OFFICE.search(text_before(match, 60))
    if office and name in re.findall(r"\w+", office[0].lower()):
        return Looks.EXAMPLE
    made_up = name in _NOBODY or name.startswith(("your", "example")) or len(name) == 1
    # A project's own mailbox has the name of its domain.
    made_up = made_up or name == host.split(".")[-2] or host.startswith(("your-", "lists."))
    return Looks.EXAMPLE if made_up or is_placeholder_domain(host) else Looks.REAL


RULES = (
    Rule(
        "email",
        "email",
        cue=r"[\w\x80-\xbf]@[A-Za-z0-9-]+\.[A-Za-z0-9]",
        pattern=rf"""(?P<value>(?P<name>(?<![A-Za-z0-9]){_LETTER}(?>(?:{_LETTER}|[_.+-]){{0,63}})
            |{_UNSPACED}{{1,20}}+{_AT_A_DOMAIN})
            @(?P<host>(?:[A-Za-z0-9-]{{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}}+))(?![0-9])""",
        judge=_address,
    ),
)

_MANIFEST = re.compile(
    r"(?:^|/)(?:(?:package|plugin|marketplace|composer|manifest|gemini-extension|metadata)\.json"
    r"|(?:pyproject|Cargo)\.toml|setup\.(?:py|cfg)|Chart\.yaml|pom\.xml|[^/]*\.gemspec)$"
)
_CREDITS = re.compile(
    r"(?i)(?:^|/)(?:authors|contributors|maintainers|codeowners|licen[cs]e|notice|copying|citation"
    r"|code_of_conduct|security|\.mailmap)(?:\.(?:md|txt|rst|cff))?$"
)
_ROLE = rb"(?i:author|maintainer|owner|contributor|developer)"


def is_byline(data: bytes, offset: int, file: str) -> bool:
    """Whether the address at the offset is the one that a file's author signs with."""
    before = data[max(0, offset - 300) : offset]
    line = before.rpartition(b"\n")[2]
    if _MANIFEST.search(file):
        return bool(
            re.search(_ROLE, line) or (re.search(_ROLE, before) and re.search(rb"email|<$", line))
        )
    if data.startswith(b"---") and offset < data.find(b"\n---", 0, 10_000):
        return bool(re.search(_ROLE + rb"[\w-]*:(?:.*|(?:.*\n){1,2}\s+email:.*)\Z", before))
    signed = re.match(
        rb"\W*(?:Copyright (?:\(|\xc2\xa9|\d)|__(?:author|email)__|SPDX-File)"
        rb"|\W*@author|[#/* ]*[#/*] Author:"
        rb"|(?i:\W*(?:authors?|maintainers?)(?:-email)?\W{0,3}:"
        rb"|.*\b(?:created|written|maintained|developed|contributed) by\b)",
        line,
    )
    return bool(_CREDITS.search(file) or (file and signed))
