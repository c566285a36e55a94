"""Which Markdown files a tool call prints."""

import re
from collections.abc import Iterator

from reflector.logs.events import Called

_TOOLS = ("Read", "read_file")
_READER = re.compile(r"\s*\(?(?:cat|sed\s+-n|nl|head|bat|type|Get-Content|gc)\s", re.I)
_FILE = re.compile(r"""(["'])([^"']+\.md)\1|(?<!\S)([^\s"']+\.md)(?!\S)""")
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.M)


def files_read(call: Called) -> Iterator[str]:
    """With forward slashes. `git` and `rg` only mention a file."""
    if call.tool in _TOOLS:
        yield call.subject.replace("\\", "/")
    elif call.action == "shell":
        for part in re.split(r"[;&|\n]", call.subject[:10_000]):
            if _READER.match(part) and ">" not in part.replace("2>", ""):
                yield from ((one[2] or one[3]).replace("\\", "/") for one in _FILE.finditer(part))


def without_line_numbers(output: str) -> str:
    return _LINE_NUMBER.sub("", output)
