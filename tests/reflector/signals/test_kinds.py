import pytest

from reflector.signals.read import read_log
from tests.support.logs import REFUSED, ClaudeLog

WRONG = "That is not what I asked for"
TASK = "Find every caller of the billing client and list them."


@pytest.fixture
def log():
    return ClaudeLog().user("Ship it").skill("deploy").say("Starting.")


@pytest.fixture
def found(log, tmp_path):
    def signals():
        read = read_log(log.write(tmp_path / "log"))
        return [(signal.kind, signal.use and signal.use.name) for signal in read.signals]

    return signals


@pytest.mark.parametrize("text", ["You missed the null case", WRONG, "틀렸어", "違う", "不对"])
def test_corrections(log, found, text):
    log.user(text)
    assert found() == [("correction", "deploy")]


@pytest.mark.parametrize(
    "text", ["No problem, go ahead", "no rush", "Stop the dev server", "add an undo button"]
)
def test_not_corrections(log, found, text):
    log.user(text)
    assert found() == []


def test_the_later_skill_is_blamed_unless_another_is_named(log, found):
    log.skill("notify").say("Sent.").user(WRONG).say("Ok.")
    log.user("You missed a step of the deploy skill")
    assert found() == [("correction", "notify"), ("correction", "deploy")]


def test_a_skill_ends_when_the_user_moves_on(log, found):
    for task in ("Add a footer", "Write the changelog", "Explain the cache", "List the routes"):
        log.user(task).say("Done.")
    log.user(WRONG).say("Again.", attributionSkill="deploy").user("You missed the null case")
    log.user("<command-name>/clear</command-name>").user("Hi").deny("ls")
    assert found() == [("correction", None), ("correction", "deploy"), ("denial", None)]


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("Use pnpm, not npm.", "Please use pnpm instead of npm"),
        ("Add a footer. Always run the linter first.", "Always run the linter first!"),
        ("Sort the table rows by due date", "Sort the table rows by due date"),
        ("コミットする前に必ずテストを実行して", "コミットする前に必ずテストを実行して"),
    ],
)
def test_repetition(log, found, first, again):
    log.user(first).edit().say("Done.").user(again)
    assert found()[-1][0] == "repetition"


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("commit and push these changes now", "commit and push these changes now"),
        ("Add unit tests for parser.py", "Add unit tests for lexer.py"),
        ("Write the intro. Keep it short.", "Now write a section on pricing tiers. Keep it short."),
    ],
)
def test_not_repetition(log, found, first, again):
    log.user(first).say("Done.").user(again)
    assert found() == []


def test_an_edited_prompt_is_no_trouble(log, found):
    log.user("Sort the table rows by due date").interrupt().user("Sort the table rows by due date")
    assert found() == []


def test_a_long_loop_is_one_signal(log, found):
    for second in range(7):
        log.bash("pytest", f"1 failed in 0.{second}s", error=True).bash("git status | head")
    assert found() == [("loop", "deploy")]


def test_variations_that_meet_the_same_error_are_a_loop(log, found):
    for flag in ("", "--force", "--verbose", "--no-audit"):
        log.bash(f"npm install {flag}", "npm error EACCES: permission denied", error=True)
    assert found() == [("loop", "deploy")]


def test_the_same_idle_call_is_a_loop_but_waiting_is_not(log, found):
    for _ in range(6):
        log.bash("sleep 30; gh run view", "pending")
    assert found() == []
    for _ in range(6):
        log.tool("Read", {"file_path": "a.py"}, "text")
    assert found() == [("loop", "deploy")]


def test_editing_and_rerunning_is_progress(log, found):
    for _ in range(5):
        log.bash("pytest", "1 failed", error=True).edit()
    for _ in range(5):
        log.bash("pytest", "1 failed", error=True).bash("sed -i s/a/b/ app.py")
    for _ in range(5):
        log.bash("ls", "<tool_use_error>Sibling tool call errored</tool_use_error>", error=True)
    assert found() == []


@pytest.mark.parametrize(
    "text",
    [
        "The skill says to run `make ship`, but that target does not exist.",
        "Root cause: the deploy skill's instructions are ambiguous about the region.",
        "I pushed to the wrong branch because the skill told me to.",
        "SKILL.md doesn't mention monorepos.",
        "スキルの記述が間違っています。",
    ],
)
def test_blame_by_the_agent_or_a_review(log, found, text):
    log.say(text).say(text).user("Review it").spawn(TASK, f"Findings:\n{text}")
    assert found() == [("blame", "deploy")] * 2


def test_following_a_skill_is_no_blame(log, found):
    log.say("The skill says to run the tests first, so I will. The build is wrong.")
    assert found() == []


def test_one_refusal_is_one_signal(log, found):
    log.deny("rm -r out", "user")
    assert found() == [("denial", "deploy")]


def test_taking_a_plan_to_a_new_session_is_no_trouble(log, found):
    log.tool("ExitPlanMode", {}, REFUSED, error=True).interrupt(" for tool use")
    assert found() == []


@pytest.mark.parametrize(("then", "count"), [("Look in lib/", 1), ("sorry, continue", 0)])
def test_an_interrupt_counts_unless_the_user_had_their_own_reason(log, found, then, count):
    log.bash("ls").interrupt().user(then)
    assert found().count(("interrupt", "deploy")) == count


@pytest.mark.parametrize(("blocks", "count"), [(1, 0), (3, 1), (24, 1)])
def test_hook_loop(log, found, blocks, count):
    for _ in range(blocks):
        log.stop_hook("[check.sh]: tests fail").say("Done.")
    assert found() == [("hook-loop", "deploy")] * count


def test_a_failed_subagent_and_its_retry_are_one_signal(log, found):
    log.spawn(TASK, "Out of context", error=True).spawn(TASK, agent="b2")
    assert found() == [("subagent", "deploy")]


def test_a_subagent_sent_again(log, found):
    log.spawn(f"{TASK} See a.py").spawn(f"{TASK} See b.py")
    assert found() == []
    log.spawn(f"{TASK} See b.py")
    assert found() == [("subagent", "deploy")]


def test_a_background_failure_goes_to_the_skill_that_sent_it(log, found):
    for agent in ("a1", "a2"):
        launched = {"status": "async_launched", "agentId": agent}
        log.tool("Agent", {"prompt": TASK}, "Launched", toolUseResult=launched)
    log.skill("notify")
    for task, summary in (("a1", "Agent failed"), ("b7", "Background command failed")):
        log.user(
            f"<task-notification><task-id>{task}</task-id><status>failed</status>"
            f"<summary>{summary}</summary></task-notification>"
        )
    assert found() == [("subagent", "deploy")]


@pytest.mark.parametrize(
    ("reason", "count"),
    [
        ("one sec, I'll paste the log", 0),
        ("on second thought, let's ship tomorrow", 0),
        ("すみません、続けてください", 0),
        ("稍等，我先看一下", 0),
        ("미안, 계속해 줘", 0),
        ("すみません、そのファイルは違います", 1),
        ("hang on a sec, that is the wrong branch", 1),
        ("use pnpm", 1),
    ],
)
def test_a_refusal_counts_unless_the_user_had_their_own_reason(log, found, reason, count):
    log.deny("make", "user", reason).say("Ok.").deny("make all", "user").user(reason)
    assert found().count(("denial", "deploy")) == 2 * count


@pytest.mark.parametrize(("then", "count"), [("Look at it now", 0), (WRONG, 1)])
def test_ending_a_wait_is_no_trouble(log, found, then, count):
    log.deny("sleep 300", "user").user(then)
    assert found().count(("denial", "deploy")) == count


def test_starting_a_command_afresh_is_no_trouble(log, found):
    log.skill("notify", typed=True).bash("ls").interrupt()
    log.skill("notify", typed=True, arguments="everyone")
    assert found() == []


@pytest.mark.parametrize(
    "text",
    [
        "I followed the skill's step 3, which is wrong for monorepos.",
        "That happened because SKILL.md says to force-push.",
        "The skill's instructions conflict with each other here.",
        "スキルには make ship と書かれていますが、そのターゲットは存在しません。",
        "スキルの手順が古く、失敗しました。",
        "SKILL.mdにはモノレポの記載がありません。",
        "스킬에는 make ship을 쓰라고 되어 있지만 그런 타깃은 없습니다.",
        "스킬의 설명이 잘못되어 있습니다.",
        "技能里写的是 make ship，但这个目标不存在。",
        "SKILL.md 里没有说明这种情况。",
        "技能的步驟有誤。",
    ],
)
def test_other_wordings_of_blame(log, found, text):
    log.say(text)
    assert found() == [("blame", "deploy")]


@pytest.mark.parametrize(
    "text",
    [
        "スキルを実行したところ、設定ファイルのパスが間違っていました。",
        "스킬을 실행했는데 사용자 입력이 잘못되어 있었습니다.",
        "按照技能的步骤检查，发现配置有误。",
        "The skill says to run the tests, but they are not needed for docs.",
        "I am running the tests because the skill says to.",
    ],
)
def test_a_fault_near_the_word_skill_is_no_blame(log, found, text):
    log.say(text)
    assert found() == []
