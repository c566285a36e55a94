"""What version 0.1.0 stored opens whole, and the work goes on from it.

0.1.0/record.py says what the recordings hold. They stand for users' data: never edit them.
"""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.github.state import Note, Thread
from tests.support.github_people import GitHubPeople
from tests.support.local_people import LocalPeople
from tests.support.model_server import ModelServer
from tests.support.repos import make_repo, skillmend, write
from tests.support.world import TESTS, World, installed, is_quiet, night

RECORDINGS = Path(__file__).with_name("0.1.0")
SETTLED = ("merged", "large", "declined", "rejected")
WAITING = ("unreproduced", "failed", "parked", "full")
PROPOSED = ("proposed", "requested", "reviewed", "replayed")


@pytest.fixture(params=["local", "github"])
def old(request, tmp_path, home, monkeypatch):
    """A repository, its forge and a home folder, as 0.1.0 left them."""
    git = make_repo(tmp_path / "repo")
    text = (RECORDINGS / f"{request.param}.json").read_text("utf-8")
    places = {"<TOP>/repo": git.root, "<TOP>/home": home, "<BIN>": Path(sys.executable).parent}
    for name, place in places.items():
        text = text.replace(name, str(place))
    if request.param == "local":
        people, stored = LocalPeople(git), json.loads(text)
    else:
        people = GitHubPeople(git, tmp_path, monkeypatch.setenv)
        request.addfinalizer(people.server.close)
        stored = json.loads(text.replace("<ORIGIN>", people.server.origin))
    people.store.run("fast-import", "--force", "--quiet", stdin="\n".join(stored["commits"]))
    if request.param == "github":
        restore_github(people, stored)
    git.run("reset", "-q", "--hard", stored.get("checkout", "main"))
    for name, content in stored["files"].items():
        top, _, path = name.partition("/")
        write(home if top == "home" else git.root, {path: content})
    return people


def restore_github(people, stored):
    repo = people.repo
    repo.ids, repo.labels, repo.default_tip = stored["ids"], stored["labels"], repo.tip("main")
    for fields in stored["threads"]:
        notes = {
            kind: [Note(**n) for n in fields[kind]] for kind in ("comments", "reviews", "lines")
        }
        repo.threads[fields["number"]] = Thread(**fields | notes)
    people.git.run("fetch", "-q", str(people.store.root), "+main:refs/remotes/origin/main")


def world_for(*names):
    return World(*(replace(TESTS, skill=name, key=f"{name}tests") for name in names))


def issue(people, name):
    [found] = [seen for seen in people.issues() if seen.title.partition(":")[0] == name]
    return found


def pulls(people, name):
    return [seen for seen in people.pulls() if seen.branch.startswith(f"skillmend/{name}/")]


def states(people, name):
    return issue(people, name).state, *(pull.state for pull in pulls(people, name))


def test_a_night_with_no_model_finishes_what_was_recorded_and_redoes_nothing(old):
    before = {name: issue(old, name) for name in (*SETTLED, *WAITING, *PROPOSED, "unreadable")}
    branches, threads = old.branches(), len(old.threads())

    done = skillmend("triage", "--json", "--model=none", cwd=old.git.root)

    assert (done.returncode, done.json["errors"]) == (0, [])
    for name, was in before.items():
        now = issue(old, name)
        assert (now.state, now.body, len(now.comments)) == (was.state, was.body, len(was.comments))
    assert branches.items() <= old.branches().items()
    for name in PROPOSED:
        assert states(old, name) == ("open", "open")
    assert states(old, "landed") == ("completed", "merged")
    assert states(old, "closed") == ("not_planned", "closed")
    assert [pull.state for name in ("full", "trimmed") for pull in pulls(old, name)] == ["open"] * 2
    [ready] = pulls(old, "ready")
    assert TESTS.new in old.read("skills/ready/SKILL.md", ready.branch)
    kept = old.store.run("grep", "-l", "of readytests", ready.branch, "--", ".skillmend")
    assert kept and len(old.threads()) == threads + 1


def test_a_night_with_a_model_takes_up_the_unfinished_findings_alone(old):
    world = world_for("working", "stale")
    world.problems[1].old = "2. Deploy this branch."
    night(old.git, model := world.model())
    assert states(old, "working") == ("open", "open")
    assert states(old, "stale") == ("open", "closed", "open")
    asked = "".join(question.text for question in model.questions)
    assert [name for name in (*SETTLED, *WAITING, "stranger") if f"on {name}tests" in asked] == []
    assert is_quiet(old)


def test_its_pull_requests_can_be_merged_declined_and_rebuilt(old):
    for name, method in (("requested", "squash"), ("replayed", "rebase")):
        old.merge(pulls(old, name)[0].number, method, delete_branch=True)
    old.decline(pulls(old, "reviewed")[0].number, delete_branch=True)
    file = "skills/proposed/SKILL.md"
    old.push("main", {file: old.read(file).replace("# Deploy", "# Ship")})

    assert skillmend("triage", "--model=none", cwd=old.git.root).returncode == 0

    assert states(old, "requested") == states(old, "replayed") == ("completed", "merged")
    assert states(old, "reviewed") == ("not_planned", "closed")
    [rebuilt] = pulls(old, "proposed")
    for path in (file, "bundle/proposed/SKILL.md"):
        assert old.read(path, rebuilt.branch) == old.read(file).replace(TESTS.old, TESTS.new)
    assert old.store.run("grep", "-l", "of proposedtests", rebuilt.branch, "--", ".skillmend")


def test_a_retry_follows_the_recorded_attempt(old):
    for name in ("failed", "parked"):
        old.comment(issue(old, name).number, "/skillmend retry")
    world = world_for("failed", "parked", "working", "stale")
    world.problems[3].old = "2. Deploy this branch."
    night(old.git, world.model())
    assert states(old, "failed") == states(old, "parked") == ("open", "open")
    assert '"number":2' in issue(old, "failed").comments[-1]


def test_the_outbox_is_filed_and_the_shared_counts_stay(old, home):
    counts = issue(old, "merged").comments
    # A model wrote the draft, so it waits until a model has read it for private details.
    assert (
        skillmend("reflect", "--model=none", home / "calm.jsonl", cwd=old.git.root).returncode == 0
    )
    done = installed(old.git, world_for("outbox"), "reflect", home / "calm.jsonl")
    assert (done.returncode, len(done.json["issues"])) == (0, 1), done.stdout
    assert "silent on outboxtests" in issue(old, "outbox").body
    assert list(old.git.state_folder.glob("reflect/outbox/*.json")) == []
    assert len(issue(old, "merged").comments) == len(counts)
    [fix, *_] = skillmend("report", "--json", home / "calm.jsonl").json["fixes"]
    assert [*fix["before"].values(), *fix["after"].values()] == [2, 2, 1, 0]


def test_the_hooks_queue_is_worked_off(old, home):
    with ModelServer(world_for("queued")) as server:
        worker = [sys.executable, "-m", "skillmend.hooks.worker"]
        subprocess.run(worker, env=os.environ | server.environment(), check=True)
    assert "silent on queuedtests" in issue(old, "queued").body
    assert list(home.glob(".local/share/skillmend/sessions/*.json")) == []


def test_what_init_did_is_undone(old, home):
    assert skillmend("init", "--undo", "--yes", cwd=old.git.root).returncode == 0
    assert old.git.run("status", "--porcelain") == ""
    assert (home / ".claude/settings.json").read_text() == '{"env": {"MINE": "1"}}\n'
    assert not (home / ".config/skillmend/config.toml").exists()
