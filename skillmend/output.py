"""Results go to stdout, and progress to stderr."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text from a log, an issue or a model must not drive the terminal."""
    return _CONTROL.sub("", text)


def as_typed(root: Path, *args: str) -> str:
    """A command for the user to copy. It names the repository unless they are at its root."""
    repo = [] if Path.cwd().resolve() == root.resolve() else ["--repo", str(root)]
    return f"`{shlex.join(['skillmend', *args, *repo])}`"


def say(text: str = "") -> None:
    print(printable(text))


def progress(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(result: object) -> None:
    print(json.dumps(result))


def print_result(result: object, text: Callable[[], str], as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        say(text())


def report_error(message: str, *, as_json: bool) -> None:
    progress(f"skillmend: {message}")
    if as_json:
        print_json({"error": message})
