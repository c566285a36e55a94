"""Refuse a push that has not passed the review.

As git's pre-push hook, it is told exactly what is pushed. As Claude Code's hook on Bash, it leaves
the push to git's hook, and reads the command only where that hook would not run.
"""

import json
import os
import re
import sys
from pathlib import Path

from skillmend.output import progress
from skillmend_core.errors import SkillmendError
from skillmend_core.system.environment import INSIDE

# Claude Code goes ahead on any other code.
_REFUSE = 2
_SKIPS_THE_HOOK = re.compile(rf"--no-veri|hookspath|{INSIDE}", re.I)


def main(args: list[str]) -> int:
    if os.environ.get(INSIDE):
        return 0
    given = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").strip()
    try:
        if given.startswith("{"):
            _from_claude_code(given)
        else:
            _from_git(given, args[0] if args else "origin")
    except (SkillmendError, OSError) as error:
        progress(f"skillmend refuses this push. {error}")
        return _REFUSE
    return 0


def _from_claude_code(given: str) -> None:
    # This runs before every shell command.
    if "push" not in given:
        return
    from skillmend.setup.git_hook import has_git_hook
    from skillmend_core.system.git import Git

    try:
        event = json.loads(given)
        command, folder = event["tool_input"].get("command", ""), Path(event.get("cwd") or "")
    except (ValueError, KeyError, AttributeError, TypeError, RecursionError) as error:
        raise SkillmendError(
            "Its input is not the JSON that Claude Code sends to a PreToolUse hook. "
            "To install the hook again, run `skillmend init --pre-push-hook`."
        ) from error
    git = Git.find(folder)
    if git and has_git_hook(git) and not _SKIPS_THE_HOOK.search(str(command)):
        return
    from skillmend.hooks.push_command import pushes_in

    for push in pushes_in(str(command), folder):
        _require_passes(push.folder, push.remote, push.sources)


def _from_git(given: str, remote: str) -> None:
    """Each line is: local ref, its commit, remote ref, its commit. Zeros delete a ref."""
    rows = [line.split() for line in given.splitlines() if line.strip()]
    if any(len(row) != 4 for row in rows):
        raise SkillmendError("The input is not what git gives a pre-push hook. Fix the hook.")
    _require_passes(Path.cwd(), remote, [row[1] for row in rows if row[1].strip("0")])


def _require_passes(folder: Path, remote: str, sources: list[str]) -> None:
    from triage.review.pushes import require_passes

    require_passes(folder, remote, sources)
