"""`skillmend hook`: only its help and its usage errors. main.py calls the hooks directly."""

import click

from skillmend.hooks import HOOKS

command = click.Group(
    commands=[
        click.Command(name, help=summary, short_help=summary) for name, summary in HOOKS.items()
    ],
    help="Entry points for an agent's hooks. Each reads its host's input on stdin.",
)
