"""The hooks that init installs, in the real Codex and Gemini CLIs, with a scripted model."""

import json
import os

import pytest

from skillmend.hooks.session_end import queue_folder
from skillmend.runs.records import last_runs
from skillmend_core.system.environment import converse, run_child
from tests.support.model_server import CLI_FOLDER, ModelServer
from tests.support.repos import commit, skillmend, write
from tests.support.waiting import PROGRAM, until

pytestmark = pytest.mark.slow

OPTIONS = {"codex": ["exec", "Go on."], "gemini": ["--model=gemini-2.5-flash", "--prompt=Go on."]}


def trust_in_codex(root, home, env):
    """Store what a user's answers to the trust prompt and to /hooks would."""
    config = home / ".codex/config.toml"
    config.write_text(f'{config.read_text()}[projects."{root}"]\ntrust_level = "trusted"\n')
    assert "type /hooks" in skillmend("doctor", cwd=root, env=env).stdout
    calls = {"initialize": {"clientInfo": {"name": "test", "version": "1"}}, "hooks/list": {}}
    with converse([CLI_FOLDER / "codex", "app-server"], cwd=root, env=env, timeout=60) as codex:
        for method, params in calls.items():
            codex.send(json.dumps({"id": method, "method": method, "params": params}) + "\n")
            reply = next(r for r in map(json.loads, codex.lines()) if r.get("id") == method)
    with config.open("a") as stream:
        for hook in reply["result"]["data"][0]["hooks"]:
            stream.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    assert "type /hooks" not in skillmend("doctor", cwd=root, env=env).stdout


def trust_in_gemini(root, home, _):
    write(home, {".gemini/trustedFolders.json": json.dumps({str(root): "TRUST_FOLDER"})})


@pytest.mark.parametrize("cli", OPTIONS)
def test_the_agent_is_sent_back_once_and_the_log_is_read_at_the_end(cli, repo, home):
    commit(repo, {"skillmend.toml": 'checks = ["test ! -e broken"]\n'})
    with ModelServer(lambda *_: "Done.") as server:
        env = os.environ | server.cli_environment(cli, home)
        env["PATH"] = f"{PROGRAM.parent}{os.pathsep}{env['PATH']}"
        skillmend("init", "--yes", "--stop-hook", cwd=repo.root, env=env)
        commit(repo, {})
        (trust_in_codex if cli == "codex" else trust_in_gemini)(repo.root, home, env)
        write(repo.root, {"broken": ""})
        done = run_child([CLI_FOLDER / cli, *OPTIONS[cli]], cwd=repo.root, env=env, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    told = [r.prompt.count("skillmend found new problems") for r in server.requests]
    assert told == [0, 1], done.stdout + done.stderr
    until(lambda: "hook" in last_runs(repo) and not list(queue_folder().glob("*.json")))
    assert last_runs(repo)["hook"].errors == []
