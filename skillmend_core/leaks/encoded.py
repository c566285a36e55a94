"""Base64 and Kubernetes Secrets, in which a credential is only encoded."""

import re
from collections.abc import Callable, Iterable, Iterator

from skillmend_core.leaks.rule import Hit, Looks, Search
from skillmend_core.leaks.values import Shape, as_password, decoded, shape_of

# The Base64 of three ASCII characters.
_QUAD = "[C-DI-Za-f][A-HQ-Xg-nw-z0-3][A-Za-z0-9][A-Za-z0-9+/]"
BASE64_CUE = rf"(?:^|[^A-Za-z0-9+/])(?:{_QUAD}){{4}}"
_BASE64 = re.compile(
    r"(?<![A-Za-z0-9+/])(?>(?:[\w+/-]{60,80}\r?\n[ ]*(?=[\w+/-]{4}[\w+/=-]*+\r?(?:\n|\Z)))*)"
    r"[A-Za-z0-9+/][\w+/-]{3,}+={0,2}",
    re.ASCII,
)
_START = re.compile(rf"(?<![A-Za-z0-9+/])(?:{_QUAD}){{4}}")
_LOGIN = re.compile(r"[\w.@-]{1,60}:(?P<password>[!-~]{8,100})\n?")
_DATA = re.compile(r"(?m)^(?P<indent>[ ]*)(?:data|stringData):\s*\n(?:(?P=indent)[ ]+.*\n?)+")
_ENTRY = re.compile(r"""(?m)^[ ]+(?P<name>[\w.-]+):[ ]+["']?(?P<value>[^\s"']{8,})""")
_PUBLIC_ENTRY = re.compile(r"(?i)user(?:name)?$|host|port$|name$|\.crt$|\.pub$|id$|region|bucket")
_ENCRYPTED = re.compile(r"(?m)^(?P<indent>[ ]*)encryptedData:\s*\n(?:(?P=indent)[ ]+.*\n?)+")
_DOCUMENT = 20_000


def in_base64(
    text: str, start: int, end: int, search: Callable[[bytes], Iterable[Hit]]
) -> Iterator[Hit]:
    """A run of Base64 is a credential if the text that it holds has one."""
    while found := _START.search(text, start, end):
        run = _BASE64.match(text, found.start()) or found
        start = run.end()
        if plain := decoded(run[0]):
            looks = [hit.looks for hit in search(plain.encode()) if hit.category == "credential"]
            if (login := _LOGIN.fullmatch(plain)) and shape_of(login["password"]) > Shape.WORDLIKE:
                looks.append(min(as_password(login["password"]), _as_login(login["password"])))
            if looks:
                yield Hit(*run.span(), "credential", "base64", max(looks))


def _as_login(password: str) -> Looks:
    """GraphQL's ids and cursors are the Base64 of `Type:id`."""
    return Looks.EXAMPLE if shape_of(password) in (Shape.HEX, Shape.UUID) else Looks.REAL


def _kubernetes_secret(text: str, start: int, end: int) -> Iterator[Hit]:
    """Its data may stand before or after its kind, but not beyond another document's."""
    first, last = max(0, start - _DOCUMENT), end + _DOCUMENT
    for edge in ("\n---", "kind: Secret"):
        first = max(first, text.rfind(edge, first, start))
        last = found if (found := text.find(edge, end, last)) >= 0 else last
    for data in _DATA.finditer(text, first, last):
        for entry in _ENTRY.finditer(text, *data.span()):
            plain = (decoded(entry["value"]) or entry["value"]).strip()
            if not _PUBLIC_ENTRY.search(entry["name"]) and shape_of(plain) is not Shape.PLAIN:
                looks = max(as_password(plain), Looks.EXAMPLE)
                yield Hit(*entry.span("value"), "credential", "kubernetes-secret", looks)


def encrypted_spans(text: str) -> list[tuple[int, int]]:
    """The values of a SealedSecret, which are made to be committed."""
    if "encryptedData:" not in text:
        return []
    return [
        entry.span("value")
        for block in _ENCRYPTED.finditer(text)
        for entry in _ENTRY.finditer(text, *block.span())
        if re.fullmatch(r"A[A-Za-z0-9+/]{40,}=*", entry["value"])
    ]


SEARCHES = (Search((r"""kind:[ ]["']?Secret["']?\s""",), _kubernetes_secret),)
