import json
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend.hooks.push_command import pushes_in
from skillmend_core.errors import SkillmendError
from tests.support.claude_session import bash
from tests.support.hooked_session import play_hooked
from tests.support.repos import PERSON, commit, skillmend, write
from tests.support.reviews import fake_token, review, serving


@pytest.fixture
def work(repo, tmp_path, monkeypatch):
    """A branch with one commit to push, and a model that passes it."""
    repo.run("clone", "-q", "--bare", ".", str(tmp_path / "origin.git"))
    repo.run("remote", "add", "origin", str(tmp_path / "origin.git"))
    repo.run("fetch", "-q", "origin")
    repo.run("switch", "-qc", "work")
    commit(repo, {"a.py": "x = 1\n"})
    with serving(monkeypatch):
        yield repo


def hook(git, command="git push origin work", env=None):
    event = {"cwd": str(git.root), "tool_name": "Bash", "tool_input": {"command": command}}
    return skillmend("hook", "pre-push", stdin=json.dumps(event), env=env)


def obey(git, refusal):
    words = shlex.split(refusal.stderr.splitlines()[-1])
    assert (refusal.returncode, words[:2]) == (2, ["skillmend", "review"])
    assert review(git, *words[2:-2]).json["verdict"] == "pass"


def test_only_a_whole_pass_of_exactly_this_content_lets_it_through(work):
    assert review(work, model="none").json["verdict"] == "partial"
    assert hook(work, env={"SKILLMEND_INSIDE": "1"}).returncode == 0
    obey(work, hook(work))
    assert hook(work).returncode == 0

    commit(work, {"b.py": "y = 2\n"})
    assert review(work, "b.py").json["verdict"] == "pass"
    assert review(work, "HEAD~1").json["verdict"] == "pass"
    assert hook(work).returncode == 2


def test_a_pass_of_uncommitted_work_holds_for_its_commit(work):
    write(work.root, {"b.py": "y = 2\n"})
    review(work)
    assert hook(work).returncode == 2
    commit(work, {})
    assert hook(work).returncode == 0


@pytest.mark.parametrize("case", ["dirty", "other branch", "orphan", "first push", "subtree"])
def test_the_command_that_it_names_is_enough(work, case):
    push = "git push origin work"
    if case == "dirty":
        write(work.root, {"scratch": "1"})
    elif case == "other branch":
        work.run("switch", "-q", "main")
    elif case == "orphan":
        work.run("switch", "-q", "--orphan", "pages")
        commit(work, {"index.html": "<p>Hello</p>\n"})
        push = "git push origin pages"
    elif case == "subtree":
        push = "git subtree push --prefix skills origin pages"
    else:
        work.run("remote", "remove", "origin")
        push = "git push origin main"
    obey(work, hook(work, push))
    assert hook(work, push).returncode == 0


def test_a_credential_that_a_later_commit_removed_still_stops_it(work):
    commit(work, {"a.py": f"x = '{fake_token()}'\n"})
    commit(work, {"a.py": "x = 2\n"})
    assert review(work).json["verdict"] == "pass"
    done = hook(work)
    assert done.returncode == 2 and "credential in" in done.stderr
    assert fake_token() not in done.stderr


def test_a_credential_that_only_a_merge_adds_stops_it(work):
    work.run("switch", "-q", "main")
    commit(work, {"old.py": f"x = '{fake_token()}'\n"})
    work.run("push", "-q", "origin", "main")
    work.run("switch", "-q", "work")
    work.run("merge", "-q", "--no-edit", "main", env=PERSON)
    assert (review(work).json["verdict"], hook(work).returncode) == ("pass", 0)

    write(work.root, {"a.py": f"x = '{fake_token()}'\n"})
    work.run("commit", "-qa", "--amend", "--no-edit", env=PERSON)
    commit(work, {"a.py": "x = 2\n"})
    assert review(work).json["verdict"] == "pass"
    done = hook(work)
    assert done.returncode == 2 and "a.py, and history" in done.stderr


def test_a_pass_of_every_changed_path_lets_it_through(work):
    assert review(work, "a.py").json["verdict"] == "pass"
    assert hook(work).returncode == 0


def shell(git, command):
    return subprocess.run(["bash", "-c", command], cwd=git.root, capture_output=True, text=True)


@pytest.fixture
def hooked(work):
    """With git's own hook, as init installs it."""
    assert skillmend("init", "--yes", "--no-hook", "--pre-push-hook", cwd=work.root).returncode == 0
    write(work.root, {".git/info/exclude": ".claude\nskillmend.toml\n"})
    return work


def test_gits_own_hook_sees_a_push_however_it_starts(hooked):
    write(hooked.root, {".git/ship": "git push origin work"})
    for command in ("sh .git/ship", "git -c alias.up=push up origin work"):
        assert "skillmend review" in shell(hooked, command).stderr
    assert (
        shell(hooked, "git push origin main:refs/heads/copy && git push origin :copy").returncode
        == 0
    )
    review(hooked)
    assert shell(hooked, "sh .git/ship").returncode == 0


def test_with_gits_own_hook_only_a_command_that_skips_it_is_read(hooked):
    assert hook(hooked, "git commit -am x && git push").returncode == 0
    for command in ("git push --no-verify", "git -c core.hooksPath=/dev/null push"):
        assert hook(hooked, command).returncode == 2
    hooked.run("config", "core.hooksPath", ".husky")
    assert hook(hooked).returncode == 2


def test_init_takes_back_its_own_git_hook_and_leaves_a_persons(hooked):
    file = hooked.root / ".git/hooks/pre-push"
    skillmend("init", "--undo", "--yes", cwd=hooked.root)
    assert not file.exists()
    write(hooked.root, {file: "#!/bin/sh\nmake test\n"})
    done = skillmend("init", "--yes", "--no-hook", "--pre-push-hook", "--json", cwd=hooked.root)
    assert (done.json["kept"], file.read_text()) == ([str(file)], "#!/bin/sh\nmake test\n")
    assert "add this to your own hook" in skillmend("doctor", cwd=hooked.root).stdout


def test_a_leak_in_a_message_stops_the_push_even_after_a_pass(hooked):
    signed = "Add a file\n\nCo-authored-by: Kim Lee <kim.lee" + "@northwind-traders.io>"
    hooked.run("commit", "--amend", "-m", signed, env=PERSON)
    assert review(hooked).json["verdict"] == "pass"
    hooked.run("tag", "-am", f"Built with GITHUB_TOKEN={fake_token()}", "v1", env=PERSON)
    assert "message of a tag" in shell(hooked, "git push origin v1").stderr
    commit(hooked, {}, f"Fix auth\n\nTested with {fake_token(2)}")
    said = shell(hooked, "git push origin work").stderr
    assert "message of commit" in said and fake_token(2) not in said
    assert shell(hooked, "git push origin work^:refs/heads/work").returncode == 0
    refused = review(hooked, model="none")
    assert refused.json["verdict"] == "fail" and "message of commit" in refused.stdout


def test_the_real_cli_cannot_push_until_the_review_passes(work, home):
    steps = [bash("git push origin work"), "Done."]
    assert "skillmend review" in play_hooked(work.root, home, "PreToolUse", "pre-push", steps)
    assert not work.run("ls-remote", "origin", "work")
    review(work)
    play_hooked(work.root, home, "PreToolUse", "pre-push", steps)
    assert work.run("ls-remote", "origin", "work")


@pytest.mark.parametrize(
    "given",
    ['{"push', '{"tool_input": "push"}', "not git's lines", '{"push":' + "[" * 9999],
    ids=len,
)
def test_input_that_it_cannot_read_is_refused(tmp_path, given):
    assert skillmend("hook", "pre-push", stdin=given, cwd=tmp_path).returncode == 2


@pytest.mark.parametrize(
    ("command", "folder", "sources"),
    [
        ("git push", ".", ["HEAD"]),
        ("git status && git push -u origin a +b:c 2>&1 | tail -3", ".", ["a", "b"]),
        ("cd 'x y'; GIT_TRACE=1 /usr/bin/git -C z -c a=b push -o ci.skip up v", "x y/z", ["v"]),
        ('git push origin "$(git branch --show-current)" > log', ".", ["HEAD"]),
        ("timeout 30 bash -lc 'git push origin tag v1'", ".", ["v1"]),
        ("git --git-dir=x/.git push --all", "x", ["--branches"]),
        ("direnv exec . git push", ".", ["HEAD"]),
        ("op run -- git push up a", ".", ["a"]),
        ("bash <<EOF\ngit push up a\nEOF", ".", ["a"]),
        ("git branch --show-current && git fetch && git push", ".", ["HEAD"]),
        ('cd "$(git rev-parse --show-toplevel)" && git push', ".", ["HEAD"]),
        ("git push origin :gone", ".", []),
        ("git subtree push --prefix=skills up main", ".", ["HEAD"]),
        ("git -C x subtree -d -P skills push up +work:main", "x", ["work"]),
    ],
)
def test_what_a_command_pushes(command, folder, sources):
    [push] = pushes_in(command, Path())
    assert (push.folder, push.sources) == (Path(folder), sources)


@pytest.mark.parametrize(
    "command",
    [
        "git stash push",
        "git subtree pull -P push up main",
        "echo git push",
        "git commit -m 'then; git push'",
        "git push --dry-run",
        "git push origin --delete old",
        "cat <<EOF\ngit push\nEOF",
        "git commit -m \"$(cat <<'EOF'\nSay why\n\ngit push is next\nEOF\n)\"",
    ],
)
def test_what_is_no_push(command):
    assert not list(pushes_in(command, Path()))


@pytest.mark.parametrize("first", ["git commit -am x &&", "npm version patch;", "git switch b\n"])
def test_a_push_after_a_command_that_may_commit_is_refused(work, first):
    done = hook(work, f"{first} git push origin main")
    assert done.returncode == 2 and "on its own" in done.stderr


@pytest.mark.parametrize("start", ["eval " * 3000, f"echo {'a' * 10**6};", "cd '~\0';"], ids=len)
def test_a_command_past_the_limits_is_refused(start):
    with pytest.raises(SkillmendError, match="was not read"):
        list(pushes_in(f"{start} git push", Path()))


def test_a_here_document_may_have_any_length():
    assert not list(pushes_in("cat <<EOF\n" + "git push\n" * 10**5 + "EOF", Path()))


@given(st.lists(st.sampled_from([*"'\"`;&()<>\\\n:", "git", "push", "-C", "cd", "sh", "$(", "x="])))
def test_any_command_is_read_or_refused(words):
    try:
        assert all(push.remote is not None for push in pushes_in(" ".join(words), Path()))
    except SkillmendError as refusal:
        assert "on its own" in str(refusal)
