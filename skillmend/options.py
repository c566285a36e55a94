"""Options that several verbs share."""

from pathlib import Path

import click

# Each command has its own message for a path that it cannot use.
PATH = click.Path(readable=False, path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
repo = click.option(
    "--repo", type=PATH, default=".", help="The repository to work in. By default, this one."
)
dry_run = click.option(
    "--dry-run", is_flag=True, help="Show what would be published; publish nothing."
)
model = click.option(
    "--model",
    help="none, claude, codex, gemini (each with :NAME if you like), api:PROVIDER:NAME "
    "or handoff. By default, the one in your config.toml.",
)
logs = click.argument(
    "paths",
    nargs=-1,
    type=PATH,
    metavar="[LOG]...",
    help="Log files or folders. By default, your own logs.",
)
since = click.option("--since", help="Only what happened since an age (12h, 7d, 2w) or a date.")
everything = click.option(
    "--all", "everything", is_flag=True, help="Read all your own logs, beside any that you name."
)
yes = click.option("--yes", is_flag=True, help="File without asking, even where issues are public.")
