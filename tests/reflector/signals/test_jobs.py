import pytest

from reflector.signals.read import read_log, read_logs
from tests.support.logs import ClaudeLog

WRONG = "That is not what I asked for"
BROKEN = "The bar is still wrong: it jumps straight to the end."


@pytest.fixture
def owners(tmp_path):
    def read(log):
        return [s.use and s.use.name for s in read_log(log.write(tmp_path / "log")).signals]

    return read


def committed(log):
    return log.skill("commit").bash("git add -A && git commit -m bar", "1 file").say("Committed.")


def test_a_complaint_about_the_work_is_not_the_commit_skills(owners):
    log = committed(ClaudeLog().user("Add a bar").skill("feature").edit())
    log.user(BROKEN).edit().say("Changed.").user("That didn't fix it")
    assert owners(log) == ["feature", "feature"]
    assert owners(committed(ClaudeLog().user("Add a bar").edit()).user(BROKEN)) == [None]


def test_a_complaint_about_the_commit_is_the_commit_skills(owners):
    log = committed(ClaudeLog().user("Add a bar").skill("feature").edit())
    assert owners(log.user("No, the commit message is wrong")) == ["commit"]


def test_a_pull_request_ends_a_job_too(owners):
    log = ClaudeLog().user("Add a bar").edit().say("Done.").skill("ship", typed=True)
    log.bash("gh pr create --fill").edit().deny("make")
    assert owners(log) == [None]


def test_a_job_that_commits_its_own_work_answers_for_it(owners):
    log = ClaudeLog().user("Go").skill("feature").edit().bash("git commit -m x").say("Done.")
    assert owners(log.user(BROKEN)) == ["feature"]


@pytest.mark.parametrize("reply", ["All done.", "Two findings. Want me to fix them?"])
def test_a_new_request_ends_a_job_but_the_target_stays_a_candidate(tmp_path, reply):
    log = ClaudeLog().user("Go").skill("review").say(reply)
    log.user("Add a footer to the page").edit().say("Added.").user(WRONG)
    read = read_log(log.write(tmp_path / "log"))
    [signal] = read.signals
    assert (signal.use, [use.name for use in signal.loaded]) == (None, ["review"])
    assert read.turns[-1].id == signal.id


def test_a_conversation_goes_on_while_the_agent_asks(owners):
    log = ClaudeLog().user("Go").skill("brainstorm")
    for _ in range(15):
        log.say("Which store do you prefer?").user("The smaller one")
    assert owners(log.say("Here is the design.").user(WRONG)) == ["brainstorm"]


def test_a_built_in_command_neither_ends_nor_prolongs_a_job(owners):
    def copied():
        log = ClaudeLog().user("Go").skill("notes").say("Done.")
        return log.user("<command-name>/copy</command-name>")

    assert owners(copied().user(WRONG)) == ["notes"]
    assert owners(copied().user("Add a footer").say("Added.").user(WRONG)) == [None]


def test_a_helper_that_changes_no_files_is_over_at_the_next_edit(owners):
    log = ClaudeLog().user("Go").skill("feature").skill("session-id", text="Print the id.")
    assert owners(log.bash("id").edit().deny("make")) == ["feature"]


@pytest.mark.parametrize(
    ("text", "owner"),
    [
        ("The markdown skill says to use no heading, but that is wrong here.", None),
        ("lint-docs/SKILL.md is outdated.", None),
        ("The feature skill says to use no heading, but that is wrong here.", "feature"),
        ("The skill says to use no heading, but that is wrong here.", "feature"),
    ],
)
def test_blame_goes_to_the_skill_that_it_names(owners, text, owner):
    assert owners(ClaudeLog().user("Go").skill("feature").say(text)) == [owner]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Sorry, I was wrong, the version is 2.5, not 2.4.", 0),
        ("My mistake, I gave you the wrong tag. Use v2.3.1.", 0),
        ("OK, I just misunderstood", 0),
        ("i prefer 2", 0),
        ("limits are reset, continue", 0),
        ("Oops, I was looking at the wrong branch, it is not broken", 0),
        ("抱歉，我说错了，是 2.5", 0),
        ("I was wrong to trust that: you deleted the wrong file", 1),
        ("My bad on the tag, but the build still fails", 1),
    ],
)
def test_the_users_own_mistake_is_no_signal(owners, text, count):
    assert len(owners(ClaudeLog().user("Go").skill("notes").say("Done.").user(text))) == count


def test_a_denial_knows_whether_the_tools_were_still_granted(tmp_path):
    log = ClaudeLog().user("Go").skill("deploy").deny("make").say("Which region?")
    log.user("Paris").deny("make all").skill("deploy").deny("make clean")
    signals = read_log(log.write(tmp_path / "log")).signals
    assert [s.denial.grant_ended for s in signals] == [False, True, False]


def test_a_denial_that_nobody_was_asked_about_is_not_excused(owners):
    log = ClaudeLog().user("Go").skill("deploy").deny("make").say("Denied.").user("continue")
    assert owners(log) == ["deploy"]


@pytest.mark.parametrize(("kind", "owner"), [("auditor", "auditor"), ("Explore", "deploy")])
def test_a_subagents_trouble_is_its_definitions(tmp_path, kind, owner):
    parent = ClaudeLog().user("Go").skill("deploy")
    given, result = {"prompt": "Audit", "subagent_type": kind}, {"agentId": "a1"}
    parent.tool("Agent", given, "Done.", toolUseResult=result)
    child = ClaudeLog(session=parent.session, agent="a1").user("Audit")
    child.deny("make").bash("jq .", "bash: jq: command not found", error=True)
    log, _ = read_logs([child.write(tmp_path / "child"), parent.write(tmp_path / "parent")])
    assert [each.use.name for each in (*log.signals, *log.failures)] == [owner, owner]
    assert "deploy" in [use.name for use in log.signals[0].loaded]
