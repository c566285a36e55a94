import os

from tests.support.github.wire import WRITE
from tests.support.repos import commit, skillmend, write


def failures(git, *args, env=None):
    done = skillmend("doctor", "--json", *args, cwd=git.root, env=env)
    failed = {c["name"]: c["detail"] for c in done.json["checks"] if c["ok"] is False}
    assert done.returncode == (3 if failed else 0)
    return failed


def test_settings_count_once_they_are_committed(repo):
    skillmend("init", "--yes", cwd=repo.root)
    write(repo.root, {"skillmend.toml": 'checks = ["make"]\n'})
    assert "Commit" in failures(repo)["settings"]
    commit(repo, {})
    assert failures(repo) == {}


def test_each_fault_is_told_with_its_remedy(github, home):
    skillmend("init", "--yes", cwd=github.git.root)
    claude = home / ".claude/settings.json"
    claude.write_text(claude.read_text().replace("python", "gone"))
    writes = len(github.server.sent(WRITE))
    failed = failures(github.git, "--model=api:anthropic:any", env={"GITHUB_TOKEN": "wrong"})
    assert set(failed) == {"token", "model", "hook"}
    assert "ANTHROPIC_API_KEY" in failed["model"] and "init --hook" in failed["hook"]
    assert len(github.server.sent(WRITE)) == writes
    skillmend("init", "--yes", "--hook", cwd=github.git.root)
    assert failures(github.git) == {}


def test_a_workflow_counts_once_it_is_pushed(github):
    skillmend("init", "--yes", "--workflow=single", "--source=./tool", cwd=github.git.root)
    assert "push it" in failures(github.git)["schedule"]
    commit(github.git, {})
    github.publish()
    assert "ok    schedule" in skillmend("doctor", cwd=github.git.root).stdout


def test_it_finds_the_crontab_line(repo, tmp_path):
    line = skillmend("schedule", "--crontab", cwd=repo.root).stdout
    write(tmp_path, {"bin/crontab": f"#!/bin/sh\ncat {tmp_path}/table\n"})
    (tmp_path / "bin/crontab").chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    for table, mark in ((line, "ok  "), (f"# {line}", "note")):
        write(tmp_path, {"table": table})
        assert f"{mark}  schedule" in skillmend("doctor", cwd=repo.root, env=env).stdout
