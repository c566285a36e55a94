import json
import os
import re
import subprocess

import pytest

from tests.support.github.wire import WRITE
from tests.support.model_server import CLI_FOLDER
from tests.support.repos import commit, make_repo, skillmend, write
from tests.support.sandbox import needs_sandbox
from tests.support.waiting import PROGRAM


def failures(git, *args, env=None):
    done = skillmend("doctor", "--json", *args, cwd=git.root, env=env)
    failed = {c["name"]: c["detail"] for c in done.json["checks"] if c["ok"] is False}
    assert done.returncode == (3 if failed else 0)
    return failed


@needs_sandbox
def test_settings_count_once_they_are_committed(repo):
    skillmend("init", "--yes", cwd=repo.root)
    write(repo.root, {"skillmend.toml": 'checks = ["make"]\n'})
    assert "Commit" in failures(repo)["settings"]
    commit(repo, {})
    assert failures(repo) == {}


@needs_sandbox
def test_each_fault_is_told_with_its_remedy(github, home):
    skillmend("init", "--yes", cwd=github.git.root)
    claude = home / ".claude/settings.json"
    claude.write_text(claude.read_text().replace("python", "gone"))
    writes = len(github.server.sent(WRITE))
    failed = failures(github.git, "--model=api:anthropic:any", env={"GITHUB_TOKEN": "wrong"})
    assert set(failed) == {"token", "model", "hook"}
    assert "ANTHROPIC_API_KEY" in failed["model"] and "init --yes --hook" in failed["hook"]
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


def test_each_remedy_works_as_typed_from_another_folder(tmp_path, home):
    git = make_repo(tmp_path / "it's mine", {"AGENTS.md": "Use pnpm.\n"})
    team = {"PreToolUse": [{"hooks": [{"command": "skillmend hook pre-push"}]}]}
    commit(git, {".claude/settings.json": json.dumps({"hooks": team})})
    write(tmp_path, {"bin/claude": "#!/bin/sh\n"})
    (tmp_path / "bin/claude").chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{PROGRAM.parent}:/usr/bin:/bin"}

    def advice():
        checks = skillmend("doctor", "--json", "--repo", git.root, cwd=home, env=env).json["checks"]
        return {check["name"]: check["detail"] for check in checks if not check["ok"]}

    given = advice()
    assert set(given) - {"sandbox"} == {"model", "hook", "git hook", "schedule"}
    for typed in re.findall("`(skillmend .+?)`", " ".join(given.values())):
        subprocess.run(typed, shell=True, cwd=home, env=os.environ | env, check=True, input="")
    commit(git, {})
    # The user still has to paste the printed line into their crontab.
    assert set(advice()) - {"sandbox"} == {"schedule"}


@pytest.mark.slow
def test_a_token_that_hooks_do_not_get_is_no_login_for_them(repo):
    if not (CLI_FOLDER / "claude").exists():
        pytest.skip("the claude CLI is not installed in .tools")
    env = {"PATH": f"{CLI_FOLDER}:{os.environ['PATH']}", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    skillmend("init", "--yes", "--model=claude", cwd=repo.root, env=env)
    commit(repo, {})
    assert list(failures(repo, env=env)) == ["hook login"]
    assert failures(repo, env=env | {"ANTHROPIC_API_KEY": "dummy"}) == {}
