"""How a pull request ended, where GitHub's own word would give a false verdict."""

import pytest

from skillmend_core.errors import SkillmendError
from skillmend_core.forge.connect import open_forge
from skillmend_core.settings import Settings
from tests.support.github.shapes import Shapes
from tests.support.people import MAINTAINER
from tests.support.repos import DEPLOY
from tests.support.world import TESTS, World, night

FIX = {"skills/deploy/SKILL.md": f"{DEPLOY}4. Run the tests.\n"}


@pytest.fixture
def pull(github):
    return github.repo.threads[github.open_pull_request("fix", FIX)]


def state(github):
    return github.forge().pull_request_from("fix").state


def test_one_that_was_squashed_by_hand_and_then_closed_is_merged(github, pull):
    github.decline(pull.number, delete_branch=True)
    assert state(github) == "closed"
    github.push("main", FIX, "Take the fix")
    assert state(github) == "merged"


def test_a_renamed_branch_is_not_declined(github, pull):
    github.store.run("branch", "-m", "fix", "mine")
    github.repo.after_push(MAINTAINER)
    with pytest.raises(SkillmendError, match="renamed"):
        state(github)


def test_a_deleted_base_branch_is_no_decline(github, pull):
    pull.base = "gone"
    pull.set_state("closed", MAINTAINER)
    with pytest.raises(SkillmendError, match="gone was deleted"):
        state(github)


def test_a_merge_counts_once_it_reaches_the_default_branch(github, pull):
    pull.base = "next"
    github.push("next", FIX, "Take the fix")
    github.repo.mark_merged(pull, MAINTAINER)
    with pytest.raises(SkillmendError, match="Merge that into main"):
        state(github)
    github.store.run("branch", "-f", "main", "next")
    assert state(github) == "merged"


@pytest.mark.parametrize("bot", ["stale[bot]", "github-actions[bot]"])
def test_a_bot_that_closes_a_pull_request_declines_nothing(github, bot):
    github.file_issue("Tests", TESTS.issue)
    night(github.git, World(TESTS).model())
    github.repo.threads[github.pulls()[0].number].set_state("closed", bot)

    night(github.git, World(TESTS).model())

    said = str([seen.comments for seen in github.threads()])
    assert "a bot closed its pull request" in said and "declined" not in said
    assert [pull.state for pull in github.pulls()] == ["closed", "open"]


def test_the_last_to_close_it_counts(github, pull):
    pull.set_state("closed", "stale[bot]")
    pull.set_state("open", MAINTAINER)
    github.decline(pull.number)
    assert not github.forge().pull_request_from("fix").closed_by_bot


def test_an_app_is_known_by_its_type(github, pull, monkeypatch):
    user = Shapes.user
    monkeypatch.setattr(
        Shapes, "user", lambda *args: user(*args) | ({"type": "Bot"} if "Helper" in args else {})
    )
    pull.set_state("closed", "Helper")
    assert github.forge().pull_request_from("fix").closed_by_bot


@pytest.mark.parametrize(
    ("key", "is_machine"), [("machine_logins", True), ("trusted_logins", False)]
)
def test_only_an_account_that_is_listed_as_a_machine_is_one(github, pull, key, is_machine):
    pull.set_state("closed", MAINTAINER)
    forge = open_forge(github.git, Settings(forge="github", **{key: [MAINTAINER.upper()]}))
    assert forge.pull_request_from("fix").closed_by_bot == is_machine
