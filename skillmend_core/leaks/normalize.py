"""Undoes escapes and drops invisible characters, so that they hide no leak."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

# Format characters, fillers and variation selectors.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_COLOUR = rb"\[[0-9;]{0,20}[mK]"
_SPACES = {b"n": b"\n", b"r": b"\n", b"t": b"\t"}
_PROFILES = re.compile(
    rb"(?i)(?:\\|:/)(?:users|home|documents and settings)(?P<account>\\+[\w-]+)?\Z"
)
_PROFILES_ENDS = {b"rs", b"me", b"gs"}


def encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


@lru_cache(1024)
def _plain(character: bytes) -> bytes:
    return encode(unicodedata.normalize("NFKC", _INVISIBLE.sub("", decode(character))))


def _backslash(match: re.Match[bytes]) -> bytes:
    # In C:\Users\name the backslash is a separator, not the start of a line end.
    start, is_dot = match.start(), match["mark"] == b"."
    if is_dot or match.string[start - 2 : start].lower() in _PROFILES_ENDS:
        profile = _PROFILES.search(match.string, max(0, start - 50), start)
        if profile and (is_dot or not profile["account"]):
            return b"/" + match[0].lstrip(b"\\")
    if code := match["code"]:
        units = bytes.fromhex(code.translate(None, b"\\u").decode())
        return _plain(encode(units.decode("utf-16-be", errors="surrogatepass")))
    return _SPACES.get(match["space"], b"")


def _character(match: re.Match[bytes]) -> bytes:
    return _plain(match[0])


# One pattern for each first byte, since a search for a single byte is many times quicker.
_DISGUISES: dict[bytes, tuple[bytes, Callable[[re.Match[bytes]], bytes]]] = {
    b"\\": (
        rb"(?<!\\\\)\\*+(?:(?:u001[bB]|x1[bB]|033)" + _COLOUR + rb"|u(?P<code>"
        rb"(?:[dD][89abAB][0-9a-fA-F]{2}\\++u)?[0-9a-fA-F]{4})"
        rb"|(?P<space>[nrt])|(?=(?P<mark>[!-/:-@\[\]-`{-~])))",
        _backslash,
    ),
    b"%": (
        rb"(?:25)?(?:2[0-9a-fA-F]|3[a-fA-F]|40|5[cCfF]|0[aA])",
        lambda m: bytes([int(m[0][-2:], 16)]),
    ),
    b"&": (
        rb"(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|amp|lt|gt|quot|commat|shy|zwn?j|nbsp);",
        lambda match: _plain(encode(html.unescape(match[0].decode()))),
    ),
    b"\x1b": (_COLOUR, lambda _: b""),
    b"\xc2": (rb"[\xa0\xad]", _character),
    b"\xcd": (rb"\x8f", _character),
    b"\xd8": (rb"\x9c", _character),
    b"\xe1": (rb"(?:\x85[\x9f\xa0]|\x9e[\xb4\xb5]|\xa0[\x8b-\x8f])", _character),
    b"\xe2": (rb"(?:\x80[\x8b-\x8f\xaa-\xae]|\x81[\xa0-\xaf])", _character),
    b"\xe3": (rb"\x85\xa4", _character),
    # With the full-width forms of ASCII.
    b"\xef": (
        rb"(?:\xb8[\x80-\x8f]|\xbb\xbf|\xbc.|\xbd[\x80-\x9e]|\xbe\xa0|\xbf[\xb9-\xbb])",
        _character,
    ),
    b"\xf0": (rb"(?:\x9b\xb2[\xa0-\xa3]|\x9d\x85[\xb3-\xba])", _character),
    b"\xf3": (rb"\xa0..", _character),
}
_PATTERNS = [
    (first, re.compile(re.escape(first) + rest), read) for first, (rest, read) in _DISGUISES.items()
]


class Normalized:
    """`data` is the plain text in UTF-8, and `span` leads from it back to `source`."""

    def __init__(self, text: str) -> None:
        self.source = source = encode(text)
        found = [
            (*match.span(), read(match))
            for first, pattern, read in _PATTERNS
            if (earliest := source.find(first)) >= 0
            for match in pattern.finditer(source, earliest)
        ]
        # Each replacement's start and end in `data`, then in `source`.
        self._swaps = [(0, 0, 0, 0)]
        pieces = []
        length = done = 0
        for start, end, plain in sorted(found):
            pieces += [source[done:start], plain]
            length += start - done + len(plain)
            self._swaps.append((length - len(plain), length, start, end))
            done = end
        self.data = b"".join([*pieces, source[done:]]).replace(b"\0", b" ")

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self._origin(start)[0], self._origin(end - 1)[1]

    def _origin(self, offset: int) -> tuple[int, int]:
        """The bytes of `source` that one byte of `data` came from."""
        index = bisect_right(self._swaps, offset, key=lambda swap: swap[0]) - 1
        _, end, source_start, source_end = self._swaps[index]
        if offset < end:
            return source_start, source_end
        return source_end + offset - end, source_end + offset - end + 1
