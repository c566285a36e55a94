import shutil
import socket
import time

import pytest

from skillmend_core.sandbox import NoSandbox, temporary_folder
from skillmend_core.sandbox.probe import open_sandbox, probe
from skillmend_core.sandbox.process import SHELL, SHOWN_BYTES, run_limited
from skillmend_core.sandbox.runtime import SandboxRuntime
from tests.support.repos import skillmend
from tests.support.sandbox import needs_sandbox


@pytest.fixture
def folder():
    with temporary_folder() as made:
        yield made
    assert not made.root.exists()


@pytest.fixture
def run(folder):
    return lambda script, **named: open_sandbox().run(script, folder, **named)


@needs_sandbox
def test_files_last_from_one_command_to_the_next(run):
    assert run("git init -q; echo a > a; git add a; git commit -qm A; echo b > /tmp/b").code == 0
    result = run("git log --format=%s; cat /tmp/b; cat; echo $#; exit 7")
    assert (result.code, result.output) == (7, "A\nb\n0\n")


@needs_sandbox
def test_a_command_sees_no_file_variable_or_socket_of_the_user(run, home, monkeypatch):
    (home / "canary").write_text("CANARY")
    monkeypatch.setenv("KEY", "CANARY")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(home / "s"))
        script = f"ln -s {home}/canary l; cat l /proc/*/environ; env; test -e {home}/s"
        result = run(script)
    assert "CANARY" not in result.output
    assert result.code == 1


@needs_sandbox
def test_the_target_and_the_stand_ins_are_read_only(run, folder):
    run(f"touch {folder.plugin}/x {folder.bin}/x {folder.root}/x")
    assert not list(folder.root.rglob("x"))


@needs_sandbox
def test_the_way_to_the_folder_cannot_be_swapped_for_a_link(run, folder):
    assert run(f"mv /{'/'.join(folder.root.parts[1:3])} /tmp/moved").code


@pytest.mark.parametrize(
    ("script", "seconds", "limit"),
    [
        ("sleep 30", 0.2, "time"),
        ("head -c 11000000 /dev/zero; sleep 30", 20, "output"),
        ("for i in {1..300}; do sleep 30 & done; wait", 20, "processes"),
    ],
)
@needs_sandbox
def test_limits(run, script, seconds, limit):
    result = run(script, seconds=seconds)
    assert (result.limit, bool(result.code)) == (limit, True)
    assert len(result.output) < SHOWN_BYTES + 100


@pytest.mark.parametrize("place", [".", "/tmp", "/dev/shm"])
@needs_sandbox
def test_the_disk_that_a_task_uses_has_a_bound(run, monkeypatch, place):
    monkeypatch.setattr("skillmend_core.sandbox.process.MAX_DISK_BYTES", 3_000_000)
    assert not run(f"head -c 2000000 /dev/zero > {place}/a").limit
    assert run(f"head -c 2000000 /dev/zero > {place}/b; sleep 30").limit == "disk"
    assert run("echo started").output.startswith("[Not run")


@needs_sandbox
def test_nothing_that_is_not_measured_can_be_written(run, folder):
    for place in ("/dev", "/usr/src", folder.root):
        assert run(f"touch {place}/a").code


@needs_sandbox
def test_a_detached_process_ends_with_its_command(run, folder):
    run("setsid bash -c 'sleep 0.2; touch late' &")
    time.sleep(0.5)
    assert not (folder.work / "late").exists()


@needs_sandbox
def test_a_folder_that_a_command_locked_is_still_removed(run):
    assert run("mkdir -p a/b; chmod 0 a/b a").code == 0


class Open:
    name = "open"

    def run(self, script, folder, seconds):
        return run_limited(
            SHELL, f"cd {folder.work}\n{script}", folder, folder.environment, seconds
        )


def test_the_probe_refuses_a_sandbox_that_holds_nothing_in():
    assert probe(Open()) == "lets a command read the user's files"


@pytest.mark.parametrize(
    ("program", "said"),
    [
        (None, "apt-get install bubblewrap"),
        ("echo 'bwrap: No permissions'; exit 1", "No permissions.*user namespaces"),
        ("exit 0", "does not start"),
    ],
)
def test_a_missing_or_broken_sandbox_is_refused_with_a_remedy(tmp_path, monkeypatch, program, said):
    if program:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{program}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NoSandbox, match=said):
        open_sandbox()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("srt"), reason="sandbox-runtime is not installed")
def test_sandbox_runtime_passes_the_probe():
    assert probe(SandboxRuntime(shutil.which("srt"))) == ""


@needs_sandbox
def test_doctor_tries_the_sandbox(repo, tmp_path):
    def check(**env):
        checks = skillmend("doctor", "--json", cwd=repo.root, env=env).json["checks"]
        return next(each for each in checks if each["name"] == "sandbox")

    assert check()["ok"] is True
    (tmp_path / "git").symlink_to(shutil.which("git"))
    missing = check(PATH=str(tmp_path))
    assert missing["ok"] is False and "Install" in missing["detail"]
