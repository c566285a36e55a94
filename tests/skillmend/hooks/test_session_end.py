import json
import subprocess
import sys

import pytest

from skillmend.hooks.session_end import queue_folder
from skillmend.runs.records import last_runs
from skillmend_core.system import home as places
from skillmend_core.system.environment import INSIDE
from tests.support.claude_session import bash, play_session
from tests.support.local_people import LocalPeople
from tests.support.logs import ClaudeLog
from tests.support.model_server import HttpError, ModelServer
from tests.support.repos import DEPLOY, commit, make_repo, skillmend, write
from tests.support.waiting import PROGRAM, until
from tests.support.world import TESTS, World


def end_session(log, **more):
    done = skillmend("hook", "session-end", stdin=json.dumps({"transcript_path": str(log)}), **more)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def queued():
    return list(queue_folder().glob("*.json"))


def corrected(git, path):
    log = ClaudeLog().user("Ship it").skill("deploy", git.root / "skills/deploy", DEPLOY)
    return log.say("Done.").user(f"No, that is wrong. You forgot {TESTS.key}.").write(path)


@pytest.mark.parametrize(
    "given",
    ["", "{", "null", "[" * 99_999, '{"transcript_path": 1}']
    + [json.dumps({"transcript_path": path}) for path in ("gone", "\0", "~nobody-here/x", ".")],
    ids=lambda given: given[:30],
)
def test_it_exits_0_whatever_it_is_given(given):
    done = skillmend("hook", "session-end", "--odd", stdin=given)
    assert (done.returncode, done.stdout, done.stderr, queued()) == (0, "", "", [])


def test_it_ignores_the_bots_own_calls(repo, tmp_path):
    end_session(corrected(repo, tmp_path / "log.jsonl"), env={INSIDE: "1"})
    assert list(queue_folder().iterdir()) == []


def test_it_starts_without_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "skillmend", "hook", "session-end"]
    imported = subprocess.run(command, input="", capture_output=True, text=True).stderr
    assert "skillmend.hooks" in imported
    assert not any(name in imported for name in ("click", "pydantic", "jinja2", "filelock"))


def test_a_real_session_in_another_project_reaches_the_owning_repository(repo, home, tmp_path):
    commit(repo, {"skills/deploy/SKILL.md": DEPLOY + "4. Run `make test`.\n"})
    other = make_repo(
        tmp_path / "other",
        {"skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Ships.\n---\nFly.\n"},
    )
    for git in (other, repo):
        skillmend("init", "--yes", cwd=git.root)
    (home / ".claude/skills").symlink_to(repo.root / "skills")
    project = tmp_path / "project"
    write(project, {"skillmend/__init__.py": "raise SystemExit('the wrong skillmend')"})

    play_session(project, home, [("/deploy", [bash("make test"), "Denied."])])

    until(lambda: "hook" in last_runs(repo) and not queued())
    [issue] = LocalPeople(repo).issues()
    assert "make test" in issue.body
    assert LocalPeople(other).issues() == []


def test_a_log_with_no_skill_is_passed_on_and_a_file_that_is_no_log_is_dropped(repo, tmp_path):
    skillmend("init", "--yes", cwd=repo.root)
    write(tmp_path, {"notes.jsonl": "Not a log."})
    end_session(tmp_path / "notes.jsonl")
    until(lambda: not queued())
    assert last_runs(repo) == {}
    end_session(ClaudeLog().user("Hello").say("Hi.").write(tmp_path / "log.jsonl"))
    until(lambda: not queued())
    assert last_runs(repo)["hook"].exit_code == 0


def test_many_sessions_at_once_make_one_issue(local, tmp_path, monkeypatch):
    logs = [corrected(local.git, tmp_path / f"{number}.jsonl") for number in range(8)]
    skillmend("init", "--yes", "--model=claude", cwd=local.git.root)
    with ModelServer(World(TESTS)) as server:
        server.point("claude", monkeypatch)
        command = [PROGRAM, "hook", "session-end"]
        hooks = [subprocess.Popen(command, stdin=subprocess.PIPE, text=True) for _ in logs]
        for hook, log in zip(hooks, logs, strict=True):
            hook.stdin.write(json.dumps({"transcript_path": str(log)}))
            hook.stdin.close()
        assert [hook.wait() for hook in hooks] == [0] * 8
        until(lambda: not queued())
    assert len(local.issues()) == 1


def test_a_failure_is_told_once_and_the_log_is_tried_again(local, tmp_path, monkeypatch):
    root = local.git.root
    skillmend("init", "--yes", "--model=claude", cwd=root)
    with ModelServer(lambda *_: HttpError(401)) as server:
        server.point("claude", monkeypatch)
        end_session(corrected(local.git, tmp_path / "log.jsonl"))
        until(lambda: list(places.cache_folder("unseen").glob("*.txt")))
        told = skillmend("lint", "--json", cwd=root).stderr
        assert "failed in the background" in told and "claude auth login" in told
        assert "background" not in skillmend("lint", cwd=root).stderr
        assert "FAIL  last hook run" in skillmend("doctor", cwd=root).stdout

        server.script = World(TESTS)
        end_session(ClaudeLog().user("Hello").write(tmp_path / "quiet.jsonl"))
        until(lambda: not queued())
        assert len(local.issues()) == 1
        assert "ok    last hook run" in skillmend("doctor", cwd=root).stdout


def test_broken_user_settings_are_told_of_too(repo, tmp_path):
    places.write_whole(places.settings_file(), "modle = 1")
    end_session(corrected(repo, tmp_path / "log.jsonl"))
    until(lambda: list(places.cache_folder("unseen").glob("*.txt")))
    assert "modle: unknown key" in skillmend("--version").stderr
    assert len(queued()) == 1
