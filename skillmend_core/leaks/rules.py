"""Every built-in rule, run over one text."""

import re
from collections import defaultdict
from collections.abc import Iterator

from skillmend_core.leaks import credentials, people, places, providers
from skillmend_core.leaks.engine import Engine
from skillmend_core.leaks.rule import Hit, Looks
from skillmend_core.leaks.secrecy import RANDOM_CUE

_RULES = (*credentials.RULES, *places.RULES, *people.RULES)
_CUES = sorted({RANDOM_CUE, credentials.PRIVATE_KEY_CUE, *(rule.cue for rule in _RULES)})
_CUE_FINDER = Engine({str(number): cue for number, cue in enumerate(_CUES)})
_FORBIDDEN_FILE = re.compile(
    r"(?i)[/\\](?:\.env(?:\.[\w.-]+)?|[._]netrc|\.pgpass|\.git-credentials|\.htpasswd"
    r"|\.credentials\.json|\.aws[/\\]credentials|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|[^/\\]+\.(?:p12|pfx|jks|kdbx|tfstate))$"
)
_TEMPLATE_FILE = re.compile(
    r"(?i)\.(?:example|sample|template|tmpl|tpl|dist|defaults|schema|md|j2)$"
)


def load() -> None:
    _CUE_FINDER.find(b"")
    for rule in _RULES:
        rule.compiled.match("")


def is_forbidden_file(file: str) -> bool:
    return bool(_FORBIDDEN_FILE.search(f"/{file}")) and not _TEMPLATE_FILE.search(file)


def built_in_hits(data: bytes, file: str) -> Iterator[Hit]:
    if not (lines := _cued_lines(data)):
        return
    text = data.decode("latin-1")
    yield from providers.provider_tokens(text, lines[RANDOM_CUE])
    if lines[credentials.PRIVATE_KEY_CUE]:
        yield from credentials.private_keys(text)
    for rule in _RULES:
        for line in lines.get(rule.cue, ()):
            for hit in rule.hits(text, *line):
                signed = hit.category == "email" and people.is_byline(data, hit.start, file)
                yield hit._replace(looks=Looks.EXAMPLE) if signed else hit


def _cued_lines(data: bytes) -> defaultdict[str, list[tuple[int, int]]]:
    """For each cue, the start and end of the lines that have it, in order."""
    lines: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, start, _ in sorted(_CUE_FINDER.find(data)):
        cued = lines[_CUES[int(number)]]
        if not cued or start > cued[-1][1]:
            end = data.find(b"\n", start)
            cued.append((data.rfind(b"\n", 0, start) + 1, len(data) if end < 0 else end))
    return lines
