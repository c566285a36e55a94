"""Every built-in rule, run over one text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from skillmend_core.leaks import (
    context,
    credentials,
    emails,
    encoded,
    hosts_and_paths,
    personal_numbers,
    providers,
    tables,
)
from skillmend_core.leaks.engine import Engine
from skillmend_core.leaks.rule import Hit, Looks, Near, Search
from skillmend_core.leaks.values import Shape, shape_of

_RULES = (
    *providers.RULES,
    *credentials.RULES,
    *context.RULES,
    *hosts_and_paths.RULES,
    *emails.RULES,
    *personal_numbers.RULES,
)
_SEARCHES = (
    *(Search((rule.cue,), rule.hits) for rule in _RULES),
    *credentials.SEARCHES,
    *context.SEARCHES,
    *tables.SEARCHES,
    *encoded.SEARCHES,
    *personal_numbers.SEARCHES,
    Search((encoded.BASE64_CUE,), partial(encoded.in_base64, search=lambda data: _hits(data))),
)
_CUE_FINDER = Engine(
    pattern
    for search in _SEARCHES
    for cue in search.cues
    for pattern in ((cue.label, cue.value) if isinstance(cue, Near) else (cue,))
)
_CUES_ENDING_WITH: dict[str, list[tuple[int, str | Near]]] = {}
for _number, _search in enumerate(_SEARCHES):
    for _cue in _search.cues:
        _last = _cue.value if isinstance(_cue, Near) else _cue
        _CUES_ENDING_WITH.setdefault(_last, []).append((_number, _cue))
# A line up to this length is searched whole.
_LONG_LINE = 500
_AROUND_CUE = 150
_UP_TO_A_GAP = re.compile(r"""[^\s"',;]*""")
_EXAMPLE_FILE = re.compile(
    r"(?i)(?:^|[/._-])(?:example|sample|tutorial)s?[/._-]|\.(?:example|sample)$"
)
_MEDIA_FILE = re.compile(r"(?i)\.(?:[ot]tf|woff2?|eot|png|jpe?g|gif|webp|ico|mp[34]|wasm)$")
_TEST_FILE = re.compile(r"(?:^|[/._])(?:tests?|spec|fixtures?)[/._]")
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


def is_forbidden_file(file: str) -> bool:
    # Of the folders, only the last can matter.
    found = _FORBIDDEN_FILE.search(f"/{file}", file.rfind("/") - len(".aws"))
    return bool(found) and not _TEMPLATE_FILE.search(file)


def built_in_hits(data: bytes, file: str, *, to_mask: bool = False) -> Iterator[Hit]:
    if to_mask:
        yield from context.secret_looking(text := data.decode("latin-1"))
        yield from credentials.generated_passwords(text)
    if not (hits := list(_hits(data))):
        return
    encrypted = encoded.encrypted_spans(data.decode("latin-1")) if b"encryptedD" in data else []
    sealed = {offset for span in encrypted for offset in range(*span)}
    for hit in hits:
        harmless = hit.start in sealed or _is_harmless_in_file(hit, data, file)
        yield hit._replace(looks=Looks.EXAMPLE) if harmless else hit


def _is_harmless_in_file(hit: Hit, data: bytes, file: str) -> bool:
    """Whether it is an author's credit, a value made up for an example or a test, or noise."""
    if _MEDIA_FILE.search(file) and hit.rule in ("secret-in-context", "phone", "card-number"):
        return True
    example = _EXAMPLE_FILE.search("/".join(file.split("/")[-3:]))
    match hit.category:
        case "email":
            return emails.is_byline(data, hit.start, file)
        case "private_ip":
            return bool(example or _TEST_FILE.search(file.rpartition("/")[2]))
        case "internal_host":
            return bool(example)
        case "credential" if example:
            return shape_of(data[hit.start : hit.end].decode("latin-1")) is Shape.WORDLIKE
    return False


def _hits(data: bytes) -> Iterator[Hit]:
    if not (cued := _CUE_FINDER.find(data)):
        return
    text = data.decode("latin-1")
    ends: defaultdict[int, list[int]] = defaultdict(list)
    for pattern, offsets in cued.items():
        for number, cue in _CUES_ENDING_WITH.get(pattern, ()):
            if found := cue.ends(cued) if isinstance(cue, Near) else offsets:
                ends[number] += found
    for number in sorted(ends):
        for start, end in _lines(text, sorted(ends[number])):
            yield from _SEARCHES[number].find(text, start, end)


def _lines(text: str, ends: list[int]) -> list[list[int]]:
    """The start and end of each line in which a cue ends, or of its part around the cue."""
    lines: list[list[int]] = []
    covered = -1
    for offset in ends:
        if offset <= covered:
            continue
        # A cue may end with the line break after its value.
        start = text.rfind("\n", max(0, offset - _LONG_LINE), offset - 1) + 1
        if not start and offset > _LONG_LINE:
            start = offset - _AROUND_CUE
        end = text.find("\n", offset - 1, offset + _LONG_LINE)
        covered = end + 1
        if end < 0:
            rest = _UP_TO_A_GAP.match(text, offset + _AROUND_CUE)
            end = len(text) if offset + _LONG_LINE >= len(text) or not rest else rest.end()
            covered = end if end == len(text) else end - _AROUND_CUE // 2
        if lines and start < lines[-1][1]:
            lines[-1][1] = max(end, lines[-1][1])
        else:
            lines.append([start, end])
    return lines
