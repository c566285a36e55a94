import json

import pytest
import zstandard

from reflector.signals.read import read_log
from tests.support.logs import ClaudeLog, CodexLog, GeminiLog

WRONG = "That is not what I asked for"


def kinds(log):
    return [signal.kind for signal in log.signals]


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog, lambda: CodexLog(new=True), GeminiLog])
def test_every_client_tells_the_same_story(tmp_path, make):
    log = make().user("Ship it").skill("deploy", "/h/.agents/skills/deploy", "Step 1.")
    for _ in range(3):
        log.bash("make ship", "no rule", error=True)
    log.say("Shipped.").user(WRONG).deny("rm -r out").user("Look around").bash("ls").interrupt()
    read = read_log(log.write(tmp_path / "log"))
    (use,) = read.uses
    assert (use.name, use.folder, use.text) == ("deploy", "/h/.agents/skills/deploy", "Step 1.")
    assert kinds(read) == ["loop", "correction", "denial", "interrupt"]
    assert all(signal.use is use for signal in read.signals)
    assert (read.session, read.cwd, read.human_turns) == (log.session, log.cwd, 3)


def test_compressed_rollouts_are_read_even_when_cut(tmp_path):
    data = CodexLog().user("Go").say("Done.").user(WRONG).write(tmp_path / "a").read_bytes()
    (tmp_path / "b").write_bytes(zstandard.compress(data) + zstandard.compress(data)[:-9])
    assert kinds(read_log(tmp_path / "b")) == ["correction"]


@pytest.mark.parametrize("source", ["exec", {"subagent": {"other": "guardian"}}])
def test_machines_prompts_to_codex_are_not_the_users(tmp_path, source):
    log = CodexLog(source=source).user("Go").say("Done.").user(WRONG)
    assert read_log(log.write(tmp_path / "log")).human_turns == 0


@pytest.mark.parametrize(
    ("command", "skills"),
    [
        ("git status && cat ~/.codex/skills/a/SKILL.md .agents/skills/b/SKILL.md", ["a", "b"]),
        (r'Get-Content "C:\Users\Your Name\.codex\skills\a\SKILL.md"', ["a"]),
        ("git diff .agents/skills/a/SKILL.md", []),
        ("rg deploy .agents/skills/a/SKILL.md", []),
        ("cat > .agents/skills/a/SKILL.md", []),
        ("cat drafts/a/SKILL.md", []),
    ],
)
def test_codex_loads_a_skill_by_printing_it(tmp_path, command, skills):
    log = CodexLog().user("Go").bash(command).bash(command)
    assert [use.name for use in read_log(log.write(tmp_path / "log")).uses] == skills


def test_a_typed_codex_skill_is_one_use(tmp_path):
    log = CodexLog().user("$deploy").skill("deploy", text=WRONG, typed=True).skill("deploy")
    read = read_log(log.write(tmp_path / "log"))
    assert ([use.text for use in read.uses], read.signals) == ([WRONG], [])


def test_codex_hooks_and_subagents(tmp_path):
    log = CodexLog().user("Go").tool("spawn_agent", {"message": "Test it"}, '{"agent_id":"c1"}')
    log.tool("wait_agent", {}, json.dumps({"status": {"c1": {"errored": "out of tokens"}}}))
    for _ in range(3):
        log.inject('<hook_prompt hook_run_id="stop:1">Tests fail</hook_prompt>').say("Done.")
    assert kinds(read_log(log.write(tmp_path / "log"))) == ["subagent", "hook-loop"]


@pytest.mark.parametrize(
    ("said", "by"),
    [
        ("Tool execution denied by policy.", "rule"),
        ('Tool execution for "Shell" requires user confirmation, which is off.', "permission"),
        ("Tool execution blocked: not here", "hook"),
    ],
)
def test_who_refused_in_gemini(tmp_path, said, by):
    log = GeminiLog().user("Go").tool("run_shell_command", {"command": "make"}, said, "error")
    (signal,) = read_log(log.write(tmp_path / "log")).signals
    assert (signal.denial.by, signal.denial.command) == (by, "make")


def test_gemini_replaces_and_rewinds(tmp_path):
    log = GeminiLog().user("Go").say("Done.").user(WRONG)
    log.raw(log.records[-1]).user("You missed the null case")
    log.raw({"$rewindTo": log.records[-1]["id"]})
    log.raw({"$set": {"messages": [r | {"id": f"new{r['id']}"} for r in log.records[1:5]]}})
    assert [signal.line for signal in read_log(log.write(tmp_path / "log")).signals] == [5]


def test_geminis_compression_loses_nothing_and_adds_nothing(tmp_path):
    log = GeminiLog().user("Go").say("Done.").user(WRONG)
    summary = {"id": "s", "type": "user", "content": f"So: <state_snapshot>{WRONG}"}
    read = read_log(log.raw({"$set": {"messages": [summary]}}).write(tmp_path / "log"))
    assert (read.human_turns, [signal.line for signal in read.signals]) == (2, [5])


@pytest.mark.parametrize("indent", [None, 2])
def test_geminis_old_single_object(tmp_path, indent):
    head, *messages = GeminiLog().user("Go").say("Done.").user(WRONG).records
    text = json.dumps(head | {"messages": messages}, indent=indent)
    (tmp_path / "log").write_text(text)
    (signal,) = read_log(tmp_path / "log").signals
    assert messages[-1]["id"] in text.splitlines()[signal.line - 1]
