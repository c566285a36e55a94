"""`skillmend hook`: only its help and its usage errors. main.py calls the hooks directly."""

from typer import Typer

from skillmend.hooks import HOOKS

command = Typer(
    help="Entry points for an agent's hooks. Each reads its host's input on stdin.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
for name, summary in HOOKS.items():
    command.command(name, help=summary)(lambda: None)
