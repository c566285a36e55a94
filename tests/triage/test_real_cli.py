"""The installed command, GitHub over HTTP and the real Claude Code CLI, all at once."""

import pytest

from tests.support.claude_session import bash, play_session
from tests.support.github.wire import WRITE
from tests.support.model_server import HttpError, ModelServer
from tests.support.repos import DEPLOY, make_repo, skillmend
from tests.support.world import TESTS, World

pytestmark = pytest.mark.slow

SKILL = ".claude/skills/deploy/SKILL.md"
TEXT = f"{DEPLOY}4. Run `gh run list --limit 5` and report any failure.\n"


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "repo", {SKILL: TEXT})


def whole(world):
    """The CLI holds an answer to its strict schema, in which no field is optional."""

    def script(prompt, schema):
        empty = {"string": "", "array": []}
        types = {name: field.get("type") for name, field in schema["properties"].items()}
        return {name: empty[t] for name, t in types.items() if t in empty} | world(prompt, schema)

    return script


def run(people, script, home, *args):
    with ModelServer(script) as server:
        env = server.cli_environment("claude", home)
        return skillmend(*args, "--json", cwd=people.git.root, env=env), server.requests


def test_a_real_log_becomes_a_pull_request_first_with_no_model_and_then_with_one(github, home):
    steps = [bash("gh run list --limit 5"), "It is deployed."]
    turns = [("/deploy", steps), ("No, that is wrong. You forgot smoketests.", ["Sorry."])]
    play_session(github.git.root, home, turns)
    world, main = World(TESTS), github.branches()["main"]

    done, asked = run(github, world, home, "run")
    assert (done.returncode, asked) == (0, []), done.stdout
    assert "a model" in done.json["waiting"][0]["why"]
    [pull] = github.pulls()
    assert "Bash(gh run list" in github.read(SKILL, pull.branch)
    assert "**Replayed.**" in pull.body

    done, asked = run(github, whole(world), home, "run", "--model", "claude")
    assert (done.returncode, done.json["model_calls"]) == (0, len(asked)), done.stdout
    [pull] = github.pulls()
    assert TESTS.new in github.read(SKILL, pull.branch)
    assert "**0 of 3** with the old text" in pull.body
    assert github.store.run("rev-list", "--count", f"main..{pull.branch}") == "2"
    assert [issue.state for issue in github.issues()] == ["open", "open"]
    assert all(github.token not in str(request) for request in asked)
    assert str(home) not in str(github.threads())
    assert github.branches()["main"] == main
    assert github.git.run("status", "--porcelain") == ""

    github.server.requests.clear()
    done, asked = run(github, whole(world), home, "run", "--model", "claude")
    assert (done.returncode, asked, github.server.sent(WRITE)) == (0, [], [])


def test_a_logged_out_cli_gives_the_remedy_and_no_verdict(github, home):
    github.file_issue("Tests", TESTS.issue)
    with ModelServer(lambda *_: HttpError(401)) as server:
        env = server.cli_environment("claude", home) | {"ANTHROPIC_API_KEY": ""}
        done = skillmend("triage", "--model", "claude", "--json", cwd=github.git.root, env=env)
    assert done.returncode == 3
    assert "login" in done.json["errors"][0]["why"]
    assert github.server.sent(WRITE) == []
