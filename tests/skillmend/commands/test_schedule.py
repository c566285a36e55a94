import json
import os
import subprocess
from threading import Event

import pytest

from reflector.logs.formats import FORMATS
from skillmend.commands.schedule import PATH_VARIABLES
from skillmend_core.system import home as places
from tests.support.local_people import LocalPeople
from tests.support.model_server import ModelServer
from tests.support.repos import DEPLOY, make_repo, skillmend
from tests.support.waiting import PROGRAM, until
from tests.support.world import TESTS, World


def test_the_crontab_line_runs_a_night_in_a_bare_environment(tmp_path, home):
    broken = DEPLOY.replace("to staging.", "to: staging.")
    git = make_repo(tmp_path / "100% it's", {"skills/deploy/SKILL.md": broken})
    line = skillmend("schedule", "--crontab", "--cron", "5 4 * * 0", cwd=git.root).stdout
    command = line.removeprefix("5 4 * * 0 ").replace(r"\%", "%")
    done = subprocess.run(
        ["/bin/sh", "-c", command], cwd=home, env={"HOME": home}, capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert len(LocalPeople(git).pulls()) == 1
    assert "Pull request 2, opened" in (git.root / ".git/skillmend.log").read_text()
    (night,) = skillmend("status", "--json", cwd=git.root).json["runs"]
    assert (night["by"], night["verb"], night["result"]) == ("schedule", "run", "done")


def test_the_crontab_line_keeps_every_variable_that_moves_a_clients_logs(monkeypatch):
    class Watched(dict):
        def get(self, name, default=None):
            read.add(name)
            return super().get(name, default)

    read = set()
    monkeypatch.setattr(os, "environ", Watched(os.environ))
    for known in FORMATS:
        known.places()
    assert "COPILOT_HOME" in read and read <= set(PATH_VARIABLES)


def test_a_night_that_could_not_start_is_told_of(tmp_path):
    assert skillmend("schedule", "--once", "--repo", tmp_path / "gone").returncode == 2
    assert "not in a git repository" in skillmend("--version").stderr


def test_the_next_times_are_in_the_zone_given(repo):
    done = skillmend("schedule", "--dry-run", "--json", "--timezone=Asia/Tokyo", cwd=repo.root)
    assert [time[10:] for time in done.json["next"]] == ["T03:17+09:00"] * 5


@pytest.mark.slow
def test_the_service_catches_up_and_a_sigterm_removes_its_checkouts(local, monkeypatch, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    git, editing, ended = local.git, Event(), Event()
    world = World(TESTS)
    world.Draft = lambda _: editing.set() or str(ended.wait(120))
    local.file_issue("Tests", TESTS.issue)
    last = {"version": 1, "time": "2020-01-01T00:00Z", "repository": str(git.root)}
    last |= {"exit_code": 0, "errors": [], "by": "schedule"}
    (places.cache_folder("runs") / "runs.jsonl").write_text(json.dumps(last))
    with ModelServer(world) as server:
        server.point("claude", monkeypatch)
        service = subprocess.Popen([PROGRAM, "schedule", "--model=claude"], cwd=git.root)
        try:
            until(editing.is_set)
            assert list(temporary.glob("skillmend-tree-*"))
            assert "is running" in skillmend("doctor", cwd=git.root).stdout
            assert "already runs" in skillmend("schedule", cwd=git.root).stderr
        finally:
            service.terminate()
            code = service.wait(60)
            ended.set()
    assert code == 143
    assert list(temporary.glob("skillmend-*")) == []
