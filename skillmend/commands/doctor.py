"""`skillmend doctor`: check the set-up, and give the remedy for each fault."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from skillmend import options
from skillmend.output import print_json, say
from skillmend.setup.checks import all_checks
from skillmend_core.errors import SkillmendError
from skillmend_core.system.git import Git

MARKS = {True: "ok", None: "note", False: "FAIL"}


@click.command()
@options.repo
@options.model
@options.as_json
def command(repo: Path, model: str | None, as_json: bool) -> None:
    """Check the settings, the token, the model, the sandbox, the hooks, the schedule and last runs.

    It publishes nothing and asks no model a question. Exits with 3 if a check fails.
    """
    checks = all_checks(Git.open(repo), model)
    ok = all(check.ok is not False for check in checks)
    if as_json:
        print_json({"ok": ok, "checks": [asdict(check) for check in checks]})
    else:
        for check in checks:
            say(f"{MARKS[check.ok]:<4}  {check.name}: {check.detail}")
    sys.exit(0 if ok else SkillmendError.exit_code)
