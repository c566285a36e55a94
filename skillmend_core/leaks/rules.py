"""Every built-in rule, run over one text."""

import re
from collections import defaultdict
from collections.abc import Iterator

from skillmend_core.leaks import credentials, people, places, providers
from skillmend_core.leaks.engine import Engine
from skillmend_core.leaks.rule import Hit, Looks

_RULES = (*credentials.RULES, *places.RULES, *people.RULES)
_CUES = Engine(
    {rule.name: rule.cue for rule in _RULES}
    | {"random": providers.CUE, "private-key": credentials.PRIVATE_KEY_CUE}
)
_FORBIDDEN_FILE = re.compile(
    r"(?i)(?:^|[/\\])(?:\.env(?:\.[\w.-]+)?|[._]netrc|\.pgpass|\.git-credentials|\.htpasswd"
    r"|\.credentials\.json|\.aws[/\\]credentials|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|[^/\\]+\.(?:p12|pfx|jks|kdbx|tfstate))$"
)
_TEMPLATE_FILE = re.compile(
    r"(?i)\.(?:example|sample|template|tmpl|tpl|dist|defaults|schema|md|j2)$"
)


def is_forbidden_file(file: str) -> bool:
    return bool(_FORBIDDEN_FILE.search(file)) and not _TEMPLATE_FILE.search(file)


def built_in_hits(data: bytes, file: str) -> Iterator[Hit]:
    if not (lines := _cued_lines(data)):
        return
    text = data.decode("latin-1")
    yield from providers.provider_tokens(text, lines["random"])
    if lines["private-key"]:
        yield from credentials.private_keys(text)
    for rule in _RULES:
        for line in lines.get(rule.name, ()):
            for hit in rule.hits(text, *line):
                signed = hit.category == "email" and people.is_byline(data, hit.start, file)
                yield hit._replace(looks=Looks.EXAMPLE) if signed else hit


def _cued_lines(data: bytes) -> defaultdict[str, list[tuple[int, int]]]:
    """For each cue, the start and end of the lines that have it, in order."""
    lines: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    # A cue may take in one character on either side, and that may be a line end.
    for name, inside in sorted((name, start + 1) for name, start, _ in _CUES.find(data)):
        if not lines[name] or inside > lines[name][-1][1]:
            end = data.find(b"\n", inside)
            lines[name].append((data.rfind(b"\n", 0, inside) + 1, len(data) if end < 0 else end))
    return lines
