"""What version 0.2.0 stored opens whole. The recording stands for users' data: never edit it."""

import json
from pathlib import Path

import pytest

from gates.verify_diff.evals import FOLDER, Evals
from tests.support.local_people import LocalPeople
from tests.support.repos import make_repo, skillmend, write

STORED = json.loads((Path(__file__).with_name("0.2.0") / "demo.json").read_bytes())


@pytest.fixture
def old(tmp_path):
    git = make_repo(tmp_path / "repo")
    git.run("fast-import", "--force", "--quiet", stdin="\n".join(STORED["commits"]))
    git.run("reset", "-q", "--hard", "main")
    files = STORED["files"].items()
    write(git.root, {name: text.replace("<REPO>", str(git.root)) for name, text in files})
    return LocalPeople(git)


def night(people):
    done = skillmend("triage", "--json", "--model=none", cwd=people.git.root)
    assert (done.returncode, done.json["errors"]) == (0, [])


def test_a_night_redoes_nothing_and_keeps_the_evidence(old):
    branches, issues = old.branches(), old.issues()
    night(old)
    assert (old.branches(), old.issues()) == (branches, issues)
    bodies = "".join(pull.body for pull in old.pulls())
    assert (bodies.count("**Proven.**"), bodies.count("**Replayed.**")) == (1, 2)


def test_its_pull_requests_merge_and_their_tests_are_read_whole(old):
    for pull in old.pulls():
        old.merge(pull.number, "squash")
    night(old)
    assert [pull.state for pull in old.pulls()] == ["merged"] * 3
    files = old.git.run("ls-tree", "-r", "--name-only", "main", FOLDER).split()
    assert len(files) == 2
    for text in map(old.read, files):
        read = Evals.model_validate_json(text)
        assert read.model_dump(mode="json", exclude_unset=True) == json.loads(text)
