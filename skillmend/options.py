"""Options that several verbs share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Repo = Annotated[Path, Option("--repo", help="The skills' repository.", show_default=False)]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would be published; publish nothing.")]
ModelName = Annotated[
    str | None,
    Option(
        "--model",
        help="none, claude, codex, gemini (each with :NAME if you like), api:PROVIDER:NAME "
        "or handoff. By default, the one in your config.toml.",
    ),
]
