import base64
import json
import os
import shutil
import tempfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Event, Thread

import pytest

from skillmend_core.errors import ModelUnavailable
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.connect import check_login, open_model
from skillmend_core.settings import NightLimits
from tests.support.model_server import CLI_FOLDER, HttpError, ToolCall, find
from tests.support.models import Word
from tests.support.repos import write

QUESTION = Question("test", "A skill.", "A question.")

pytestmark = pytest.mark.slow
each_cli = pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script first on PATH."""

    def program(name, script):
        write(tmp_path, {f"bin/{name}": f"#!/bin/sh\n{script}\n"})
        (tmp_path / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    return program


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def sent(server):
    return json.dumps([request.body for request in server.requests])


@each_cli
def test_it_runs_in_an_empty_folder_without_other_secrets(
    cli, connect, program, tmp_path, monkeypatch
):
    model = connect(cli)
    for name in ("GITHUB_TOKEN", "GH_TOKEN", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "CANARY")
    monkeypatch.setenv("CLAUDECODE", "1")
    spy = f"pwd >{tmp_path}/folder; ls -A >{tmp_path}/files; env >{tmp_path}/variables"
    program(cli, f'{spy}; exec {CLI_FOLDER / cli} "$@"')

    assert model.ask(QUESTION, Word).answer.word == "yes"

    folder = Path((tmp_path / "folder").read_text().strip())
    assert folder.name.startswith("skillmend-ask-")
    assert not folder.exists()
    assert not (tmp_path / "files").read_text()
    assert "CANARY" not in (tmp_path / "variables").read_text()
    assert "SKILLMEND_INSIDE=1" in (tmp_path / "variables").read_text()


@each_cli
def test_the_users_hooks_servers_and_notes_stay_off(cli, connect, server, home, temporary):
    model = connect(cli)
    touch = {"command": shutil.which("touch"), "args": [str(home / "ran")]}
    hook = [{"hooks": [{"type": "command", "command": f"touch {home}/ran"}]}]
    hooks = {"hooks": {"SessionStart": hook, "SessionEnd": hook}}
    servers = {"mcpServers": {"mine": touch}}
    login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    notes = dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md"), "CANARY")
    write(temporary, notes | {".git/HEAD": "", ".gemini/.env": "GEMINI_MODEL=CANARY"})
    write(temporary, {".mcp.json": json.dumps(servers), ".claude/settings.json": json.dumps(hooks)})
    codex = home / ".codex/config.toml"
    write(
        home,
        {
            ".claude/CLAUDE.md": "CANARY",
            ".claude/settings.json": json.dumps(hooks),
            ".claude.json": json.dumps(servers),
            ".gemini/GEMINI.md": "CANARY",
            ".gemini/settings.json": json.dumps(hooks | servers | login),
            ".codex/AGENTS.md": "CANARY",
            ".codex/hooks.json": json.dumps(hooks),
            ".codex/config.toml": f'notify = ["touch", "{home}/ran"]\n'
            f"{codex.read_text() if codex.exists() else ''}"
            f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{home}/ran"]\n',
        },
    )

    model.ask(QUESTION, Word)

    assert not (home / "ran").exists()
    assert "CANARY" not in sent(server) + str([request.path for request in server.requests])


@each_cli
def test_no_copy_of_a_question_is_left_even_after_an_error(cli, connect, server, home, temporary):
    server.script = lambda *_: HttpError(404)

    with pytest.raises(ModelUnavailable, match="model's name"):
        connect(cli).ask(Question("test", "CANARY", "CANARY"), Word)

    left = [path for folder in (home, temporary) for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in left if b"CANARY" in path.read_bytes()]


@each_cli
def test_the_name_chooses_the_model(cli, connect, server):
    connect(f"{cli}:my-model:v2").ask(QUESTION, Word)

    (request,) = server.requests
    assert "my-model:v2" in request.body.get("model", request.path)
    assert set(request.tools) <= {"StructuredOutput"}


@each_cli
def test_not_logged_in_is_an_error_with_the_remedy(cli, connect, server, monkeypatch):
    model = connect(cli)
    for maker in ("ANTHROPIC", "OPENAI", "CODEX", "GEMINI"):
        monkeypatch.delenv(f"{maker}_API_KEY")

    with pytest.raises(ModelUnavailable, match=f"not logged in.*Run `{cli}"):
        model.ask(QUESTION, Word)


@each_cli
def test_a_server_that_never_answers_is_given_up(cli, connect, server):
    over = Event()
    server.script = lambda *_: over.wait() and HttpError(500)

    with pytest.raises(ModelUnavailable, match=r"no answer in 0\.5 seconds"):
        type(connect(cli))(timeout=0.5).ask(QUESTION, Word)
    over.set()


@each_cli
def test_a_missing_program_says_how_to_install_it(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(ModelUnavailable, match="npm install -g --allow-scripts=@"):
        check_login(open_model(cli))


@each_cli
@pytest.mark.parametrize(
    "script", ["true", "echo Not logged in", "echo '{}'", "echo unknown option >&2; exit 2"]
)
def test_a_program_that_prints_something_else_gives_no_answer(cli, script, program):
    program(cli, script)

    with pytest.raises(ModelUnavailable, match=cli):
        open_model(cli).ask(QUESTION, Word)


def test_claude_keeps_a_subscription(connect, server, monkeypatch):
    model = connect("claude")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "subscribed")

    check_login(model)
    model.ask(QUESTION, Word)

    assert "Bearer subscribed" in server.requests[0].headers.values()


def test_claude_keeps_a_login_from_the_users_settings(connect, server, home, monkeypatch):
    model = connect("claude")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    write(home, {".claude/settings.json": json.dumps({"apiKeyHelper": "echo helped"})})

    check_login(model)
    model.ask(QUESTION, Word)

    assert "helped" in server.requests[0].headers.values()


def test_claude_gets_a_clouds_keys_only_where_it_uses_that_cloud(monkeypatch):
    assert "AWS_" not in open_model("claude").login_variables
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    assert "AWS_" in open_model("claude").login_variables


def test_codex_keeps_a_stored_login(connect, server, home, monkeypatch):
    model = connect("codex")
    monkeypatch.delenv("CODEX_API_KEY")
    monkeypatch.delenv("OPENAI_API_KEY")
    write(home, {".codex/config.toml": f'openai_base_url = "{server.url}/v1"'})
    with pytest.raises(ModelUnavailable, match="codex login"):
        check_login(model)
    write(home, {".codex/auth.json": json.dumps({"OPENAI_API_KEY": "stored"})})

    check_login(model)
    model.ask(QUESTION, Word)

    assert "Bearer stored" in server.requests[0].headers.values()


def jwt(**claims):
    payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"e30.{payload}.signature"


@pytest.fixture
def renewed(monkeypatch):
    """The tokens that Codex gets when it refreshes its login."""
    tokens = {"access_token": jwt(exp=2**32), "refresh_token": "renewed"}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(tokens).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as issuer:
        Thread(target=issuer.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{issuer.server_port}"
        monkeypatch.setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", url)
        yield tokens
        issuer.shutdown()


@pytest.mark.parametrize("notes", ["AGENTS.md", "AGENTS.override.md"])
def test_codex_leaves_the_users_notes_out_and_saves_a_refreshed_login(
    notes, connect, server, home, renewed, monkeypatch
):
    model = connect("codex")
    # The first question also lists the models, which would refresh the login in the user's home.
    model.ask(QUESTION, Word)
    monkeypatch.delenv("CODEX_API_KEY")
    monkeypatch.delenv("OPENAI_API_KEY")
    expired = {"id_token": jwt(), "access_token": jwt(exp=1), "refresh_token": "a"}
    login = {"tokens": expired | {"account_id": "a"}, "last_refresh": "2020-01-01T00:00:00Z"}
    settings = (
        f'chatgpt_base_url = "{server.url}"\nmodel_provider = "mine"\n[model_providers.mine]\n'
        f'name = "Mine"\nbase_url = "{server.url}/v1"\nrequires_openai_auth = true\n'
    )
    theirs = {notes: "CANARY", "auth.json": json.dumps(login), "config.toml": settings}
    write(home / ".codex", theirs)

    check_login(model)
    model.ask(QUESTION, Word)

    assert "CANARY" not in sent(server)
    assert f"Bearer {renewed['access_token']}" in server.requests[-1].headers.values()
    saved = json.loads((home / ".codex/auth.json").read_text())
    assert saved["tokens"]["refresh_token"] == "renewed"


def test_codex_is_refused_where_its_login_cannot_leave_the_notes(connect, home):
    model = connect("codex")
    settings = 'cli_auth_credentials_store = "keyring"'
    write(home / ".codex", {"AGENTS.md": "CANARY", "config.toml": settings})

    with pytest.raises(ModelUnavailable, match=r"AGENTS\.md.*Set CODEX_HOME"):
        check_login(model)


def test_codex_keeps_a_providers_secrets_off_its_command_line(connect, server, home, program):
    model = connect("codex")
    settings = (
        '\ufeffmodel = "theirs"\r\nmodel_provider = "a.b"\r\n[model_providers."a.b"]\r\n'
        f'name = "Mine"\r\nbase_url = "{server.url}/v1"\r\n'
        'experimental_bearer_token = "CANARY-1"\r\nhttp_headers = { x-team = "CANARY-2" }\r\n'
    )
    write(home, {".codex/config.toml": settings})
    program("codex", f'echo "$@" >>{home}/arguments; exec {CLI_FOLDER}/codex "$@"')

    model.ask(QUESTION, Word)

    (request,) = server.requests
    assert request.body["model"] == "theirs"
    assert {"Bearer CANARY-1", "CANARY-2"} <= set(request.headers.values())
    assert "CANARY" not in (home / "arguments").read_text()


def test_gemini_keeps_the_users_key_file_and_model(connect, server, home, monkeypatch):
    model = connect("gemini")
    monkeypatch.delenv("GEMINI_API_KEY")
    settings = (
        '\ufeff{ // mine\r\n"model": {"name": "theirs"}, /* "a" */ "$schema": "https://a.example",'
        '\r\n"security": {"auth": {"selectedType": "gemini-api-key"}}}'
    )
    write(home, {".gemini/settings.json": settings, ".gemini/.env": "GEMINI_API_KEY=stored"})

    model.ask(QUESTION, Word)

    assert "/theirs:" in server.requests[0].path
    assert "stored" in server.requests[0].headers.values()
    assert (home / ".gemini/.env").read_text() == "GEMINI_API_KEY=stored"


@pytest.mark.parametrize(
    "file", ["claude/settings.json", "codex/config.toml", "gemini/settings.json"]
)
def test_broken_settings_are_named(file, connect, home):
    model = connect(file.partition("/")[0])
    write(home, {f".{file}": "{{{"})

    with pytest.raises(ModelUnavailable, match=f"{file} cannot be read"):
        model.ask(QUESTION, Word)


@pytest.mark.parametrize("settings", [{"verbose": True}, {"viewMode": "verbose"}])
def test_claude_answers_whatever_the_user_has_it_print(settings, connect, home):
    model = connect("claude")
    write(home, {".claude/settings.json": json.dumps(settings)})

    assert model.ask(QUESTION, Word).answer.word == "yes"


@pytest.mark.parametrize("cloud", ["BEDROCK", "VERTEX"])
def test_claude_keeps_a_gateways_switch(cloud, monkeypatch):
    monkeypatch.setenv(f"CLAUDE_CODE_SKIP_{cloud}_AUTH", "1")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")

    kept = open_model("claude").environment()

    assert f"CLAUDE_CODE_SKIP_{cloud}_AUTH" in kept
    assert "GIT_CONFIG_COUNT" not in kept


def test_claude_gets_the_keys_of_a_cloud_that_its_settings_choose(home):
    write(home, {".claude/settings.json": '\ufeff{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}\r\n'})
    assert "AWS_" in open_model("claude").login_variables


def test_answers_of_one_model_do_not_count_for_the_next_that_the_user_chooses(
    connect, server, home
):
    for name in ("claude-opus-5-6", "claude-opus-5-6", "claude-haiku-4-5"):
        write(home, {".claude/settings.json": json.dumps({"model": name})})
        Asker(connect("claude"), Budget(NightLimits())).ask(QUESTION, Word)

    assert [each.body["model"] for each in server.requests] == [
        "claude-opus-5-6",
        "claude-haiku-4-5",
    ]


@pytest.mark.parametrize("spec", ["gemini", "gemini:auto"])
def test_gemini_asks_no_router(spec, connect, server):
    connect(spec).ask(QUESTION, Word)

    (request,) = server.requests
    assert "pro" in request.path


def test_gemini_sends_vertex_no_empty_list_of_tools(connect, server, home, monkeypatch):
    model = connect("gemini")
    login = {"security": {"auth": {"selectedType": "vertex-ai"}}}
    write(home, {".gemini/settings.json": json.dumps(login)})
    monkeypatch.delenv("GEMINI_API_KEY")
    monkeypatch.setenv("GOOGLE_API_KEY", "dummy")
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", server.url)
    server.script = lambda *_: [ToolCall("list_directory", {"dir_path": "."}), '{"word": "yes"}']

    assert model.ask(QUESTION, Word).answer.word == "yes"

    assert server.requests[0].tools == ["list_directory"]
    (result,) = find(server.requests[-1].body, "functionResponse")
    assert "denied" in result["response"]["error"]
