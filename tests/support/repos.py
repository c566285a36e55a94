"""Real git repositories, and the installed command."""

import json
import os
import subprocess
import sys
from pathlib import Path

from skillmend_core.system.git import Git
from tests.support import forked

# Set by `pytest --installed`.
ALWAYS_INSTALLED = False

PERSON = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Maintainer"), ("EMAIL", "maintainer@example.com"))
}

DEPLOY = """\
---
name: deploy
description: Deploys the service to staging. Use when asked to deploy or ship.
allowed-tools: Bash(git status *)
---

# Deploy

1. Run `git status` and stop if the tree is dirty.
2. Deploy the current branch.
3. Tell the user that it is done.
"""


def write(root, files):
    """Write text or bytes by relative path. None deletes."""
    for name, content in files.items():
        path = Path(root, name)
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(git, files, message="Change the skills"):
    write(git.root, files)
    git.run("add", "-A")
    git.run("commit", "-q", "--allow-empty", "-m", message, env=PERSON)
    return git.commit_of("HEAD")


def make_repo(path, files=None):
    path.mkdir(parents=True)
    git = Git(path.resolve())
    git.run("init", "-q", "-b", "main")
    commit(git, files or {"skills/deploy/SKILL.md": DEPLOY})
    return git


def skillmend(*args, cwd=None, stdin="", env=None):
    """Run the command. With --json, the result's `.json` is what it printed."""
    argv = [str(Path(sys.executable).with_name("skillmend")), *map(str, args)]
    env = {**os.environ, **(env or {})}
    done = None if ALWAYS_INSTALLED else forked.run(argv, cwd, stdin, env)
    done = done or subprocess.run(
        argv,
        cwd=cwd,
        input=stdin,
        env=env,
        capture_output=True,
        text=True,
        timeout=forked.TIMEOUT_SECONDS,
    )
    assert "Traceback" not in done.stderr, done.stderr
    if "--json" in args and done.stdout:
        done.json = json.loads(done.stdout)
    return done
