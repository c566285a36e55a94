"""What holds for every client. The logs in `recorded/` are the real clients' own, shortened."""

import json
import random
from pathlib import Path

import pytest

from reflector.logs.events import Called, Denied, Interrupted, Loaded, Returned, Typed
from reflector.logs.formats import open_log
from reflector.logs.injected_text import human_words
from reflector.logs.lines import BOM
from reflector.signals.read import read_log, read_logs
from tests.support.logs import (
    ClaudeLog,
    CodexLog,
    CopilotLog,
    CursorLog,
    GeminiLog,
    OpenCodeLog,
    PiLog,
)

WRONG = "No, that's wrong. You dropped the security section, put it back."
LONG = "I grouped the merged pull requests by area, and wrote one line for each of them. " * 5
ALL = [ClaudeLog, CodexLog, GeminiLog, CursorLog, CopilotLog, OpenCodeLog, PiLog]
RECORDED = sorted(Path(__file__).with_name("recorded").iterdir())


def events(path, *kinds):
    return [event for event in open_log(path).events if isinstance(event, kinds)]


def typed(path):
    return [event.text for event in events(path, Typed)]


def failures(path):
    found = events(path, Called, Returned)
    calls = {event.call: event.subject for event in found if isinstance(event, Called)}
    return [(calls[one.call], one.exit_code) for one in found if getattr(one, "failed", False)]


def corrections(*paths):
    return [sum(one.kind == "correction" for one in log.signals) for log in read_logs(paths)]


@pytest.mark.parametrize("make", ALL)
def test_a_load_a_correction_and_an_interrupt(tmp_path, make):
    built = make().user("Write the notes").skill("notes").say("Done.").user(WRONG).say("On it.")
    path = built.interrupt().write(tmp_path / "log")
    log = read_log(path)
    assert [(use.name, use.kind, use.turn) for use in log.uses] == [("notes", "skill", 1)]
    assert typed(path) == ["Write the notes", WRONG]
    assert corrections(path) == [1]
    assert len(events(path, Interrupted)) == 1


@pytest.mark.parametrize("make", [one for one in ALL if one is not GeminiLog])
def test_the_text_of_a_skill_that_the_user_loads_is_not_the_users(tmp_path, make):
    built = make().user("Go").say("Done.").skill("notes", "/srv/skills/notes", WRONG, typed=True)
    path = built.say("Done.").write(tmp_path / "log")
    [use] = read_log(path).uses
    assert (use.text, use.file, use.by_user) == (WRONG, "/srv/skills/notes/SKILL.md", True)
    assert typed(path) == ["Go"]


@pytest.mark.parametrize("make", [CodexLog, GeminiLog, CopilotLog, OpenCodeLog, PiLog])
def test_a_failed_command_has_its_exit_code(tmp_path, make):
    built = make().user("Go").bash("ls", "a").bash("go test", "go: not found", error=True)
    assert failures(built.write(tmp_path / "log")) == [("go test", 1)]


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog, GeminiLog, CopilotLog, OpenCodeLog])
def test_a_denial_knows_its_turn(tmp_path, make):
    built = make().user("Go").skill("notes").deny("ls").say("Done.").user("Again").deny("ls")
    load, *denials = events(built.write(tmp_path / "log"), Loaded, Denied)
    assert [load.use.turn, *(denial.turn for denial in denials)] == [1, 1, 2]


@pytest.mark.parametrize(
    ("client", "failed", "refusers"),
    [
        ("codex", [("ls nope", 2), ("ls gone", 2)], []),
        ("copilot", [("ls nope", 2)], ["rule", "permission"]),
        ("opencode", [("ls nope; exit 3", 3)], ["rule", "permission"]),
        ("pi", [("ls nope; exit 3", 3)], []),
    ],
)
def test_the_real_clients_logs(client, failed, refusers):
    [path] = [one for one in RECORDED if one.name.startswith(client)]
    uses = [load.use for load in events(path, Loaded)]
    assert {(use.name, use.folder) for use in uses} == {
        ("release-notes", "/srv/app/.agents/skills/release-notes")
    }
    assert all(use.model and "Collect the merged" in use.text for use in uses)
    assert failures(path) == failed
    assert [denial.by for denial in events(path, Denied)] == refusers
    words = ["Write the notes", "No, that's wrong. You dropped the security section."]
    assert typed(path) == ([] if client == "codex" else words)


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.stem)
def test_logs_as_people_save_them(tmp_path, path):
    (tmp_path / "log").write_bytes(BOM + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    saved, clean = read_log(tmp_path / "log"), read_log(path)
    assert (saved.uses, saved.signals, saved.skipped_lines) == (clean.uses, clean.signals, 0)


def damaged(value, dice):
    if dice.random() < 0.03:
        return dice.choice([None, True, -1, 1e300, "", "<", [], [1], {}, {"a": None}])
    if isinstance(value, dict):
        return {name: damaged(inner, dice) for name, inner in value.items()}
    return [damaged(inner, dice) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(5))
def test_a_field_of_any_type_is_read_or_warned_of(tmp_path, seed):
    dice = random.Random(seed)
    story = CursorLog().skill("a", typed=True).skill("b").user(WRONG).say("Done.").interrupt()
    for path in [*RECORDED, story.write(tmp_path / "cursor")] * 10:
        records = map(json.loads, path.read_text().splitlines())
        (tmp_path / "log").write_text("\n".join(json.dumps(damaged(r, dice)) for r in records))
        [log] = read_logs([tmp_path / "log"])
        assert log.client or log.warning


@pytest.mark.parametrize(
    "message",
    [
        '<pasted_content id="a">\nUndo it.\n</pasted_content id="a">\nWORDS',
        'WORDS\n<pasted_content id="a">\nUndo it.\n</pasted_content>',
        '<in-app-browser-context a="x">\nurl\n</in-app-browser-context>\n## My request:\nWORDS',
        "# Files mentioned by the user:\n\n## a.png: /srv/a.png\n\n## My request:\nWORDS",
        "<some_new_tag>a</some_new_tag>\n<other-tag/>WORDS\n\n<last_tag>\nb\n</last_tag>",
        '<file name="/srv/a.md">\nUndo it.\n</file>\nWORDS',
    ],
)
def test_context_is_cut_off_and_the_words_are_kept(message):
    assert human_words(message) == "WORDS"


def test_tags_that_a_person_typed_stay_and_a_notice_is_not_typed():
    assert human_words("Wrap it in <my-card>x</my-card>") == "Wrap it in <my-card>x</my-card>"
    assert human_words("<task-notification>x</task-notification>\nRead the output file") == ""


def test_messages_that_the_client_sends_itself_are_not_typed(tmp_path):
    summary = {"type": "text", "text": WRONG}
    logs = [
        CursorLog().user("Go").user("Briefly inform the user about the task result."),
        CursorLog()
        .user("Go")
        .user("Title\n\nImplement the plan as specified, it is attached for your reference."),
        CopilotLog()
        .user("Go")
        .user(WRONG, source="system")
        .user(WRONG, isAutopilotContinuation=True),
        OpenCodeLog()
        .user("Go")
        .user(WRONG, synthetic=True)
        .record("assistant", summary, summary=True),
        PiLog().user("Go").record("custom", summary).record("bashExecution", summary),
    ]
    assert [typed(log.write(tmp_path / "log")) for log in logs] == [["Go"]] * len(logs)


def test_a_cursor_command_is_a_use_and_its_time_has_a_zone(tmp_path):
    body = f"--- Cursor Command: commit ---\n{WRONG}\n--- End Command ---"
    built = CursorLog().user("/commit", f"<cursor_commands>\n{body}\n</cursor_commands>\n")
    [use] = read_log(built.write(tmp_path / "log")).uses
    assert (use.name, use.kind, use.text) == ("commit", "command", WRONG)
    assert use.time == built.clock


def test_cursor_logs_of_one_name_are_different_sessions(tmp_path):
    built = CursorLog().user("Go").say("Done.").user(WRONG)
    assert corrections(*(built.write(tmp_path / name / "chat.jsonl") for name in "ab")) == [1, 1]


def test_a_fork_keeps_the_key_of_a_turn_that_was_queued(tmp_path):
    built = ClaudeLog().user("Go").say("Done.").user(WRONG)
    fork = built.write(tmp_path / "fork")
    queued = {"type": "queue-operation", "timestamp": built.tick(), "sessionId": built.session}
    built.records[2:2] = [
        queued | {"operation": "enqueue", "content": WRONG},
        queued | {"operation": "dequeue"},
    ]
    assert corrections(built.write(tmp_path / "original"), fork) == [1, 0]


def test_an_import_counts_once_and_what_follows_it_counts(tmp_path):
    original = ClaudeLog().user("Go").say("Done.").user(WRONG).write(tmp_path / "original")
    built = CodexLog().user("Go").say("Done.").user(WRONG).say("<EXTERNAL SESSION IMPORTED>")
    built.records[1]["payload"]["turn_id"] = "external-import-turn-1"
    built.user("Now tag it").say("Tagged.").user("That is not what I asked for")
    imported = built.write(tmp_path / "imported")
    assert corrections(imported, original) == [1, 1]
    assert corrections(imported) == [2]


@pytest.mark.parametrize(("reply", "counts"), [(LONG, [1, 0]), ("Done.", [1, 1])])
@pytest.mark.parametrize("make", [ClaudeLog, CursorLog])
def test_only_a_long_reply_shows_an_unmarked_copy(tmp_path, make, reply, counts):
    logs = [one().user("Go").say(reply).user(WRONG) for one in (make, CursorLog)]
    assert corrections(*(log.write(tmp_path / log.session) for log in logs)) == counts


@pytest.mark.parametrize(
    "refusal",
    [
        "mkdir in '/srv/app/d' needs approval. The path is inside the working directories",
        "Output redirection to '/srv/app/g' needs approval.",
        "A nested command in this command can't be checked before it runs",
        "Execute skill: notes. The user can add the allow rule Skill(notes)",
        "Permission for this tool use was denied. It requires approval, and this session has no "
        "approval surface",
        "Words that a later version may choose",
    ],
)
def test_an_automatic_denial_is_not_the_users(tmp_path, refusal):
    built = ClaudeLog().user("Go").bash("mkdir d", refusal, error=True)
    built.records[-1]["toolDenialKind"] = "user-rejected"
    assert [one.by for one in events(built.write(tmp_path / "log"), Denied)] == ["permission"]


@pytest.mark.parametrize("form", ["tool", "user", "system"])
def test_a_skill_that_aborts_as_it_loads_has_a_denial(tmp_path, form):
    why = 'Shell command permission check failed for pattern "!`gh pr list`": It needs approval'
    error, built = f"<local-command-stderr>{why}</local-command-stderr>", ClaudeLog()
    if form == "tool":
        built.user("Go").tool("Skill", {"skill": "notes"}, why, error=True)
    elif form == "user":
        built.user("<command-message>a</command-message><command-name>/notes</command-name>")
        built.user(error)
    else:
        built.user("<command-name>/notes</command-name>").raw({"type": "system", "content": error})
    [signal] = read_log(built.write(tmp_path / "log")).signals
    assert (signal.use.name, signal.denial.by) == ("notes", "permission")
    assert signal.denial.command == "gh pr list"


def test_a_claude_command_its_exit_codes_and_its_subagents(tmp_path):
    built = ClaudeLog().user(
        "<command-message>a</command-message><command-name>/ship</command-name>"
    )
    built.user("Push it.", isMeta=True).bash("go", "Exit code 127\ngo: not found", error=True)
    path = built.tool("Agent", {"subagent_type": "tester", "prompt": "x"}).write(tmp_path / "log")
    [load] = events(path, Loaded)
    assert (load.use.kind, load.use.text) == ("command", "Push it.")
    assert failures(path) == [("go", 127)]
    assert [call.agent_type for call in events(path, Called)] == ["", "tester"]


@pytest.mark.parametrize(
    "argument",
    [
        "{cmd: 'cat /srv/jobs/7/home/skills/notes/SKILL.md'}",
        '{cmd: `sed -n 1,9p "$CODEX_HOME/skills/notes/SKILL.md"`}',
        r'{command: "Get-Content -Raw D:\\agent\\skills\\notes\\SKILL.md"}',
    ],
)
def test_codex_finds_a_use_however_it_is_quoted_and_wherever_its_home_is(tmp_path, argument):
    built = CodexLog().user("Go").script(f"await tools.exec_command({argument})", printed="Steps")
    [use] = read_log(built.write(tmp_path / "log")).uses
    assert (use.name, use.text) == ("notes", "Steps")


def test_a_codex_command_fails_once_however_its_end_is_logged(tmp_path):
    source = "text(await tools.exec_command({cmd: 'make'}))"
    failed, running = '{"exit_code":2,"output":"no"}', '{"session_id":7,"output":""}'
    poll = "text(await tools.write_stdin({session_id: 7}))"
    logs = [
        CodexLog().script(source, ("make", "no", 2), printed=failed),
        CodexLog().script(source, printed=failed),
        CodexLog().script(source, printed=running).script(poll, printed=failed),
        CodexLog().script(source, printed=running).script(poll, ("make", "no", 2), printed=failed),
    ]
    assert [failures(log.write(tmp_path / "log")) for log in logs] == [[("make", 2)]] * len(logs)
