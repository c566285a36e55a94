"""Which text a lesson goes to, what waits for a second session, and what a weak model cannot do."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from reflector.findings.advice import recent_advice
from reflector.findings.places import places_of
from reflector.signals.judgments import load_judgments
from skillmend.night import reflect_half
from skillmend_core.issues.markers import read_marker
from skillmend_core.project import open_project
from skillmend_core.system.git import Git
from tests.support.logs import ClaudeLog
from tests.support.reflect_roles import trouble, written
from tests.support.repos import DEPLOY, commit, make_repo, skillmend, write
from tests.support.world import ADDRESS, TESTS, Problem, World, corrected, open_run

RULES = "# Rules\n\nKeep commits small.\n"
LESSON = Problem("pnpm", "", "", skill="")
IGNORED = Problem("gitignore", "", "", skill="")
COMMAND = "Collect the merged pull requests of this week.\n\nWrite them up for $ARGUMENTS.\n"


def reflect(git, world, *logs, controls=False, name="scripted"):
    model = world.model(name=name)
    run = open_run(git, model, controls=controls)
    reflect_half(run, logs, named=True, ask=False, yes=False)
    run.summary.questions = model.questions
    return run.summary


def titles(summary):
    return [issue.title for issue in summary.issues]


def told(summary):
    return "\n".join(f"{note.what}: {note.why}" for note in summary.advice)


def saved(log, folder):
    return log.write(folder / f"{log.session}.jsonl")


def complaint(cwd, folder, key="pnpm", log=None):
    log = log or ClaudeLog(str(cwd)).user("Add a package")
    return saved(log.say("Done.").user(f"No, that is wrong. You forgot {key}."), folder)


def failing(cwd, folder, log=None, command="git add dist", error=None):
    error = error or "The following paths are ignored by one of your .gitignore files:\ndist"
    log = log or ClaudeLog(str(cwd)).user("Commit it")
    return saved(log.bash(command, f"Exit code 1\n{error}", error=True).say("Done."), folder)


@pytest.fixture
def plain(tmp_path):
    return make_repo(tmp_path / "plain", {"AGENTS.md": RULES})


def test_a_lesson_waits_for_a_second_session_and_its_log_is_not_needed_again(plain, tmp_path):
    first = complaint(plain.root, tmp_path)
    assert titles(reflect(plain, World(LESSON), first)) == []
    assert reflect(plain, World(LESSON), first).questions == []
    first.unlink()
    second = complaint(plain.root, tmp_path)
    assert titles(reflect(plain, World(LESSON), second)) == ["AGENTS.md: Silent on pnpm"]
    with open_project(open_run(plain, World().model())) as project:
        [tracked] = project.backlog.findings
    places = {(place.file, place.line) for place in places_of(plain, tracked)}
    assert (places, len(tracked.logs)) == ({(str(first), 3), (str(second), 3)}, 2)


@pytest.mark.parametrize("place", ["worktree", "clone", "deleted", "namesake", "nested"])
def test_only_this_repositorys_sessions_feed_its_instructions(plain, tmp_path, place):
    folder = {"deleted": plain.root / ".trees/x", "nested": plain.root / "vendor"}
    folder = folder.get(place, tmp_path / "other/plain")
    if place == "worktree":
        plain.run("worktree", "add", "-q", "--detach", str(folder))
    elif place == "clone":
        plain.run("clone", "-q", ".", str(folder))
    elif place != "deleted":
        make_repo(folder, {"AGENTS.md": RULES})
    done = reflect(
        plain, World(LESSON), *(complaint(cwd, tmp_path) for cwd in (plain.root, folder))
    )
    assert len(done.issues) == (place in ("worktree", "clone", "deleted"))


def test_a_lesson_that_a_model_shows_in_one_session_is_told_and_not_filed(plain, tmp_path):
    logs = [complaint(plain.root, tmp_path, key) for key in ("pnpm", "gitignore")]
    done = reflect(plain, World(LESSON, IGNORED), *logs)
    assert (done.issues, told(done).count("once two sessions")) == ([], 2)


def test_a_lesson_goes_to_the_instructions_of_the_sessions_folder(plain, tmp_path):
    commit(plain, {"web/AGENTS.md": RULES})
    reflect(plain, World(LESSON), *(complaint(plain.root / "web", tmp_path) for _ in range(2)))
    with open_project(open_run(plain, World().model())) as project:
        assert project.backlog.findings[0].report.skill == "web/AGENTS.md"


def test_a_lesson_goes_to_the_clients_own_file_in_any_letter_case(plain, tmp_path):
    commit(plain, {"claude.md": RULES})
    done = reflect(plain, World(LESSON), *(complaint(plain.root, tmp_path) for _ in range(2)))
    assert titles(done) == ["claude.md: Silent on pnpm"]


def test_a_lesson_does_not_go_to_a_file_that_only_another_client_reads(repo, tmp_path):
    commit(repo, {"GEMINI.md": RULES})
    done = reflect(repo, World(LESSON), *(complaint(repo.root, tmp_path) for _ in range(2)))
    assert (done.issues, ">> CLAUDE.md" in done.waiting[0].why) == ([], True)


def test_a_lesson_waits_for_an_instructions_file(repo, tmp_path):
    done = reflect(repo, World(LESSON), *(complaint(repo.root, tmp_path) for _ in range(2)))
    assert (done.issues, ">> CLAUDE.md" in done.waiting[0].why) == ([], True)
    commit(repo, {"AGENTS.md": RULES})
    assert titles(reflect(repo, World(LESSON))) == ["AGENTS.md: Silent on pnpm"]


def test_a_call_that_fails_on_two_nights_is_a_finding_and_later_ones_cost_nothing(local, tmp_path):
    git, world = local.git, World(IGNORED)
    commit(git, {"AGENTS.md": RULES})
    first = failing(git.root, tmp_path)
    assert reflect(git, world, first, failing(tmp_path / "elsewhere", tmp_path)).questions == []
    first.unlink()
    assert len(reflect(git, world, failing(git.root, tmp_path)).issues) == 1
    assert "Seen in 2 logs, with claude-code" in local.see(1).body
    third = reflect(git, world, failing(git.root, tmp_path))
    assert (third.questions, third.occurrences) == ([], [1])


@pytest.mark.parametrize("owner", ["", "deploy"])
def test_a_recurring_call_with_no_finding_is_told_once(repo, tmp_path, owner):
    commit(repo, {"AGENTS.md": RULES})
    world = World()
    lesson = {"lesson": "Leave dist out."}
    world.Troubles = lambda _: {"troubles": [trouble(1, owner) | lesson]}

    def session():
        log = ClaudeLog(str(repo.root)).user("Ship it")
        return failing(
            repo.root, tmp_path, log.skill("deploy", repo.root / "skills/deploy", DEPLOY)
        )

    done = reflect(repo, world, session(), session())
    assert (done.issues, len(done.advice)) == ([], 1)
    for part in ("in 2 sessions", "nothing was filed", "Leave dist out.", "git add dist"):
        assert part in told(done)
    assert reflect(repo, world, session()).advice == []


def test_a_finding_says_how_to_reproduce_it_and_with_which_model(local, tmp_path):
    log, world = corrected(local.git, tmp_path / "log.jsonl"), World(TESTS)
    records = [json.loads(line) for line in log.read_text().splitlines()]
    for record in (each for each in records if each["type"] == "assistant"):
        record["message"]["model"] = "claude-sonnet-4-5"
    log.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    finding = written("tests\x1b[2J", "It\x1b[31m skips.", [1]) | {"reproduction": "Ask to ship."}
    world.Findings = lambda _: {"findings": [finding]}
    assert titles(reflect(local.git, world, log)) == ["deploy: Silent on tests"]
    [seen] = read_marker(local.forge().issue(1).body, trusted=True).logs.values()
    assert (seen.client, seen.model) == ("claude-code", "claude-sonnet-4-5")
    assert "It skips. To reproduce: Ask to ship." in local.see(1).body


def test_a_missing_program_is_advice_and_costs_no_call(plain, tmp_path):
    missing = {"command": "jq . a.json", "error": "zsh: command not found: jq"}
    logs = [failing(plain.root, tmp_path, **missing) for _ in range(2)]
    done = reflect(plain, World(), *logs)
    assert (done.questions, done.issues, "your machine" in told(done)) == ([], [], True)
    assert recent_advice(plain) == done.advice


@pytest.mark.parametrize("path", [".claude/commands/weekly.md", ".claude/agents/weekly.md"])
def test_commands_and_agents_get_findings_before_the_instructions_do(plain, tmp_path, path):
    commit(plain, {path: f"---\nname: weekly\ndescription: Sums up.\n---\n{COMMAND}"})

    def session(cwd):
        log = ClaudeLog(str(cwd))
        if "agents" in path:
            log.user("Sum up").tool("Agent", {"prompt": "Go", "subagent_type": "weekly"}, "Done.")
        else:
            log.user(
                "<command-message>weekly</command-message>\n<command-name>/weekly</command-name>"
            )
            log.user([{"type": "text", "text": COMMAND}], isMeta=True)
        return complaint(cwd, tmp_path, "drafts", log)

    world = World(Problem("drafts", "", "", skill="weekly"))
    if "agents" in path:
        assert reflect(plain, world, session(tmp_path / "elsewhere")).questions == []
    done = reflect(plain, world, session(plain.root), session(plain.root))
    assert titles(done) == ["weekly: Silent on drafts"]


def test_what_a_skills_text_does_not_explain_goes_on_to_the_instructions(repo, tmp_path):
    commit(repo, {"AGENTS.md": RULES})
    world, find = World(LESSON), World(LESSON).Findings
    world.Troubles = lambda _: {"troubles": [trouble(n, "deploy", "repository") for n in (1, 2)]}
    world.Findings = lambda prompt: find(prompt) if RULES in prompt else {"findings": []}
    logs = [corrected(repo, tmp_path / f"{n}", "pnpm", cwd=str(repo.root)) for n in range(2)]
    assert titles(reflect(repo, world, *logs)) == ["AGENTS.md: Silent on pnpm"]


def test_the_model_chooses_the_owner_and_the_report_remembers(repo, tmp_path):
    log = ClaudeLog().user("Ship it").skill("deploy", text=DEPLOY).say("Done.")
    log = complaint("", tmp_path, "smoketests", log.user("Now tidy up").skill("tidy"))
    calm = corrected(repo, tmp_path / "calm.jsonl", "nothing")
    assert titles(reflect(repo, World(TESTS), log, calm)) == ["deploy: Silent on smoketests"]
    signals = skillmend("report", "--json", log, calm).json["signals"]
    assert {(s["skill"], s["confirmed"]) for s in signals} == {("deploy", True), (None, False)}


def test_a_plugins_trouble_becomes_a_masked_report_and_no_issue(plain, tmp_path, home):
    folder = home / ".claude/plugins/cache/vendor/ship/1.0/skills/deploy"
    log = ClaudeLog(str(plain.root)).user("Ship it").skill("ship:deploy", folder, DEPLOY)
    world = World(TESTS)
    finding = written("smoketests", TESTS.description, [1]) | {"direction": "Ask Odile Marchand."}
    world.Findings = lambda _: {"findings": [finding]}
    world.PrivateDetails = lambda prompt: {"kinds": ["a person"] * ("Odile" in prompt)}
    done = reflect(plain, world, complaint("", tmp_path, "smoketests", log))
    [report] = plain.state_folder.glob("reflect/upstream/*.md")
    assert (done.issues, str(report) in told(done)) == ([], True)
    assert (TESTS.description in report.read_text(), "Odile" in report.read_text()) == (True, False)


def test_personal_skills_with_no_repository_get_a_command_that_starts_one(plain, tmp_path, home):
    skills = home / ".claude/skills"
    write(skills, {"deploy/SKILL.md": DEPLOY})
    log = ClaudeLog(str(plain.root)).user("Ship it").skill("deploy", skills / "deploy", DEPLOY)
    log = complaint("", tmp_path, "smoketests", log)
    command = told(reflect(plain, World(TESTS), log)).partition("To start one: ")[2]
    identity = "export GIT_{0}_NAME=a GIT_{0}_EMAIL=a@example.com; "
    script = identity.format("AUTHOR") + identity.format("COMMITTER") + command
    subprocess.run(["sh", "-c", script.partition("&& skillmend")[0]], check=True)
    assert titles(reflect(Git(skills), World(TESTS), log)) == ["deploy: Silent on smoketests"]


@pytest.mark.parametrize(
    ("role", "answer"),
    [
        ("Troubles", {"troubles": []}),
        ("Troubles", {"troubles": [trouble(n, "changelog") for n in (1, 2, 3)]}),
        ("Findings", {"findings": []}),
        ("Findings", {"findings": [written("all", "It is all wrong.", [1, 2, 3])]}),
        ("Match", {"why": "So.", "same_as": 1}),
        ("Match", {"why": "So.", "same_as": 0}),
    ],
)
def test_a_model_that_fails_its_controls_loses_nothing(local, tmp_path, role, answer):
    local.close(local.file_issue("Other", ADDRESS.issue), "not_planned")
    log, good = corrected(local.git, tmp_path / "log.jsonl"), World(TESTS, ADDRESS)

    class Weak(World):
        def __call__(self, prompt, schema):
            return answer if schema["title"] == role else good(prompt, schema)

    done = reflect(local.git, Weak(), log, controls=True, name="weak")
    assert (done.exit_code, done.issues, "control" in done.errors[0].why) == (3, [], True)
    assert not any(judgment.trouble is False for judgment in load_judgments().values())
    assert titles(reflect(local.git, good, log, controls=True)) == ["deploy: Silent on smoketests"]


def test_a_finding_that_matches_a_closed_issue_leaves_a_trace(local, tmp_path):
    local.close(local.file_issue("Tests", TESTS.issue), "not_planned")
    [note] = reflect(local.git, World(TESTS), corrected(local.git, tmp_path / "log")).advice
    assert "matches issue 1, which stays closed" in note.why
    assert TESTS.description in Path(note.why.rpartition(" in ")[2][:-1]).read_text()


def test_no_finding_of_an_answer_is_lost(local, tmp_path):
    world = World(TESTS)
    found = [written(f"k{n}", f"Fault {n}.", [[1], [], [9]][n % 3]) for n in range(6)]
    world.Findings = lambda _: {"findings": found}
    world.Match = lambda _: pytest.fail("The findings of one answer are not compared.")
    reflect(local.git, world, corrected(local.git, tmp_path / "log.jsonl"))
    bodies = [issue.body for issue in local.issues()]
    assert (len(bodies), sum("named no moment" in body for body in bodies)) == (6, 4)


def test_an_answer_about_a_moment_that_was_not_shown_is_no_verdict(repo, tmp_path):
    world, log = World(TESTS), corrected(repo, tmp_path / "log.jsonl")
    world.Troubles = lambda _: {"troubles": [trouble(7, "deploy")]}
    assert (reflect(repo, world, log, name="odd").exit_code, load_judgments()) == (3, {})
    assert len(reflect(repo, World(TESTS), log).issues) == 1


def test_a_denial_that_allowed_tools_cannot_mend_gets_a_permission_rule(plain, tmp_path):
    text = "---\nname: ci\ndescription: Lists runs.\n---\n\nRun `gh run list --limit 5`.\n"
    commit(plain, {"skills/ci/SKILL.md": text})
    log = ClaudeLog().user("Look").skill("ci", text=text).deny("gh run list --limit 5")
    done = reflect(plain, World(), saved(log, tmp_path))
    assert (done.issues, done.questions, "`Bash(gh run list" in told(done)) == ([], [], True)


def test_under_handoff_no_question_is_asked_twice(plain, tmp_path):
    commit(plain, {"skills/deploy/SKILL.md": DEPLOY})
    logs = [corrected(plain, tmp_path / "a"), *(failing(plain.root, tmp_path) for _ in range(2))]
    world, asked, filed = World(TESTS, IGNORED), [], []
    for _ in range(5):
        done = skillmend("reflect", "--json", "--model=handoff", *logs, cwd=plain.root)
        filed += done.json["issues"]
        if done.returncode == 0:
            break
        for each in done.json["questions"]:
            prompt, _, schema = Path(each["question"]).read_text().rpartition("```json\n")
            asked.append(prompt)
            answer = world(prompt, json.loads(schema.splitlines()[0]))
            Path(each["answer"]).write_text(json.dumps(answer))
    # Screening, two findings and their reviews, and the controls of those three roles.
    assert (done.returncode, len(filed), len(asked)) == (0, 2, 9)


def test_the_plugins_own_rounds_do_not_change_its_questions(repo, tmp_path):
    log = ClaudeLog(str(repo.root)).user("Ship it").skill("deploy", repo.root / "skills/deploy")
    log.say("Done.").user("No, that is wrong. You forgot smoketests.").say("Sorry.")
    log.skill("skillmend:reflect", "/plugins/skillmend/skills/reflect", "Run it.", typed=True)
    asked = []
    for rounds in (0, 6):
        for _ in range(rounds):
            log.bash("skillmend reflect --model handoff --json", "Exit code 75", True).deny("ls")
        model = World(TESTS).model(name=f"after {rounds}")
        run = open_run(repo, model, dry_run=True)
        reflect_half(run, [saved(log, tmp_path)], named=True, ask=False, yes=False)
        asked.append(model.questions)
    assert asked[0] == asked[1] != []


@pytest.mark.parametrize("resumed_by_a_new_session", [False, True])
def test_a_handoff_ends_though_its_own_session_grows(repo, tmp_path, resumed_by_a_new_session):
    def ask(log):
        done = skillmend(
            "reflect", saved(log, tmp_path), "--model=handoff", "--json", cwd=repo.root
        )
        return done.json

    def corrected_at(start):
        log = ClaudeLog(str(repo.root), start=start).user("Ship it")
        log.skill("deploy", repo.root / "skills/deploy").say("Done.")
        return log.user(f"No, that is wrong. You forgot smoketests at {start:%H}.")

    log = corrected_at(datetime.now(UTC) - timedelta(hours=1))
    first = ask(log)
    if resumed_by_a_new_session:
        log = corrected_at(datetime.now(UTC))
        now = datetime.now(UTC).isoformat()
        log.records = [record | {"timestamp": now} for record in log.records]
        earlier, first = first, ask(log)
        assert first["questions"] != earlier["questions"] and not first["waiting"]
    log.clock = datetime.now(UTC)
    for _ in range(4):
        log.bash("skillmend reflect --model handoff --json", "Exit code 75", True).deny("ls")
    again = ask(log)
    assert again["questions"] == first["questions"] != []
    assert "since this handoff began" in str(again["waiting"])
    for each in again["questions"]:
        answer = World(TESTS).control(Path(each["question"]).read_text()) or {"troubles": []}
        Path(each["answer"]).write_text(json.dumps(answer))
    assert ask(log.deny("pwd"))["questions"] == []
    # The next night reads what had to wait.
    (later,) = ask(log)["questions"]
    assert "pwd" in Path(later["question"]).read_text()
