"""`skillmend doctor`: check the set-up, and give the remedy for each fault."""

import sys
from dataclasses import asdict
from pathlib import Path

from skillmend.options import Json, ModelName, Repo
from skillmend.output import print_json, say
from skillmend.setup.checks import all_checks
from skillmend_core.errors import SkillmendError
from skillmend_core.system.git import Git

MARKS = {True: "ok", None: "note", False: "FAIL"}


def command(repo: Repo = Path(), model: ModelName = None, as_json: Json = False) -> None:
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
