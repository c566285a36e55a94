import os
import select
import signal
import subprocess
import sys

import pytest

from skillmend_core.system.environment import (
    INSIDE,
    for_model,
    is_secret,
    run_child,
    without_secrets,
)


@pytest.mark.parametrize(
    "name",
    [
        *("GITHUB_TOKEN", "GH_TOKEN", "gh_pat", "ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY"),
        *("PGPASSWORD", "SSH_AUTH_SOCK", "GIT_CONFIG_VALUE_0", "GITHUB_ENV", "INPUT_ANYTHING"),
    ],
)
def test_a_secret_is_known_by_its_name(name, monkeypatch):
    monkeypatch.setenv(name, "x")
    assert name not in without_secrets()


def test_a_secret_is_known_by_its_value():
    assert is_secret("MINE", "ghp_" + "a" * 36)
    assert is_secret("DATABASE_URL", "postgres://" + "me:word" + "@db.example/app")


@pytest.mark.parametrize("name", ["PATH", "HOME", "MAX_THINKING_TOKENS", "GIT_AUTHOR_NAME", "CI"])
def test_plain_variables_stay(name):
    assert not is_secret(name, "x")


def test_a_model_keeps_its_own_login_and_the_proxy_only(monkeypatch):
    proxy = "http://" + "me:word" + "@proxy.example"
    given = {"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o", "GH_TOKEN": "g", "https_proxy": proxy}
    for name, value in given.items():
        monkeypatch.setenv(name, value)

    kept = for_model(("ANTHROPIC_",))

    assert kept.keys() & given.keys() == {"ANTHROPIC_API_KEY", "https_proxy"}
    assert kept[INSIDE] == "1"


def run(command, folder, timeout=30, stdin=""):
    return run_child(command, cwd=folder, env=without_secrets(), timeout=timeout, stdin=stdin)


def test_input_output_and_exit_code_come_through(tmp_path):
    done = run(r"cat; printf '\377' >&2; exit 3", tmp_path, stdin="é\r\n" * 50_000)
    assert (done.stdout, done.stderr, done.returncode) == ("é\r\n" * 50_000, "\ufffd", 3)


@pytest.fixture
def pipe(tmp_path):
    """A named pipe, which reads as ended once all that held it are gone."""
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as reader:
        yield reader


GRANDCHILD = "exec 3>pipe; sleep 100 & printf up >&3"


def next_read(pipe):
    return pipe.read(9) if select.select([pipe], [], [], 30)[0] else None


def test_a_timeout_ends_the_grandchildren(tmp_path, pipe):
    with pytest.raises(subprocess.TimeoutExpired):
        run(f"{GRANDCHILD}; wait", tmp_path, timeout=0.5)
    assert [next_read(pipe), next_read(pipe)] == [b"up", b""]


def test_a_finished_command_leaves_no_grandchild(tmp_path, pipe):
    run(GRANDCHILD, tmp_path)
    assert [next_read(pipe), next_read(pipe)] == [b"up", b""]


def test_ctrl_c_ends_the_child_of_another_thread(tmp_path, pipe):
    code = f"""
import pathlib, signal
from skillmend_core.system.environment import run_child, without_secrets
from skillmend_core.system.parallel import run_in_threads
signal.signal(signal.SIGINT, signal.default_int_handler)
here, env = pathlib.Path(), without_secrets()
run_in_threads(lambda: run_child("{GRANDCHILD}; wait", cwd=here, env=env, timeout=100))
"""
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        assert next_read(pipe) == b"up"
        parent.send_signal(signal.SIGINT)
        assert next_read(pipe) == b""
