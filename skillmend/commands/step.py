"""`skillmend step`: one step of a handoff task."""

import sys
from pathlib import Path

import click

from skillmend import options
from skillmend.output import say
from skillmend_core.sandbox.handoff import take_step


@click.command()
@click.argument("page", type=options.PATH, help="The task's page, as a run listed it.")
@click.option("--say", "to_user", is_flag=True, help="The input is a message to the user.")
def command(page: Path, to_user: bool) -> None:
    """Run the bash script on standard input in the task's sandbox."""
    say(take_step(page, sys.stdin.buffer.read().decode(errors="replace"), to_user=to_user))
