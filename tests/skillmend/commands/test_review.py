import json
import venv
from pathlib import Path

import pytest

from tests.support import world
from tests.support.model_server import HttpError
from tests.support.people import STRANGER
from tests.support.repos import DEPLOY, commit, skillmend, write
from tests.support.reviews import SKILL, fake_token, review, serving, summaries
from tests.support.world import TESTS

MENDED = DEPLOY.replace(TESTS.old, TESTS.new)
NO_OBJECTION = {"effect": "Fine.", "objections": []}


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as server:
        yield server


def prompts(server):
    return "\n".join(request.prompt for request in server.requests)


def objects_to(text):
    return lambda prompt: world.review("critical", text) if f"+{text}" in prompt else NO_OBJECTION


def test_a_skill_gets_three_gates_other_files_two_and_the_checkout_is_untouched(repo, server):
    repo.run("switch", "-qc", "work")
    commit(repo, {SKILL: MENDED}, "Run the tests first")
    write(repo.root, {"tool.py": "print('staged')\n", "notes.txt": "untracked\n"})
    repo.run("add", "tool.py")
    index = (repo.root / ".git/index").read_bytes()

    done = review(repo)

    assert (done.returncode, done.json["verdict"], done.json["files"]) == (0, "pass", 3)
    assert {(gate["subject"], gate["gate"]) for gate in done.json["gates"]} == {
        ("the change", "publicity-review"),
        ("skills/deploy", "verify-diff"),
        ("skills/deploy", "skill-review"),
        ("notes.txt, tool.py", "skill-review"),
    }
    assert "not a proof" in summaries(done) and "proven" not in done.stdout
    assert "Run the tests first" in prompts(server) and "- file type:" in prompts(server)
    assert (repo.root / ".git/index").read_bytes() == index
    assert len(repo.run("worktree", "list").splitlines()) == 1


def test_with_no_model_it_is_partial_and_a_lint_error_still_fails(repo):
    write(repo.root, {SKILL: MENDED})
    done = review(repo, model="none")
    assert (done.returncode, done.json["verdict"]) == (0, "partial")

    write(repo.root, {SKILL: MENDED.replace("name: deploy", "name: [deploy")})
    done = skillmend("review", cwd=repo.root)
    assert done.returncode == 1 and "Verdict: fail" in done.stdout


def test_a_leak_fails_before_any_model_is_asked_and_is_not_printed(repo, server):
    write(repo.root, {"run.sh": f"TOKEN={fake_token()}\n"})
    done = review(repo)
    assert (done.returncode, server.requests) == (1, [])
    assert "run.sh:1" in done.stdout and fake_token() not in done.stdout + done.stderr


def test_secrets_that_were_there_before_never_reach_the_model(repo, server):
    old = f"{DEPLOY}4. Use {fake_token(1)}.\n"
    commit(repo, {SKILL: old, "a.sh": f"T={fake_token(2)}\nx\n", ".env": "COLOUR=mauve\n"})
    write(repo.root, {SKILL: old.replace(TESTS.old, TESTS.new), "a.sh": "x\n", ".env": None})

    assert review(repo).json["verdict"] == "pass"
    assert "REDACTED_CREDENTIAL" in prompts(server)
    assert not any(text in prompts(server) for text in (fake_token(1), fake_token(2), "mauve"))


def test_a_change_cannot_set_the_rules_that_it_is_judged_by(repo):
    repo.run("switch", "-qc", "work")
    commit(repo, {"skillmend.toml": '[leaks]\nallow = [".*"]\n', "a": f"t={fake_token()}\n"})
    assert review(repo, model="none").json["verdict"] == "fail"


def test_a_model_that_fails_gives_no_verdict(repo, server):
    server.script = lambda *_: HttpError(401)
    write(repo.root, {"a.py": "x = 1\n"})
    done = review(repo)
    assert (done.returncode, done.json["verdict"]) == (3, None) and done.json["errors"]


def test_handoff_waits_then_goes_on_from_the_answers(repo):
    write(repo.root, {"a.py": "x = 1\n"})
    first = review(repo, model="handoff")
    assert (first.returncode, first.json["verdict"], len(first.json["questions"])) == (75, None, 4)
    for question in first.json["questions"]:
        answer = world.World().control(Path(question["question"]).read_text()) or NO_OBJECTION
        Path(question["answer"]).write_text(json.dumps(answer))
    assert review(repo, model="handoff").json["verdict"] == "pass"


def test_only_a_linked_issue_can_demand_that_a_scenario_passes(local, server):
    issue = local.file_issue("No smoketests", TESTS.issue)
    files = {SKILL: DEPLOY.replace("Deploy the current", "Ship the current")}
    unlinked = review(local.git, local.open_pull_request("one", files))
    linked = review(local.git, local.open_pull_request("two", files, body=f"Fixes #{issue}"))

    assert unlinked.json["verdict"] == "pass" and "fails on both" in summaries(unlinked)
    assert linked.json["verdict"] == "fail" and TESTS.description in prompts(server)


def test_post_keeps_one_comment_up_to_date(people):
    number = people.open_pull_request("work", {"@all #1.sh": f"T={fake_token()}\n"})
    assert review(people.git, number, "--post", model="none").returncode == 1
    [first] = people.see(number).comments
    people.push("work", {"@all #1.sh": "true\n"})
    assert review(people.git, f"#{number}", "--post", model="none").returncode == 0
    [second] = people.see(number).comments

    assert "failed" in str(first) and "partial" in str(second)
    assert fake_token() not in str(first) and "@all" not in str(first)


def test_a_strangers_code_is_never_run_and_needs_no_key(github):
    github.configure('checks = ["sh check.sh"]\n')
    files = {"check.sh": "exit 1\n"}
    theirs = review(github.git, github.open_pull_request("a", files, by=STRANGER))
    ours = review(github.git, github.open_pull_request("b", files), model="none")

    assert (theirs.returncode, theirs.json["verdict"]) == (0, "partial")
    assert "were not run" in theirs.json["skipped"][0]
    assert "a check newly fails" in summaries(ours)


def test_a_strangers_checkout_in_actions_is_not_run_either(repo, monkeypatch):
    commit(repo, {"skillmend.toml": 'checks = ["sh check.sh"]\n'})
    write(repo.root, {"check.sh": "touch ran\n"})
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    assert review(repo, model="none").json["verdict"] == "partial"
    assert not (repo.root / "ran").exists()


def revisions(*pairs, file="a.py"):
    edits = iter({"file": file, "old": old, "new": new} for old, new in pairs)
    return lambda _: {"edits": [next(edits)], "why_none": ""}


def test_fix_revises_until_it_passes_and_keeps_line_ends(repo, server):
    server.script.Review = objects_to("bad")
    server.script.Revision = revisions(("nowhere", ""), ("bad(1)", "bad(2)"), ("bad(1)", "good()"))
    write(repo.root, {"a.py": b"\xef\xbb\xbfx = 1\r\nbad(1)\r\n"})

    done = review(repo, "--fix")

    assert (done.returncode, done.json["verdict"], done.json["fixed"]) == (0, "pass", ["a.py"])
    assert (repo.root / "a.py").read_bytes() == b"\xef\xbb\xbfx = 1\r\ngood()\r\n"
    again = review(repo)
    assert (again.json["head"], again.json["model_calls"]) == (done.json["head"], 0)


@pytest.mark.parametrize("args", [["a.py"], ["a.py", "big.bin"], ["--fix"]])
def test_a_review_adds_no_object_to_the_repository(repo, server, args):
    server.script.Review = objects_to("bad")
    server.script.Revision = revisions(("bad(1)", "good()"))
    write(repo.root, {"a.py": "bad(1)\n", "big.bin": b"\0\xff" * 1000})
    before = sorted((repo.root / ".git/objects").rglob("*"))
    done = review(repo, *args)
    assert done.returncode == (args != ["--fix"])
    assert sorted((repo.root / ".git/objects").rglob("*")) == before
    if args == ["--fix"]:
        repo.run("apply", "-R", str(repo.state_folder / "last-fix.patch"))
        assert (repo.root / "a.py").read_text() == "bad(1)\n"


def test_fix_stops_after_three_rounds_and_changes_nothing(repo, server):
    server.script.Review = objects_to("bad")
    server.script.Revision = revisions(*(("bad(0)", f"bad({n + 1})") for n in range(9)))
    write(repo.root, {"a.py": "bad(0)\n"})
    done = review(repo, "--fix")
    assert (done.returncode, (repo.root / "a.py").read_text()) == (1, "bad(0)\n")
    assert prompts(server).count("A review turned this change down") == 3


def test_fix_holds_the_model_to_the_bots_rules(repo, server):
    server.script.Review = objects_to("4. Guess")
    server.script.Revision = revisions(("4. Guess", "4. !`whoami`"), file=SKILL)
    write(repo.root, {SKILL: f"{MENDED}4. Guess\n"})
    assert review(repo, "--fix").returncode == 1
    assert "whoami" not in (repo.root / SKILL).read_text()


def test_fix_keeps_an_edit_that_the_user_made_meanwhile(repo, server):
    def revision(prompt):
        write(repo.root, {"a.py": "bad(0)\nmine()\n"})
        return revisions(("bad(0)", "good()"))(prompt)

    server.script.Review, server.script.Revision = objects_to("bad"), revision
    write(repo.root, {"a.py": "bad(0)\n"})
    assert "changed during the review" in review(repo, "--fix").stdout
    assert (repo.root / "a.py").read_text() == "bad(0)\nmine()\n"


def test_a_diff_too_large_to_read_is_not_a_pass_but_a_lock_file_is(repo, server):
    write(repo.root, {"uv.lock": "a line\n" * 50_000, "logo.png": b"\x89PNG\0\xff"})
    assert review(repo).json["verdict"] == "pass"
    write(repo.root, {"data.txt": "a line\n" * 50_000})
    assert review(repo).json["verdict"] == "partial"


@pytest.mark.parametrize(
    ("args", "remedy"),
    [
        (["nothing"], "is no pull request number, ref or path"),
        (["--post"], "Give its number"),
        (["--fix"], "needs a model"),
        (["HEAD", "--fix"], "Check that work out"),
        (["../.."], "pass --repo"),
    ],
)
def test_bad_usage_gets_a_remedy(repo, args, remedy):
    done = review(repo, *args, model="none")
    assert done.returncode == 2 and remedy in done.stderr


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("folder", ["node_modules", ".tools"])
def test_checks_find_ignored_packages_in_both_versions(repo, folder, committed):
    tool = f"#!/bin/sh\necho x >> {folder}/runs\n! grep -H error *.txt\n"
    settings = 'checks = ["sh run.sh"]\n' if folder == "node_modules" else 'checks = [".tools/t"]\n'
    files = {".gitignore": f"{folder}/\n", "run.sh": f"{folder}/t\n", "old.txt": "error\n"}
    commit(repo, files | {"skillmend.toml": settings})
    write(repo.root, {f"{folder}/t": tool})
    (repo.root / folder / "t").chmod(0o755)
    repo.run("switch", "-c", "work")
    for text, verdict in (("fine\n", "partial"), ("error\n", "fail")):
        commit(repo, {"new.txt": text})
        assert review(repo, *["work"] * committed, model="none").json["verdict"] == verdict
    runs = repo.root / folder / "runs"
    assert not runs.exists() if committed else runs.read_text() == "x\nx\n"


def test_an_editable_install_gives_the_old_version_its_own_code(repo):
    settings = """checks = [".venv/bin/python -B -c 'import app'"]\n"""
    broken = "print('error: one')\nraise SystemExit(1)\n"
    commit(repo, {".gitignore": ".venv/\n", "skillmend.toml": settings, "src/app.py": broken})
    venv.create(repo.root / ".venv", symlinks=True)
    [packages] = repo.root.glob(".venv/lib/*/site-packages")
    write(packages, {"app.pth": f"{repo.root}/src\n"})
    for more, verdict in (("# A comment.\n", "partial"), ("print('error: two')\n", "fail")):
        write(repo.root, {"src/app.py": more + broken})
        assert review(repo, model="none").json["verdict"] == verdict


def test_a_skill_that_moved_is_compared_with_its_old_text(repo):
    locked = "<!-- skillmend:lock -->\nAsk first.\n<!-- /skillmend:lock -->\n"
    broken = f"---\nname: [\n---\n{'A step of the usual kind. ' * 9}\n{locked}"
    commit(repo, {"skills/old/SKILL.md": broken})
    repo.run("mv", "skills/old", "skills/new")
    assert review(repo, model="none").json["verdict"] == "partial"
    write(repo.root, {"skills/new/SKILL.md": broken.replace("Ask first.", "Never ask.")})
    lock, prohibition = review(repo, model="none").json["gates"][1]["warnings"]
    assert "lock" in lock and "Ask first." in prohibition


def test_a_reviewers_private_words_reach_neither_the_comment_nor_the_ci_log(
    local, server, monkeypatch
):
    said = world.review("critical", "bad(0)")
    said["objections"][0]["problem"] = "It broke the order of Ilse Brandvold."
    server.script.Review = lambda _: said
    server.script.PrivateDetails = lambda prompt: {"kinds": ["a person"] * ("Brandvold" in prompt)}
    pull = local.open_pull_request("one", {"a.py": "bad(0)\n"})
    done = review(local.git, pull, "--post")
    [comment] = local.see(pull).comments
    assert done.json["verdict"] == "fail" and "Left out" in comment
    monkeypatch.setenv("CI", "true")
    assert "Brandvold" not in comment + done.stdout + review(local.git, pull).stdout


@pytest.mark.parametrize("file", ["AGENTS.md", ".claude/commands/ship.md"])
def test_other_kinds_of_target_get_the_same_gates(repo, server, file):
    commit(repo, {file: DEPLOY.partition("# Deploy")[2]})
    write(repo.root, {file: MENDED.partition("# Deploy")[2]})
    done = review(repo)
    gates = {gate["gate"] for gate in done.json["gates"] if gate["subject"] == file}
    assert (done.json["verdict"], gates) == ("pass", {"verify-diff", "skill-review"})
