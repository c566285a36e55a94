import json

import pytest

from tests.support import world
from tests.support.claude_session import bash
from tests.support.hooked_session import play_hooked
from tests.support.repos import DEPLOY, PERSON, commit, skillmend, write
from tests.support.reviews import MODEL, SKILL, fake_token, serving

CHECKED = {"skillmend.toml": 'checks = ["cat results; ! grep -q FAILED results"]\n'}


def stop(git, *args, env=None, **event):
    event = {"cwd": str(git.root), "session_id": "one", "stop_hook_active": False} | event
    return skillmend("hook", "stop", *args, stdin=json.dumps(event), env=env)


def test_it_blocks_once_and_only_for_what_is_new(repo):
    commit(repo, CHECKED | {"results": "FAILED test_old\n1 failed in 0.1s\n"})
    write(repo.root, {"results": "FAILED test_old\n1 failed, 1 passed in 0.3s\n"})
    assert stop(repo).returncode == 0

    write(repo.root, {"results": "FAILED test_old\nFAILED test_new\n2 failed in 0.2s\n"})
    assert stop(repo, stop_hook_active=True).returncode == 0
    assert stop(repo, env={"SKILLMEND_INSIDE": "1"}).returncode == 0
    blocked = stop(repo)
    assert blocked.returncode == 2
    assert "test_new" in blocked.stderr and "test_old" not in blocked.stderr
    assert stop(repo).returncode == 0
    assert stop(repo, session_id="two").returncode == 2


def test_it_runs_lint_and_the_scan(repo):
    write(repo.root, {SKILL: DEPLOY.replace("name: d", "name: [d"), "a": f"t={fake_token()}\n"})
    told = stop(repo).stderr
    assert "SKILL.md:" in told and "a:1 adds a leak" in told and fake_token() not in told


BROKEN = DEPLOY.replace("name: d", "name: [d")
MIRRORED = {"skillmend.toml": 'mirrors = {skills = ["copies"]}\n', "copies/deploy/SKILL.md": DEPLOY}


@pytest.mark.parametrize(
    ("had", "change", "code"),
    [
        ({SKILL: BROKEN}, {SKILL: None, "moved/deploy/SKILL.md": BROKEN}, 0),
        ({SKILL: BROKEN}, {"skills/deploy/notes.md": "New."}, 0),
        (MIRRORED, {"copies/deploy/SKILL.md": BROKEN}, 0),
        ({}, {"skills/新 [v2]/skill.md": BROKEN}, 2),
        ({"SKILL.md": DEPLOY}, {"SKILL.md": BROKEN}, 2),
        ({".claude/agents/deploy.md": DEPLOY}, {".claude/agents/deploy.md": BROKEN}, 2),
        (
            {".claude/agents/a.md": BROKEN},
            {".claude/agents/a.md": None, ".claude/agents/b.md": BROKEN},
            0,
        ),
        ({"p/.claude-plugin/plugin.json": "{}"}, {"p/commands/deploy.md": BROKEN}, 2),
        ({}, {"docs/commands/deploy.md": BROKEN}, 0),
        ({"AGENTS.md": "Run the tests.\n"}, {"AGENTS.md": "Run the\u202e tests.\n"}, 2),
    ],
)
def test_it_judges_a_skill_as_a_whole_review_does(repo, had, change, code):
    commit(repo, had)
    write(repo.root, change)
    done = stop(repo)
    assert (done.returncode, done.stdout) == (code, "")
    assert skillmend("review", cwd=repo.root).returncode == bool(code)


def test_it_checks_out_no_skill_that_is_unchanged(repo, tmp_path):
    commit(repo, {"skills/other/SKILL.md": DEPLOY, ".gitattributes": "*.md filter=seen\n"})
    repo.run("config", "filter.seen.smudge", f"echo %f >> '{tmp_path}/seen'; cat")
    write(repo.root, {SKILL: BROKEN})
    assert stop(repo).returncode == 2
    assert set((tmp_path / "seen").read_text().split()) == {SKILL}


@pytest.mark.parametrize("file", ["data.db", "tracked.db"])
def test_the_repository_does_not_grow_with_each_stop(repo, file):
    commit(repo, {"tracked.db": b"\0"})
    before = set(repo.root.glob(".git/objects/**/*"))
    write(repo.root, {file: b"\0\1" * 1000, SKILL: BROKEN})
    assert stop(repo).returncode == 2
    assert set(repo.root.glob(".git/objects/**/*")) == before


def test_it_sees_the_commits_of_this_session_only(repo, tmp_path):
    write(repo.root, {"a": f"t={fake_token()}\n"})
    repo.run("add", "a")
    repo.run("commit", "-qm", "x", env=PERSON | {"GIT_COMMITTER_DATE": "2090-06-01T00:00:00Z"})
    log = tmp_path / "log.jsonl"
    for began, code in (("2090-06-01", 0), ("2090-05-01", 2)):
        log.write_text(json.dumps({"timestamp": f"{began}T00:00:00.000Z"}))
        assert stop(repo, transcript_path=str(log)).returncode == code
    log.write_text(json.dumps({"timestamp": "9999-12-31T23:59:59Z"}))
    assert stop(repo, transcript_path=str(log)).returncode == 0


def test_the_reviewers_are_asked_only_with_review(repo, home, monkeypatch):
    write(home, {".config/skillmend/config.toml": f'model = "{MODEL}"\n'})
    write(repo.root, {"a.sh": "rm -rf $DIR/\n"})
    with serving(monkeypatch) as server:
        server.script.Review = lambda _: world.review("critical", "rm -rf $DIR/")
        assert (stop(repo).returncode, server.requests) == (0, [])
        assert "It is unsafe" in stop(repo, "--review").stderr


@pytest.mark.parametrize("given", ["", "[1]", "{", '{"cwd": "/no/such/folder"}'])
def test_bad_input_never_blocks(tmp_path, given):
    assert skillmend("hook", "stop", stdin=given, cwd=tmp_path).returncode == 0


def test_what_it_could_not_check_goes_to_the_user_and_does_not_block(repo):
    commit(repo, {"skillmend.toml": 'checks = ["no-such-program"]\n'})
    write(repo.root, {"a": "1"})
    done = stop(repo)
    assert done.returncode == 0
    assert "could not be started" in json.loads(done.stdout)["systemMessage"]
    assert stop(repo, "--reviw").returncode == 1


def test_the_real_cli_is_sent_back_once(repo, home):
    commit(repo, CHECKED | {"results": "FAILED test_old\n"})
    steps = [bash("echo FAILED test_new >> results"), "Done.", "I leave it.", "Asked twice."]
    sent = play_hooked(repo.root, home, "Stop", "stop", steps)
    assert "newly fails: FAILED test_new" in sent and "I leave it." not in sent
