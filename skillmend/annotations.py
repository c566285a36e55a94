"""Results at a file and line, for a person, for code scanning or for GitHub Actions."""

import os
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

import click

from skillmend.output import print_json, say
from skillmend_core.errors import UsageError


class Annotation(NamedTuple):
    file: str
    line: int
    rule: str
    severity: Literal["error", "warning"]
    message: str


class Style(StrEnum):
    TEXT = "text"
    SARIF = "sarif"
    GITHUB = "github"


format_option = click.option(
    "--format",
    type=click.Choice(Style, case_sensitive=False),
    default=Style.TEXT,
    help="Plain text, SARIF 2.1.0, or GitHub Actions annotations.",
)

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def check_one_output(format: Style, as_json: bool) -> None:
    if as_json and format != Style.TEXT:
        raise UsageError("--json and --format both choose the output. Give one of them.")


def print_annotations(annotations: Sequence[Annotation], format: Style, tool: str) -> None:
    if format == Style.SARIF:
        print_json(_sarif(annotations, tool))
    elif annotations:
        line = _workflow_command if format == Style.GITHUB else _text
        say("\n".join(map(line, annotations)))


def _text(note: Annotation) -> str:
    text = f"{note.file}:{note.line}: {note.severity}: {note.message} [{note.rule}]"
    # GitHub Actions obeys a line that starts with two colons.
    folder = "./" if text.lstrip().startswith("::") else ""
    return folder + " ".join(text.splitlines())


def _workflow_command(note: Annotation) -> str:
    file, title = (text.translate(_PROPERTY_ESCAPES) for text in (note.file, note.rule))
    message = note.message.translate(_MESSAGE_ESCAPES)
    return f"::{note.severity} file={file},line={note.line},title={title}::{message}"


def _sarif(annotations: Sequence[Annotation], tool: str) -> dict[str, object]:
    rules = [{"id": rule} for rule in sorted({note.rule for note in annotations})]
    results = [
        {
            "ruleId": note.rule,
            "level": note.severity,
            "message": {"text": note.message},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": _uri(Path(note.file))},
                        "region": {"startLine": note.line},
                    }
                }
            ],
        }
        for note in annotations
    ]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": {"name": tool, "rules": rules}}, "results": results}],
    }


def _uri(path: Path) -> str:
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
