"""`skillmend review`, with the scripted world behind `--model api:openai:scripted`."""

import random
import string
from contextlib import contextmanager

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
    return skillmend("review", *args, "--model", model, "--json", cwd=git.root)


def summaries(done):
    return " | ".join(gate["summary"] for gate in done.json["gates"])
