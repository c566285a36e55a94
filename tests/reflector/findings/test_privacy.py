import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflector.findings.outbox import Outbox
from reflector.findings.quotation import quotations
from tests.support.logs import CodexLog
from tests.support.reflect_roles import written
from tests.support.repos import DEPLOY, skillmend, write
from tests.support.world import ADDRESS, TESTS, World, corrected, installed, night

SAID = "No, that is wrong. You never ran smoketests before the quarterly ledger export went out."
NAMES = ["dana", "blue-heron", "feat/walrus-billing", "kestrelcorp", "ops7", "buildbox"]
CONFIG = ".config/skillmend/config.toml"


def private_log(path, more=""):
    remote = "git@github.com:kestrelcorp/shop.git"
    log = CodexLog("/home/" + "dana/blue-heron", branch="feat/walrus-billing", remote=remote)
    log.user("Ship it").skill("deploy", text=DEPLOY).say("Done.")
    return log.user(f"{SAID} {more}\nops7@buildbox:~$ make").write(path)


def echoing(passage, mends=False):
    world = World(TESTS)
    clean = written(TESTS.key, TESTS.description, [1])
    echo = clean | {"description": f"{TESTS.description} As in {passage}."}
    world.Findings = lambda _: {"findings": [echo]}
    world.Wording = lambda _: {k: (clean if mends else echo)[k] for k in list(clean)[:3]}
    return world


def test_secrets_and_the_logs_names_are_masked_before_a_model_sees_them(repo, tmp_path, home):
    secret, prompts = "ghp_" + "Zq7Lm2Xv9" * 4, []
    write(home, {CONFIG: 'private_words = ["Initech"]'})
    log = private_log(tmp_path / "log.jsonl", f"Use {secret} for Initech, {', '.join(NAMES)}.")
    world = World(TESTS)
    installed(repo, lambda *asked: prompts.append(asked[0]) or world(*asked), "reflect", log)
    assert sum("quarterly ledger" in prompt for prompt in prompts) == 2
    assert [word for word in [secret, "Initech", *NAMES] if word in str(prompts)] == []


@pytest.mark.parametrize("passage", [*NAMES, "Blue Heron", SAID[30:].upper()])
def test_an_echo_is_never_published(local, tmp_path, passage):
    summary = night(local.git, echoing(passage).model(), logs=[private_log(tmp_path / "log.jsonl")])
    assert (local.threads(), len(summary.needs_person)) == ([], 1)


def test_an_echo_waits_for_its_user_and_is_not_printed(local, tmp_path):
    passage = "blue-heron"
    done = installed(local.git, echoing(passage), "reflect", private_log(tmp_path / "log.jsonl"))
    assert (local.threads(), len(Outbox(local.git).files())) == ([], 1)
    assert "private text" in done.json["needs_person"][0]["why"]
    assert passage not in done.stdout + done.stderr


def test_an_echo_is_reworded_before_the_first_write(github, tmp_path):
    world = echoing(f"blue-heron: {SAID}", mends=True)
    installed(github.git, world, "reflect", private_log(tmp_path / "log.jsonl"))
    [issue] = github.issues()
    assert TESTS.description in issue.body
    assert not any(part in issue.body for part in ("heron", "quarterly"))


def test_a_word_made_private_meanwhile_holds_back_only_its_finding(github, tmp_path, home):
    github.repo.private = False
    world = World(TESTS, ADDRESS)
    logs = [corrected(github.git, tmp_path / f"{p.key}.jsonl", p.key) for p in world.problems]
    installed(github.git, world, "reflect", *logs)
    write(home, {CONFIG: 'private_words = ["smoketests"]'})
    done = installed(github.git, world, "reflect", "--yes")
    assert [issue.title for issue in github.issues()] == ["deploy: Silent on addresses"]
    assert (done.returncode, len(done.json["needs_person"])) == (0, 1)


@pytest.mark.parametrize("public", ["both", "skills", "issues"])
def test_unattended_a_finding_waits_unless_all_is_private(github, tmp_path, home, public):
    if public != "both":
        github.keep_issues_in("acme/tracker", private=public != "issues")
    github.repo.private = public == "issues"
    log = corrected(github.git, tmp_path / "log.jsonl")
    done = installed(github.git, World(TESTS), "reflect", log)
    assert (done.returncode, github.issues()) == (0, [])
    assert "file_publicly" in done.json["waiting"][0]["why"]
    write(home, {CONFIG: "file_publicly = true"})
    skillmend("reflect", cwd=github.git.root)
    assert (len(github.issues()), Outbox(github.git).files()) == (1, [])


@pytest.mark.parametrize(
    ("text", "said", "quotes"),
    [
        (
            "ユーザーは「本番のデータベースを先に止めて」と",
            "本番のデータベースを先に止めてください",
            True,
        ),
        ('They said "not the tuesday batch".', "No, not the Tuesday batch, the other", True),
        ("Step 1 says: run git status and stop if the tree is dirty", DEPLOY, False),
        ("The agent skips the tests.", SAID, False),
    ],
)
def test_what_is_a_quotation(text, said, quotes):
    assert bool(quotations(text, f"User: {said}", DEPLOY)) == quotes


@given(st.lists(st.text("abcxyz", min_size=4, max_size=8), min_size=9), st.sampled_from(" ,-\n"))
def test_case_and_punctuation_hide_no_quotation(words, between):
    text = f"It said: {between.join(words).upper()}!"
    assert quotations(text, f"Agent: so {' '.join(words)} then", DEPLOY)
