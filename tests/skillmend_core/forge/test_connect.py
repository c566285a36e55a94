"""The newest settings choose the forge, and a look at it is cheap."""

import pytest

from skillmend_core.forge.connect import connect
from skillmend_core.issues.backlog import Trust, load_backlog
from skillmend_core.issues.markers import Attempt, with_marker
from skillmend_core.system.git import Git
from tests.support.people import ACTIONS, STRANGER
from tests.support.repos import commit
from tests.support.world import TESTS, World, corrected, night


def test_a_checkout_that_has_not_pulled_files_in_the_new_repository(github, tmp_path):
    new = github._add_repository("acme/private-issues")
    github.push("main", {"skillmend.toml": f'forge = "github"\nissues_repo = "{new.name}"\n'})
    night(github.git, World(TESTS).model(), logs=[corrected(github.git, tmp_path / "log.jsonl")])
    assert [thread.branch for thread in new.threads.values()] == [""]
    assert all(thread.branch for thread in github.repo.threads.values())


def test_a_checkout_that_has_not_pulled_leaves_a_repository_that_was_given_up(github):
    github.keep_issues_in("acme/tracker")
    github.push("main", {"skillmend.toml": 'forge = "github"\n'})
    connect(github.git).forge.create_issue("Title", "Text", [])
    assert (len(github.tracker.threads), len(github.repo.threads)) == (0, 1)


def test_a_move_to_github_counts_once_it_is_fetched(github):
    commit(github.git, {"skillmend.toml": 'forge = "local"\n'})
    github.publish()
    github.push("main", {"skillmend.toml": 'forge = "github"\n'})
    github.git.run("fetch", "-q", str(github.store.root), "main:refs/remotes/origin/main")
    connect(github.git).forge.create_issue("Title", "Text", [])
    assert len(github.issues()) == 1


def look(git):
    connection = connect(Git(git.root))
    backlog = load_backlog(Trust(connection.forge, connection.settings), [])
    return len(backlog.findings), len(connection.forge.pull_requests())


def test_the_open_work_is_read_in_twenty_requests_and_with_no_checkout(github, monkeypatch):
    github.repo.roles |= {f"dev{index}": "write" for index in range(10)}
    record = with_marker(Attempt(finding=1, number=1, status="failed"), "Done.")
    for index in range(150):
        by = STRANGER if index < 2 else f"dev{index % 10}"
        github.comment(github.file_issue("Title", TESTS.issue, by=by), record, by=ACTIONS)
    head = github.push("main", {"new.md": "New."})
    for index in range(20):
        github.repo.add_pull("Title", "Text", ACTIONS, f"skillmend/{index}/fix", head)
    monkeypatch.setattr(Git, "worktree", lambda *_: pytest.fail("It made a checkout."))
    assert look(github.git) == (150, 20)
    assert len(github.server.requests) <= 20
