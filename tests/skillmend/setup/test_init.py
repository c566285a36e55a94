import json
import os
import pty
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from schedules.workflows import NIGHTLY_FILE, REVIEW_FILE
from skillmend.setup.agent_hooks import PRE_PUSH, SESSION_END, STOP, with_hooks
from skillmend.setup.answers import source_from
from skillmend.setup.plan import FORM_FILE
from skillmend_core.issues.finding import read_findings
from skillmend_core.system import home as places
from tests.support.github.wire import WRITE
from tests.support.repos import commit, make_repo, skillmend, write
from tests.support.waiting import PROGRAM

SOURCE = f"acme/skillmend@{'a' * 40}"
THEIRS = {"env": {"NAME": "é"}, "hooks": {"SessionEnd": [{"hooks": [{"command": "say bye"}]}]}}


def init(git, *args, code=0):
    done = skillmend("init", *args, cwd=git.root)
    assert done.returncode == code, done.stderr
    return done


def files(*folders):
    found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {p: p.read_bytes() for p in found if not {".git", ".cache", "Caches"} & set(p.parts)}


def user_settings():
    return tomllib.loads(places.settings_file().read_text("utf-8-sig"))


def test_it_sets_up_once_and_undoes_it_all(repo, home):
    before = files(repo.root, home)
    done = init(repo, "--yes", "--model", "claude", "--stop-hook", "--pre-push-hook")
    assert "Commit skillmend.toml .claude/settings.json on main" in done.stdout
    assert user_settings() == {"model": "claude", "repositories": [str(repo.root)]}
    team = json.loads((repo.root / ".claude/settings.json").read_text())
    assert list(team["hooks"]) == ["Stop", "PreToolUse"]
    assert "hook session-end" in (home / ".claude/settings.json").read_text()
    assert init(repo, "--json").json["changes"] == []

    init(repo, "--undo", "--yes")
    assert files(repo.root, home) == before
    assert not (repo.root / ".claude").exists()
    assert "Nothing to change" in init(repo, "--undo").stdout


def test_a_new_settings_file_is_private(repo, home):
    init(repo, "--yes", "--model", "claude")
    assert places.settings_file().stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("args", "code"), [(["--dry-run"], 0), ([], 2)])
def test_without_consent_it_only_shows_the_changes(repo, home, args, code):
    before = files(repo.root, home)
    assert "skillmend.toml: forge = local" in init(repo, *args, code=code).stdout
    assert files(repo.root, home) == before


def at_a_terminal(git, typed, *args):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    command = [PROGRAM, "init", *args]
    done = subprocess.run(command, cwd=git.root, stdin=theirs, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stderr.decode()


def test_it_asks_three_questions_at_most_and_explains_them(github):
    commit(github.git, {"skillmend.toml": None})
    asked = at_a_terminal(github.git, b"gitlab\nLocal\nnonsense\ncodex\n\n")
    assert len(set(re.findall(r"[A-Z][\w ]+\?", asked))) == 3
    assert "Nothing is published" in asked and "masked excerpts" in asked
    assert user_settings()["model"] == "codex"
    assert 'forge = "local"' in (github.git.root / "skillmend.toml").read_text()
    assert at_a_terminal(github.git, b"\n", "--stop-hook").count("?") == 1


def test_each_client_in_use_gets_its_hooks_and_undo_removes_them(repo, home):
    write(home, {".codex/config.toml": "", ".gemini/settings.json": '{"theme": "a//b"}\n'})
    before = files(repo.root, home)
    assert "type /hooks" in init(repo, "--yes", "--stop-hook").stdout
    for file, event in {
        home / ".codex/hooks.json": "SessionEnd",
        home / ".gemini/settings.json": "SessionEnd",
        repo.root / ".codex/hooks.json": "Stop",
        repo.root / ".gemini/settings.json": "AfterAgent",
    }.items():
        assert list(json.loads(file.read_text())["hooks"]) == [event]
    assert init(repo, "--json").json["changes"] == []
    init(repo, "--undo", "--yes")
    assert files(repo.root, home) == before


def test_gemini_settings_with_comments_are_left_for_the_user(repo, home):
    text = '{\n  // Mine.\n  "theme": "dark" /* too */\n}\n'
    write(home, {".gemini/settings.json": text})
    snippet = init(repo, "--yes").stdout.partition("by hand: ")[2].partition("\n")[0]
    assert (home / ".gemini/settings.json").read_text() == text
    write(home, {".gemini/settings.json": text.replace("{", f'{{"hooks": {snippet},')})
    assert init(repo, "--json").json["kept"] == []


def test_existing_files_keep_their_content_style_mode_and_link(repo, home):
    toml = '\ufeff# Ours.\r\nchecks = ["make"] # Quick.\r\n\r\n[night]\r\nfindings = 2\r\n'
    commit(repo, {"skillmend.toml": toml})
    write(home, {"dotfiles/claude.json": json.dumps(THEIRS, indent="\t")})
    (home / "dotfiles/claude.json").chmod(0o640)
    (home / ".claude").mkdir()
    (link := home / ".claude/settings.json").symlink_to(home / "dotfiles/claude.json")
    before = files(repo.root, home)

    init(repo, "--yes")
    new = (repo.root / "skillmend.toml").read_bytes().decode()
    assert new.replace('forge = "local"\r\n', "") == toml != new
    assert link.is_symlink() and link.stat().st_mode & 0o777 == 0o640
    assert link.read_text().startswith('{\n\t"env"')
    assert len(json.loads(link.read_text())["hooks"]["SessionEnd"]) == 2
    init(repo, "--undo", "--yes")
    assert files(repo.root, home) == before


def test_undo_keeps_what_was_added_since_and_what_another_repository_needs(repo, home, tmp_path):
    other, claude = make_repo(tmp_path / "other"), home / ".claude/settings.json"
    init(repo, "--yes", "--model", "claude")
    init(other, "--yes")
    claude.write_text(json.dumps(json.loads(claude.read_text()) | {"model": "opus"}))
    write(repo.root, {"skillmend.toml": 'forge = "local"\n# Mine.\nchecks = ["make"]\n'})

    init(repo, "--undo", "--yes")
    assert (repo.root / "skillmend.toml").read_text() == '# Mine.\nchecks = ["make"]\n'
    assert user_settings() == {"model": "claude", "repositories": [str(other.root)]}
    assert "session-end" in claude.read_text()
    init(other, "--undo", "--yes")
    assert json.loads(claude.read_text()) == {"model": "opus"}


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": {"SessionEnd": "x"}}', b"\xff"])
def test_a_broken_settings_file_stops_everything(repo, home, text):
    write(home, {".claude/settings.json": text})
    before = files(repo.root, home)
    assert "settings.json is not" in init(repo, "--yes", code=2).stderr
    assert files(repo.root, home) == before


def test_a_link_out_of_the_repository_is_not_followed(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / ".claude").symlink_to(tmp_path / "outside")
    assert "leaves the repository" in init(repo, "--yes", "--stop-hook", code=2).stderr


def test_on_github_it_adds_the_label_the_form_and_the_workflows(github):
    git = github.git
    commit(git, {"skillmend.toml": None})
    done = init(git, "-y", "--source", SOURCE, "--model=codex", "--review-workflow", "--at=1:05")
    assert "CODEX_API_KEY" in done.stdout
    assert [request.json["name"] for request in github.server.sent(WRITE)] == ["skillmend"]
    nightly = (git.root / NIGHTLY_FILE).read_text()
    assert f"uses: {SOURCE}" in nightly and '"5 1 * * *"' in nightly

    form = yaml.safe_load((git.root / FORM_FILE).read_text())
    filled = zip(form["body"], ["deploy", "ambiguity", "Unclear.", "_No response_"], strict=True)
    body = "\n\n".join(f"### {field['attributes']['label']}\n\n{text}" for field, text in filled)
    assert [(f.skill, f.description) for f in read_findings(body)] == [("deploy", "Unclear.")]

    write(git.root, {REVIEW_FILE: "# Mine.\n"})
    changed = init(git, "--yes", "--json", "--workflow", "matrix").json
    assert [change["file"] for change in changed["changes"]] == [str(git.root / NIGHTLY_FILE)]
    assert changed["kept"] == [str(git.root / REVIEW_FILE)]
    init(git, "--undo", "--yes")
    assert git.run("status", "--porcelain", "-uall") == f"?? {REVIEW_FILE}"


@pytest.mark.parametrize(
    ("args", "remedy"),
    [
        (["--workflow=single", "--source=acme/skillmend@main"], "--source"),
        (["--workflow=single", f"--source={SOURCE}", "--model=handoff"], "--workflow-model"),
        (["--workflow=single", "--forge=local"], "--forge github"),
        (["--model=gpt"], "no model"),
        (["--issues-repo=x"], "owner/name"),
    ],
)
def test_a_bad_answer_changes_nothing(github, args, remedy):
    assert remedy in init(github.git, "--yes", *args, code=2).stderr
    assert github.git.run("status", "--porcelain") == ""


def test_only_an_installation_from_github_gives_a_source():
    def source(url):
        return source_from(json.dumps({"url": url, "vcs_info": {"commit_id": "a" * 40}}))

    assert source("ssh://git@github.com/acme/skillmend.git") == SOURCE
    assert source("file:///src/skillmend") == source("https://example.com/a/b") == ""
    assert source_from("{}") == ""


@given(
    st.dictionaries(st.text(st.characters()).filter(lambda key: key != "hooks"), st.text()),
    st.sets(st.sampled_from([SESSION_END, STOP, PRE_PUSH])),
)
def test_hooks_are_added_once_and_removed_without_a_trace(extra, hooks):
    old = json.dumps(THEIRS | extra)
    added = with_hooks(Path(), old, dict.fromkeys(hooks, True))
    assert with_hooks(Path(), added, dict.fromkeys(hooks, True)) == added
    assert json.loads(with_hooks(Path(), added, dict.fromkeys(hooks, False))) == json.loads(old)


def test_a_repository_for_issues_is_refused_on_the_local_forge(repo):
    done = skillmend("init", "--yes", "--issues-repo", "acme/issues", cwd=repo.root)
    assert done.returncode == 2
    assert "needs --forge github" in done.stderr
    assert repo.run("status", "--porcelain") == ""
