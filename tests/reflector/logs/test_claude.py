import pytest

from reflector.logs.events import Typed
from reflector.logs.formats import open_log
from reflector.signals.read import read_log
from tests.support.logs import REFUSED, ClaudeLog

WRONG = "That is the wrong answer, revert it."


def typed(path):
    return [(e.line, e.text) for e in open_log(path).events if isinstance(e, Typed)]


def queue(log, operation, content=None):
    record = {"type": "queue-operation", "operation": operation, "timestamp": log.tick()}
    return log.raw(record | {"content": content})


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (WRONG, {"isMeta": True}),
        (WRONG, {"isSidechain": True}),
        (WRONG, {"isCompactSummary": True}),
        (WRONG, {"origin": {"kind": "task-notification"}}),
        (WRONG, {"promptSource": "system"}),
        (f"This session is being continued from a previous one. {WRONG}", {}),
        (f"<local-command-stdout>{WRONG}</local-command-stdout>", {}),
        (f"<bash-stdout>{WRONG}</bash-stdout>", {}),
        (f'<teammate-message teammate_id="a">{WRONG}</teammate-message>', {}),
        (f"<task-notification>{WRONG}</task-notification>", {}),
        (f"<ci-monitor-event>{WRONG}</ci-monitor-event>", {}),
        (f"<some-future-tag>{WRONG}</some-future-tag>", {}),
        (f"<system-reminder>{WRONG}</system-reminder>", {}),
        (f"Implement the following plan:\n{WRONG}", {}),
        ("Tool loaded.", {}),
        ([{"type": "tool_result", "tool_use_id": "x", "content": WRONG}], {}),
    ],
)
def test_machine_text_is_not_the_users(tmp_path, text, fields):
    path = ClaudeLog().user("Hello").say("Hi.").user(text, **fields).write(tmp_path / "log")
    assert typed(path) == [(1, "Hello")]


def test_wrappers_are_stripped_and_html_is_kept(tmp_path):
    log = ClaudeLog().user("<ide_selection>a\nb</ide_selection>Why?").user("<div> is empty")
    assert typed(log.write(tmp_path / "log")) == [(1, "Why?"), (2, "<div> is empty")]


def test_a_skills_own_text_is_no_correction(tmp_path):
    log = ClaudeLog().user("Go").say("Yes.").skill("deploy", text=WRONG).say("Done.")
    assert read_log(log.write(tmp_path / "log")).signals == []


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_use_has_its_folder_and_text(tmp_path, by_hand):
    log = ClaudeLog().user("Go").skill("ops:deploy", "/my skills/deploy", "Step 1.", by_hand)
    (use,) = read_log(log.write(tmp_path / "log")).uses
    assert (use.plugin, use.name, use.line) == ("ops", "deploy", 2)
    assert (use.folder, use.text) == ("/my skills/deploy", "Step 1.")


def test_parallel_loads_get_their_own_bodies(tmp_path):
    log = ClaudeLog().tool("Skill", {"skill": "a"}).tool("Skill", {"name": "b"})
    for name in "ba":
        log.user(f"Base directory for this skill: /s/{name}\n\nOf {name}", isMeta=True)
    uses = read_log(log.write(tmp_path / "log")).uses
    assert [(use.name, use.text) for use in uses] == [("a", "Of a"), ("b", "Of b")]


def test_built_ins_failed_loads_and_reads_are_no_uses(tmp_path):
    log = ClaudeLog().user("<command-name>/model</command-name>")
    log.user("<local-command-stdout>Set</local-command-stdout>").user("Hook says hi", isMeta=True)
    log.tool("Skill", {"skill": "nope"}, "Unknown skill: nope", error=True)
    log.tool("Read", {"file_path": "/x/.claude/skills/deploy/SKILL.md"}, "text")
    assert read_log(log.write(tmp_path / "log")).uses == []


def test_text_typed_while_the_agent_works_counts_once(tmp_path):
    log = ClaudeLog().user("Go")
    queue(queue(log, "enqueue", "Only in the queue"), "remove").say("Working.")
    queue(queue(log, "enqueue", "Also attached"), "remove")
    log.record("attachment", attachment={"type": "queued_command", "prompt": "Also attached"})
    queue(queue(log, "enqueue", "Next prompt"), "dequeue").user("Next prompt")
    queue(queue(log, "enqueue", "Taken back"), "popAll")
    queue(queue(log, "enqueue", '{"task_id":"b1"}'), "remove").say("Done.")
    expected = [(1, "Go"), (2, "Only in the queue"), (7, "Also attached"), (10, "Next prompt")]
    assert typed(log.write(tmp_path / "log")) == expected


def test_only_free_text_answers_are_the_users(tmp_path):
    questions = [{"options": [{"label": "Redo it, it is wrong"}]}]
    result = {"questions": questions, "answers": {"a": "Redo it, it is wrong", "b": "Use blue"}}
    log = ClaudeLog().tool("AskUserQuestion", {}, "User has answered", toolUseResult=result)
    assert typed(log.write(tmp_path / "log")) == [(2, "Use blue")]


@pytest.mark.parametrize("by", ["user", "rule", "permission", "hook"])
def test_a_denial_says_who_refused_what(tmp_path, by):
    log = ClaudeLog().user("Go").deny("make ship", by)
    (signal,) = read_log(log.write(tmp_path / "log")).signals
    denial = signal.denial
    assert (signal.line, denial.by, denial.tool, denial.command) == (3, by, "Bash", "make ship")


def test_output_that_quotes_a_refusal_is_no_denial(tmp_path):
    log = ClaudeLog().user("Go").bash("cat a", REFUSED).bash("x", f"Exit code 1\n{REFUSED}", True)
    assert read_log(log.write(tmp_path / "log")).signals == []


def test_repeated_records_count_once(tmp_path):
    log = ClaudeLog().user("Hello").say("Hi.")
    log.records *= 2
    assert typed(log.write(tmp_path / "log")) == [(1, "Hello")]
