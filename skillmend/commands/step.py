"""`skillmend step`: one step of a handoff task."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skillmend.output import say
from skillmend_core.sandbox.handoff import take_step


def command(
    page: Annotated[Path, Argument(help="The task's page, as a run listed it.")],
    to_user: Annotated[bool, Option("--say", help="The input is a message to the user.")] = False,
) -> None:
    """Run the bash script on standard input in the task's sandbox."""
    say(take_step(page, sys.stdin.buffer.read().decode(errors="replace"), to_user=to_user))
