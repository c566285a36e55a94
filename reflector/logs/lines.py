"""A log file as a stream of typed records. Bad lines are skipped and counted."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from msgspec import DecodeError, Raw
from msgspec.json import Decoder, decode

from skillmend_core.errors import UsageError

MAX_LINE = 32 * 2**20
# For a log that is one JSON object, which cannot be streamed.
MAX_WHOLE = 100 * 2**20
BOM = b"\xef\xbb\xbf"
# msgspec nests as deeply as Python lets it: about 1,000 levels on 3.11, and from 3.14 on as many
# as fit on the stack. To count them ourselves would take another pass over every byte.
BAD_JSON = (DecodeError, UnicodeError, RecursionError)

_BUFFER, _START = 2**17, 4096
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
# JavaScript writes half of a surrogate pair when it cuts a text inside an emoji.
_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.I)

Record = TypeVar("Record")


class NotALog(UsageError):
    """A file that no known client wrote."""


class Lines:
    def __init__(self, path: Path, session: str = "") -> None:
        self.path = path
        # Which session to read, in a database.
        self.session = session
        self.count = 0
        self.skipped = 0
        self.size = 0

    def records(self, decoder: Decoder[Record], noise: bytes = b"") -> Iterator[tuple[int, Record]]:
        """A record whose first inner object comes right after `noise` is not even decoded."""
        decode_line = decoder.decode
        with self._open() as file:
            for line in iter(partial(file.readline, MAX_LINE), b""):
                self.count += 1
                self.size += len(line)
                if noise and line.endswith(noise, 0, line.find(123, 1)) and line[-2:] == b"}\n":
                    continue
                try:
                    yield self.count, decode_line(line)
                except BAD_JSON:
                    if (record := self._retry(decoder, _if_whole(line, file))) is not None:
                        yield self.count, record

    def decode(self, decoder: Decoder[Record], data: Raw | bytes) -> Record | None:
        """One record that is not a line of the file."""
        try:
            return decoder.decode(data)
        except BAD_JSON:
            return self._retry(decoder, bytes(data))

    def whole(self, limit: int = MAX_WHOLE) -> bytes:
        if self.path.stat().st_size > limit:
            raise NotALog(f"{self.path} is over {limit >> 20} MB, the limit for one JSON object.")
        self.count = 1
        return self.path.read_bytes()

    def line_of(self, whole: bytes, text: bytes) -> int:
        """The line on which the text next occurs in what `whole` returned."""
        if (start := whole.find(text, self.size)) >= 0:
            self.count += whole.count(b"\n", self.size, start)
            self.size = start + 1
        return self.count

    def start(self) -> bytes:
        with self._open(_START) as file:
            return file.read(_START).removeprefix(BOM)
        return b""  # The compressed data is damaged.

    def raw(self) -> Iterator[bytes]:
        """For a look at the first lines. They are not counted."""
        with self._open(_START) as file:
            for line in iter(partial(file.readline, MAX_LINE), b""):
                yield _if_whole(line, file)

    @contextmanager
    def _open(self, buffer: int = _BUFFER) -> Iterator[BinaryIO]:
        with BufferedReader(FileIO(self.path), buffer) as file:
            if not file.peek(4).startswith(_ZSTANDARD):
                yield file
                return
            from zstandard import ZstdDecompressor, ZstdError

            stream: Any = ZstdDecompressor().stream_reader(file, read_across_frames=True)
            try:
                yield BufferedReader(stream, _BUFFER)
            except ZstdError:
                self.skipped += 1

    def _retry(self, decoder: Decoder[Record], line: bytes) -> Record | None:
        if line.isspace():
            return None
        if b"\\ud" in line or b"\\uD" in line:
            line = _ESCAPE.sub(lambda found: found[1] or b"?", line)
        try:
            return decoder.decode(line.removeprefix(BOM))
        except BAD_JSON:
            self.skipped += 1
            return None


def _if_whole(line: bytes, file: BinaryIO) -> bytes:
    """A line over the limit is read to its end, and becomes an empty one."""
    if len(line) < MAX_LINE or line.endswith(b"\n"):
        return line
    while line and not line.endswith(b"\n"):
        line = file.readline(_BUFFER)
    return b""


def parse(text: Raw | str | bytes) -> Any:
    """Any JSON value, or None."""
    try:
        return decode(text)
    except BAD_JSON:
        return None
