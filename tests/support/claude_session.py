"""A short session of the real Claude Code CLI, played against the scripted server."""

import json
import uuid

from skillmend_core.system.environment import INSIDE, run_child, without_secrets
from tests.support.model_server import CLI_FOLDER, ModelServer, ToolCall


def load_skill(name):
    return ToolCall("Skill", {"skill": name})


def bash(command):
    """It is denied unless it only reads, or the skill's `allowed-tools` covers it."""
    return ToolCall("Bash", {"command": command})


def play_session(folder, home, turns):
    """Play a session in `folder`, and give the path of the log that the CLI wrote under `home`.

    `turns` pairs each message of the user with the model's steps, of which the last is a string.
    The CLI finds skills in `.claude/skills` of `folder` or of `home`. It has a user's default
    permissions, so a skill that has `allowed-tools` loads only when the user types `/NAME`.

        play_session(repo, home, [
            ("Ship it.", [load_skill("deploy"), bash("make ship"), "I was not allowed to."]),
            ("No, that is wrong. Use staging first.", ["Sorry."]),
        ])
    """
    return _play(folder, home, turns)[0]


def denials_in_session(folder, home, turns):
    """Play a session, and give each command or skill that the CLI says it denied."""
    return _play(folder, home, turns)[1]


def _play(folder, home, turns):
    steps = [step for _, steps in turns for step in steps]
    session, denied = str(uuid.uuid4()), []
    with ModelServer(lambda *_: steps) as server:
        env = without_secrets() | server.cli_environment("claude", home)
        # It stands for a user's session, in which our hooks do run.
        del env[INSIDE]
        for number, (message, _) in enumerate(turns):
            command = [CLI_FOLDER / "claude", "--resume" if number else "--session-id", session]
            command += ["--print", "--permission-mode=manual", "--output-format=json"]
            done = run_child(command, cwd=folder, env=env, timeout=120, stdin=message)
            assert done.returncode == 0, done.stdout + done.stderr
            calls = (each["tool_input"] for each in json.loads(done.stdout)["permission_denials"])
            denied += [call.get("command") or f"Skill({call.get('skill')})" for call in calls]
    (log,) = home.glob(f".claude/projects/*/{session}.jsonl")
    return log, denied
