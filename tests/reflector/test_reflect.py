"""What `reflect` reads, what it remembers, and what it files."""

import json
import shutil
from datetime import timedelta

import pytest

from reflector.findings.outbox import Outbox
from skillmend.night import reflect_half
from skillmend_core.targets.target import MAX_FILE_BYTES
from tests.support.logs import ClaudeLog, CodexLog, GeminiLog
from tests.support.model_server import HttpError
from tests.support.people import MAINTAINER, STRANGER
from tests.support.repos import DEPLOY, commit, make_repo, skillmend, write
from tests.support.world import (
    ADDRESS,
    SKILL,
    TESTS,
    Problem,
    World,
    corrected,
    installed,
    named,
    night,
    open_run,
)

LISTING = DEPLOY.replace("2. Deploy", "2. Run `gh run list --limit 5`, then deploy")


def denied(path, folder=None, text=LISTING, by="permission"):
    log = ClaudeLog().user("Ship").skill("deploy", folder, text)
    return log.deny("gh run list --limit 5", by).write(path)


def reflect(git, *args):
    return skillmend("reflect", "--json", *args, cwd=git.root)


def listening(world):
    """The moments that the world is given to screen from now on."""
    prompts, answer = [], world.Troubles
    world.Troubles = lambda prompt: prompts.append(prompt) or answer(prompt)
    return prompts


@pytest.fixture
def listing(tmp_path):
    return make_repo(tmp_path / "listing", {SKILL: LISTING})


def test_an_unchanged_log_costs_nothing_and_a_grown_one_yields_only_its_news(local, tmp_path, home):
    world, path = World(TESTS, ADDRESS), tmp_path / "log.jsonl"
    prompts = listening(world)
    log = ClaudeLog().user("Ship it").skill("deploy", text=DEPLOY).say("Done.")
    log.user("No, that is wrong. You forgot smoketests.").write(path)
    assert len(installed(local.git, world, "reflect", path).json["issues"]) == 1

    shutil.rmtree(home / ".cache")
    again = installed(local.git, world, "reflect", path)
    assert (again.json["model_calls"], again.json["issues"], again.stderr) == (0, [], "")

    for step in range(8):
        log.bash(f"make step{step}")
    log.say("Done now.").user("Wrong again, you forgot addresses.").write(path)
    installed(local.git, world, "reflect", path)
    assert ("\n#1" in prompts[1], "\n#2" in prompts[1]) == (True, False)
    assert [(i.title, i.comments) for i in local.issues()] == [
        ("deploy: Silent on smoketests", []),
        ("deploy: Silent on addresses", []),
    ]


def test_a_log_with_nothing_to_ask_about_costs_no_call(repo, tmp_path):
    quiet = ClaudeLog().user("Ship it").skill("deploy", text=DEPLOY).say("Done.")
    loose = ClaudeLog().user("Sort it").say("Done.").user("No, that is wrong.")
    logs = quiet.write(tmp_path / "a.jsonl"), loose.write(tmp_path / "b.jsonl")
    done = installed(repo, World(), "reflect", *logs)
    assert (done.returncode, done.json["model_calls"]) == (0, 0)


def test_every_clients_unflagged_turns_are_screened_in_one_batch(local, tmp_path):
    for make in (ClaudeLog, CodexLog, GeminiLog):
        log = make().user("Ship it").skill("deploy", text=DEPLOY).say("Done.")
        log.user("Thanks. We have smoketests, by the way.").write(tmp_path / f"{log.session}.jsonl")
    logs = list(tmp_path.glob("*.jsonl"))
    assert skillmend("report", "--json", *logs).json["signals"] == []
    model = World(TESTS).model()
    reflect_half(open_run(local.git, model), logs, named=True, ask=False, yes=False)
    assert [question.role for question in model.questions] == ["screen", "reflect", "publicity"]
    assert "Seen in 3 logs" in local.issues()[0].body


def test_a_log_waits_for_a_model_and_outlasts_one_that_fails(local, tmp_path):
    log = corrected(local.git, tmp_path / "log.jsonl")
    waiting = reflect(local.git, log)
    assert (waiting.returncode, "a model" in waiting.json["waiting"][0]["why"]) == (0, True)
    assert installed(local.git, lambda *_: HttpError(401), "reflect", log).returncode == 3
    installed(local.git, World(TESTS), "reflect", log)
    assert len(local.issues()) == 1


def test_a_dry_run_files_and_remembers_nothing(listing, tmp_path):
    log = denied(tmp_path / "log.jsonl")
    assert reflect(listing, log, "--dry-run").json["issues"][0]["number"] is None
    assert reflect(listing, log).json["issues"][0]["number"] == 1


def test_a_second_repository_and_a_fresh_clone_get_their_findings(listing, tmp_path):
    log, second = denied(tmp_path / "log.jsonl"), make_repo(tmp_path / "second", {SKILL: LISTING})
    assert [len(reflect(git, log).json["issues"]) for git in (listing, second, second)] == [1, 1, 0]
    shutil.rmtree(second.root)
    listing.run("clone", "-q", ".", str(second.root))
    assert len(reflect(second, log).json["issues"]) == 1


def test_rows_before_a_cut_survive_and_a_lost_ledger_files_nothing_twice(listing, tmp_path):
    log, ledger = denied(tmp_path / "log.jsonl"), listing.state_folder / "reflect/ledger.jsonl"
    reflect(listing, log)
    assert ledger.parent.stat().st_mode & 0o077 == 0
    for file in ledger.parent.glob("*.jsonl"):
        file.write_bytes(file.read_bytes() + b'{"version": 1, "done": ["\xe3\x81')
    assert reflect(listing, log).stderr == ""
    ledger.unlink()
    again = reflect(listing, log)
    assert (again.returncode, again.json["issues"], again.json["occurrences"]) == (0, [], [])


def test_offline_a_finding_waits_in_the_outbox_beside_a_damaged_one(github, tmp_path):
    log = corrected(github.git, tmp_path / "log.jsonl")
    done = installed(github.git, World(TESTS), "reflect", log, env={"GITHUB_TOKEN": ""})
    [waiting] = Outbox(github.git).files()
    assert (done.returncode, github.issues()) == (3, [])

    cut = waiting.with_name("cut.json")
    cut.write_bytes(waiting.read_bytes()[:40])
    log.unlink()
    done = reflect(github.git)
    assert (len(github.issues()), Outbox(github.git).files()) == (1, [cut])
    assert (done.returncode, "damaged" in done.json["errors"][0]["why"]) == (3, True)

    cut.unlink()
    assert skillmend("reflect", cwd=github.git.root, env={"GITHUB_TOKEN": ""}).returncode == 0


def test_the_same_problem_in_other_words_from_a_teammate_adds_an_occurrence(github, tmp_path):
    number = github.file_issue("Tests", TESTS.issue.replace("is silent on", "は何も言わない:"))
    for day, login in enumerate([MAINTAINER, MAINTAINER, STRANGER]):
        github.act_as(login)
        log = corrected(github.git, tmp_path / f"{day}.jsonl")
        assert installed(github.git, World(TESTS), "reflect", log).json["occurrences"] == [number]
    [issue] = github.issues()
    assert ["2 more logs" in text for text in issue.comments] == [True, False]


@pytest.mark.parametrize("reason", ["not_planned", "completed"])
def test_what_a_person_closed_is_not_filed_again(people, tmp_path, reason):
    older, newer = (corrected(people.git, tmp_path / f"{n}.jsonl") for n in range(2))
    installed(people.git, World(TESTS), "reflect", newer)
    people.close(1, reason)
    assert reflect_on(people, older).json["issues"] == []
    assert [(issue.state, issue.comments) for issue in people.issues()] == [(reason, [])]


def reflect_on(people, log):
    done = installed(people.git, World(TESTS), "reflect", log)
    assert done.returncode == 0, done.json
    return done


def test_a_declined_fix_is_not_filed_again(people, tmp_path):
    night(people.git, World(TESTS).model(), logs=[corrected(people.git, tmp_path / "a.jsonl")])
    people.decline(people.pulls()[0].number)
    night(people.git, World(TESTS).model())
    before = people.threads()
    reflect_on(people, corrected(people.git, tmp_path / "b.jsonl"))
    assert people.threads() == before


def test_new_evidence_reopens_what_the_bot_rejected_but_not_over_a_person(people, tmp_path):
    vague = World(Problem("smoketests", "", "", verdict="too vague"))
    night(people.git, vague.model(), logs=[corrected(people.git, tmp_path / "a.jsonl")])
    assert people.see(1).state == "not_planned"
    reflect_on(people, corrected(people.git, tmp_path / "b.jsonl"))
    assert [issue.state for issue in people.issues()] == ["open"]
    people.close(1, "not_planned")
    reflect_on(people, corrected(people.git, tmp_path / "c.jsonl"))
    assert [issue.state for issue in people.issues()] == ["not_planned"]


@pytest.mark.parametrize("feedback", ["", "sorry, later"])
def test_a_command_that_the_user_refused_is_never_proposed(listing, tmp_path, feedback):
    log = ClaudeLog().user("Ship").skill("deploy", text=LISTING)
    reflect(listing, log.deny("gh run list --limit 5", "user", feedback).write(tmp_path / "a"))
    assert reflect(listing, denied(tmp_path / "b.jsonl")).json["issues"] == []


OTHER = "# Deploy\n\nUpload the firmware to each board on the bench, then list the CI runs.\n"


@pytest.mark.parametrize(
    ("folder", "text", "ours"),
    [
        ("listing/skills/deploy", OTHER, True),
        ("linked", OTHER, True),
        (".claude/plugins/cache/team/tools/1.0/skills/deploy", OTHER, True),
        ("copied/deploy", LISTING.replace("\n", "\r\n"), True),
        (".claude/plugins/cache/vendor/tools/1.0/skills/deploy", OTHER, False),
        ("elsewhere/skills/deploy", OTHER, False),
    ],
)
def test_a_skill_is_ours_by_path_plugin_or_text_and_never_by_name(
    listing, tmp_path, home, folder, text, ours
):
    (tmp_path / "linked").symlink_to(listing.root / "skills/deploy")
    known = {
        "team": {"source": {"source": "directory", "path": str(listing.root)}},
        "vendor": {"source": {"source": "github", "repo": "vendor/tools"}},
    }
    write(home, {".claude/plugins/known_marketplaces.json": json.dumps(known)})
    log = denied(tmp_path / "log.jsonl", tmp_path / folder, text)
    assert len(reflect(listing, log).json["issues"]) == ours
    assert skillmend("report", "--json", log).json["signals"][0]["skill"] == "deploy"


def test_since_selects_moments_and_leaves_the_earlier_ones_for_later(local, tmp_path):
    log = ClaudeLog().user("Ship it").skill("deploy", text=DEPLOY).say("Done.")
    log.user("No, that is wrong. You forgot smoketests.")
    since = log.clock = log.clock + timedelta(days=9)
    for step in range(8):
        log.bash(f"make step{step}")
    path = log.say("Done.").user("Wrong, you forgot addresses.").write(tmp_path / "log.jsonl")
    world = World(TESTS, ADDRESS)
    installed(local.git, world, "reflect", path, "--since", since.isoformat())
    assert [issue.title for issue in local.issues()] == ["deploy: Silent on addresses"]
    installed(local.git, world, "reflect", path)
    assert len(local.issues()) == 2


def test_settings_come_from_the_newest_tip_and_not_from_a_stale_checkout(github, tmp_path):
    settings = github.read("skillmend.toml")
    github.push("main", {"skillmend.toml": f"exclude = ['skills/deploy']\n{settings}"})
    log = corrected(github.git, tmp_path / "log.jsonl")
    assert installed(github.git, World(TESTS), "reflect", log).json["model_calls"] == 0

    github.push("main", {"skillmend.toml": f"{settings}\n[leaks]\nforbidden = ['smoketests']\n"})
    prompts = listening(world := World(TESTS))
    installed(github.git, world, "reflect", log)
    assert ["smoketests" in prompt for prompt in prompts] == [False]


def test_a_log_is_read_again_once_its_skill_is_committed_and_not_before(tmp_path):
    git, log = make_repo(tmp_path / "new", named("build")), denied(tmp_path / "log.jsonl")
    assert reflect(git, log).json["issues"] == []
    commit(git, named("test"))
    assert reflect(git, log).stderr == ""
    commit(git, {SKILL: LISTING})
    assert reflect(git).json["issues"] == []
    assert len(reflect(git, log).json["issues"]) == 1


def test_nothing_is_checked_out_when_nothing_has_changed(repo, tmp_path):
    log, trace = ClaudeLog().user("Hello").write(tmp_path / "log.jsonl"), tmp_path / "trace"
    for expected in (True, False):
        skillmend("reflect", log, cwd=repo.root, env={"GIT_TRACE": str(trace)})
        assert ("reset -q --hard" in trace.read_text()) == expected
        trace.unlink()


@pytest.mark.parametrize("file", ["SKILL.md", "notes.md"])
def test_only_the_skill_with_a_huge_file_waits(local, tmp_path, file):
    big, huge = f"skills/big/{file}", "---\nname: big\n---\n" + "word\n" * (MAX_FILE_BYTES // 5)
    small = LISTING.replace("deploy", "big")
    local.push("main", {SKILL: LISTING, "skills/big/SKILL.md": small} | {big: huge})
    for target in ("big", "unknown"):
        local.file_issue("Links", f"**Target skill:** {target}\n**Description:** A dead link.")
    log = ClaudeLog().user("Ship").skill("big", text=small).deny("gh run list --limit 5")
    logs = log.write(tmp_path / "a.jsonl"), denied(tmp_path / "b.jsonl")
    done = skillmend("run", "--json", *logs, cwd=local.git.root)
    assert (done.returncode, len(done.json["pull_requests"])) == (3, 1)
    [error] = done.json["errors"]
    assert error["why"].startswith(f"{big} is over 10 MB.")

    local.push("main", {"skills/big/SKILL.md": small} | {big: small})
    done = reflect(local.git, *logs)
    assert (done.returncode, done.stderr.splitlines()[0]) == (0, "Reading 1 log.")


def linking(*names):
    """`deploy`, with links in two files to files that have moved."""
    links = "".join(f"\nRead [{name}](old/{name}.md).\n" for name in names)
    moved = {f"skills/deploy/references/{name}.md": "# Notes\n" for name in names}
    return {SKILL: DEPLOY + links, "skills/deploy/guide.md": links, **moved}


def test_a_skills_moved_links_are_one_finding_and_one_commit(people):
    people.push("main", linking(*"abcdefghijkl"))
    night(people.git, World().model(), logs=[])
    [issue], [pull] = people.issues(), people.pulls()
    assert issue.title == "deploy: Mend 12 links to files that moved"
    for file in (SKILL, "skills/deploy/guide.md"):
        assert people.read(file, pull.branch).count("(references/") == 12
    tip = people.forge().fetch(pull.branch)
    assert people.git.commit_of(f"{tip}^") == people.forge().fetch("main")


def test_a_no_to_some_links_holds_when_another_moves(people):
    people.push("main", linking("a", "b"))
    reflect(people.git)
    people.close(1, "not_planned")
    people.push("main", linking("a", "b", "c"))
    night(people.git, World().model(), logs=[])
    assert [issue.title for issue in people.issues()][1:] == ["deploy: Mend the link to c.md"]
    assert people.read(SKILL, people.pulls()[0].branch).count("(old/") == 2


@pytest.mark.parametrize("merged", [True, False])
def test_a_fault_that_returns_is_filed_despite_a_duplicate_but_not_over_a_no(people, merged):
    people.push("main", linking("a"))
    reflect(people.git)
    people.file_issue("Twice", people.see(1).body)
    night(people.git, World().model())
    assert people.see(2).state == "not_planned"
    (people.merge if merged else people.decline)(people.pulls()[0].number)
    night(people.git, World().model(), logs=[])
    people.push("main", linking("a") | {"skills/deploy/more.md": "More.\n"})
    assert len(reflect(people.git).json["issues"]) == merged
