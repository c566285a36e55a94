import json
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from benchmarks.leak_samples import Values
from benchmarks.timing import SKILLMEND
from skillmend_core.system import home as user_files
from tests.support.repos import PERSON, commit, skillmend, write

fill = Values(3).fill
TOKEN = fill("ghp_{n36}")
IP, OTHER_IP = (fill("10.{octet}.{octet}.{octet}") for _ in range(2))


def scan(cwd, *args, stdin=""):
    done = skillmend("scan", "--json", *args, cwd=cwd, stdin=stdin)
    return done.returncode, [(x["file"], x["line"], x["category"]) for x in done.json["leaks"]]


def test_files_folders_and_standard_input(tmp_path):
    write(tmp_path, {"a/b.md": f"x\n{IP}\n", "a/.env": "", "clean.md": "x"})
    assert scan(tmp_path, "clean.md") == (0, [])
    assert scan(tmp_path) == (1, [("a/.env", 1, "forbidden"), ("a/b.md", 2, "private_ip")])
    assert scan(tmp_path, "-", "clean.md", stdin=f"\n\n{IP}") == (1, [("-", 3, "private_ip")])


def test_a_large_folder_is_read_whole(tmp_path):
    write(tmp_path, {f"{number:03}.md": IP for number in range(700)})
    assert scan(tmp_path)[1] == [(f"{number:03}.md", 1, "private_ip") for number in range(700)]


@pytest.mark.parametrize("style", ["--json", "--format=text", "--format=sarif", "--format=github"])
def test_output_never_holds_the_secret(tmp_path, style):
    write(tmp_path, {"a.md": TOKEN, f"{TOKEN}.txt": ""})
    done = skillmend("scan", style, cwd=tmp_path)
    assert done.returncode == 1
    assert "a.md" in done.stdout
    assert "file-name" in done.stdout
    assert TOKEN[4:] not in done.stdout + done.stderr


def test_a_secret_given_as_a_path_is_not_echoed(tmp_path):
    done = skillmend("scan", TOKEN, "--json", cwd=tmp_path)
    assert done.returncode == 2
    assert TOKEN[4:] not in done.stdout + done.stderr


def test_an_unread_file_is_no_pass(tmp_path):
    (tmp_path / "gone.md").symlink_to("nowhere")
    done = skillmend("scan", "--json", cwd=tmp_path)
    assert (done.returncode, [x["file"] for x in done.json["unread"]]) == (3, ["gone.md"])
    sarif = json.loads(skillmend("scan", "--format=sarif", cwd=tmp_path).stdout)
    assert [result["ruleId"] for result in sarif["runs"][0]["results"]] == ["unread"]


@pytest.mark.parametrize(
    "args",
    [
        ["missing.md"],
        ["--staged", "--diff", "main"],
        ["--staged", "-"],
        ["--diff", "nowhere"],
        ["--diff=--output=x"],
        ["--json", "--format", "sarif"],
    ],
)
def test_bad_usage(repo, args):
    assert skillmend("scan", *args, cwd=repo.root).returncode == 2


def test_a_change_needs_a_repository(tmp_path):
    assert skillmend("scan", "--staged", cwd=tmp_path).returncode == 2


def test_the_users_private_words(tmp_path):
    user_files.write_whole(user_files.settings_file(), 'private_words = ["Blue Heron"]')
    assert scan(tmp_path, "-", stdin="blue-heron") == (1, [("-", 1, "private_word")])


def test_settings_come_from_the_default_branch_of_the_files_repository(repo):
    commit(repo, {"skillmend.toml": f"[leaks]\nallow = ['{IP}']\nforbidden = ['zeus']\n"})
    assert scan(repo.root) == (0, [])
    repo.run("switch", "-qc", "work")
    exempting = {"skillmend.toml": "[leaks]\nallow = ['.']\n", ".gitattributes": "* -diff\n"}
    commit(repo, {**exempting, "a.md": f"{IP}\n{OTHER_IP}\nzeus\n"})
    write(repo.root, {".gitignore": "a.md\n"})
    leaks = [("a.md", 2, "private_ip"), ("a.md", 3, "forbidden")]
    assert scan(repo.root) == scan(repo.root, "--diff", "main") == (1, leaks)
    assert len(scan(repo.root.parent, "repo/a.md")[1]) == 2


def test_staged_reads_the_index_and_only_what_it_adds(repo):
    commit(repo, {"é b.md": f"{IP}\n", "moved.md": f"{IP}\nmoved\n", "vars": "A=1\n"})
    write(repo.root, {"é b.md": f"{IP}\n{OTHER_IP}\n"})
    repo.run("add", "-A")
    repo.run("mv", "moved.md", "there.md")
    repo.run("mv", "vars", ".env")
    write(repo.root, {"é b.md": "clean now", "unstaged.md": IP})
    leaks = [("../.env", 1, "forbidden"), ("../é b.md", 2, "private_ip")]
    assert scan(repo.root / "skills", "--staged") == (1, leaks)
    assert scan(repo.root, "--staged", "skills") == (0, [])


def test_staged_before_the_first_commit(tmp_path):
    write(tmp_path, {"a.md": IP})
    subprocess.run("git init -q && git add a.md", shell=True, cwd=tmp_path, check=True)
    assert scan(tmp_path, "--staged") == (1, [("a.md", 1, "private_ip")])


def test_as_a_git_hook_it_stops_commit_all(repo):
    hook = repo.root / ".git/hooks/pre-commit"
    write(
        hook.parent, {hook.name: f"#!/bin/sh\nexec {shlex.quote(str(SKILLMEND))} scan --staged\n"}
    )
    hook.chmod(0o755)
    write(repo.root, {"skills/deploy/SKILL.md": IP})
    who = ["-c", "user.name=A", "-c", f"user.email={PERSON['GIT_AUTHOR_EMAIL']}"]
    done = subprocess.run(["git", *who, "commit", "-am", "x"], cwd=repo.root, capture_output=True)
    assert done.returncode == 1
    assert b"private_ip" in done.stderr


def test_diff_counts_from_where_the_branch_left(repo):
    commit(repo, {"old.md": f"{IP}\n"})
    repo.run("branch", "work")
    commit(repo, {"old.md": "mended\n"})
    repo.run("switch", "-q", "work")
    commit(repo, {"committed.md": IP})
    write(repo.root, {"skills/deploy/SKILL.md": IP, "untracked.md": IP})
    files = [file for file, _, _ in scan(repo.root, "--diff", "main")[1]]
    assert files == ["committed.md", "skills/deploy/SKILL.md", "untracked.md"]


def test_the_pre_commit_hooks_run(repo):
    hooks = yaml.safe_load((Path(__file__).parents[3] / ".pre-commit-hooks.yaml").read_text())
    write(repo.root, {"--help": IP})
    codes = {}
    for hook in hooks:
        files = ["--help"] if hook.get("pass_filenames", True) else []
        codes[hook["id"]] = skillmend(*hook["entry"].split()[1:], *files, cwd=repo.root).returncode
    assert codes == {"skillmend-scan": 1, "skillmend-lint": 0}
