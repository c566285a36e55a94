"""One turn of the real Claude Code CLI, with one of our hooks installed."""

import json
import shlex
import sys
from pathlib import Path

from skillmend_core.system.environment import INSIDE, run_child, without_secrets
from tests.support.model_server import CLI_FOLDER, ModelServer


def play_hooked(folder, home, event, hook, steps):
    """Gives all that the CLI sent to the model in its last request."""
    command = shlex.join([str(Path(sys.executable).with_name("skillmend")), "hook", hook])
    entry = {"matcher": "Bash"} if event == "PreToolUse" else {}
    hooks = {event: [entry | {"hooks": [{"type": "command", "command": command}]}]}
    with ModelServer(lambda *_: steps) as server:
        env = without_secrets() | server.cli_environment("claude", home)
        del env[INSIDE]
        options = ["--settings", json.dumps({"hooks": hooks}), "--allowed-tools=Bash"]
        cli = [CLI_FOLDER / "claude", "--print", "--permission-mode=manual", *options]
        done = run_child(cli, cwd=folder, env=env, timeout=120, stdin="Go on.")
    assert done.returncode == 0, done.stdout + done.stderr
    return server.requests[-1].prompt
