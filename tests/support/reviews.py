"""`skillmend review`, with the scripted world behind `--model api:openai:scripted`."""

import json
import random
import string
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from skillmend.main import main
from tests.support.model_server import ModelServer
from tests.support.repos import skillmend
from tests.support.world import TESTS, World

MODEL = "api:openai:scripted"
SKILL = "skills/deploy/SKILL.md"


def fake_token(seed=1):
    return "ghp_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


@contextmanager
def serving(monkeypatch):
    """Change `server.script`'s roles to change the answers."""
    with ModelServer(World(TESTS)) as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


def review(git, *args, model=MODEL):
    """With a model it runs in this process, because the provider's SDK takes seconds to import."""
    args = ["review", *map(str, args), "--model", model, "--json"]
    if model != MODEL:
        return skillmend(*args, cwd=git.root)
    with (
        chdir(git.root),
        patch("sys.argv", ["skillmend", *args]),
        patch("signal.signal"),
        redirect_stdout(StringIO()) as out,
        redirect_stderr(StringIO()) as err,
        pytest.raises(SystemExit) as end,
    ):
        main()
    done = CompletedProcess(args, end.value.code, out.getvalue(), err.getvalue())
    done.json = json.loads(done.stdout)
    return done


def summaries(done):
    return " | ".join(gate["summary"] for gate in done.json["gates"])
