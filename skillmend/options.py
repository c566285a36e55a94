"""Options that several verbs share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Repo = Annotated[
    Path,
    Option("--repo", help="The repository to work in. By default, this one.", show_default=False),
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would be published; publish nothing.")]
ModelName = Annotated[
    str | None,
    Option(
        "--model",
        help="none, claude, codex, gemini (each with :NAME if you like), api:PROVIDER:NAME "
        "or handoff. By default, the one in your config.toml.",
    ),
]
Logs = Annotated[
    list[Path] | None,
    Argument(metavar="[LOG]...", help="Log files or folders. By default, your own logs."),
]
Since = Annotated[
    str | None,
    Option("--since", help="Only what happened since an age (12h, 7d, 2w) or a date."),
]
All = Annotated[bool, Option("--all", help="Read all your own logs, beside any that you name.")]
Yes = Annotated[bool, Option("--yes", help="File without asking, even where issues are public.")]
