from copy import deepcopy

import pytest

from reflector.signals import read
from reflector.signals.read import read_log, read_logs
from tests.support.logs import HOME, ClaudeLog, CodexLog, GeminiLog

WRONG = "That is not what I asked for"


def ids(log):
    return [item.id for item in [*log.uses, *log.signals, *log.turns]]


def stuck(log):
    for _ in range(3):
        log.bash("make", "no rule", error=True)
    return log


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog, GeminiLog])
def test_a_fork_or_a_grown_log_adds_only_what_is_new(tmp_path, make):
    log = make().user("Go").skill("deploy").say("Done.").user(WRONG).bash("ls").interrupt()
    old = log.write(tmp_path / "old")
    new = log.user("Look around").deny("rm x").write(tmp_path / "new")
    assert set(ids(read_log(old))) < set(ids(read_log(new)))
    first, second = read_logs([old, new])
    assert [signal.kind for signal in first.signals] == ["correction", "interrupt"]
    assert ([signal.kind for signal in second.signals], second.uses) == (["denial"], [])


def test_a_codex_fork_replays_with_new_times(tmp_path):
    parent, fork = CodexLog().user("Go").skill("deploy").say("Done.").user(WRONG), CodexLog()
    fork.records += [record | {"timestamp": "2026-06-01T00:00:00Z"} for record in parent.records]
    assert ids(read_log(fork.write(tmp_path / "b"))) == ids(read_log(parent.write(tmp_path / "a")))


def test_the_same_words_in_two_sessions_are_two_signals(tmp_path):
    paths = [ClaudeLog().user("Go").say("Done.").user(WRONG).write(tmp_path / n) for n in "ab"]
    assert [len(log.signals) for log in read_logs(paths)] == [1, 1]


def test_a_subagents_file_goes_to_the_skill_that_sent_it(tmp_path):
    parent = ClaudeLog().user("Go").skill("deploy").spawn("Build it", agent="a1")
    parent.skill("notify").spawn("Tell them", agent="a2")
    child = stuck(ClaudeLog(session=parent.session, agent="a1").user(WRONG)).interrupt()
    logs = read_logs([child.write(tmp_path / "child"), parent.write(tmp_path / "parent")])
    assert [(s.kind, s.use.name) for s in logs[0].signals] == [("subagent", "deploy")]


def test_a_codex_subagent_is_placed_by_its_time(tmp_path):
    parent = CodexLog().user("Go").skill("deploy").tool("spawn_agent", {}, "{}")
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.session}}}
    child = stuck(CodexLog(source=source, start=parent.clock))
    logs = read_logs([child.write(tmp_path / "child"), parent.write(tmp_path / "parent")])
    assert [(s.kind, s.use.name) for s in logs[0].signals] == [("subagent", "deploy")]


def test_inline_subagents_are_told_apart(tmp_path):
    log = ClaudeLog().user("Go").skill("deploy")
    sides = [stuck(ClaudeLog().user("Task")), ClaudeLog().user("Task").edit().edit().edit()]
    for pair in zip(*(side.records for side in sides), strict=True):
        log.records += [deepcopy(record) | {"isSidechain": True} for record in pair]
    signals = read_log(log.write(tmp_path / "log")).signals
    assert [(s.kind, s.use.name) for s in signals] == [("subagent", "deploy")]


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog, GeminiLog])
def test_the_bots_own_calls_yield_nothing(tmp_path, make):
    log = make("/tmp/skillmend-ask-x1").user("Go").skill("deploy").say("Done.").user(WRONG)
    own = read_log(log.write(tmp_path / "log"))
    assert own.own
    assert ids(own) == []


def test_every_turn_during_a_use_is_kept_with_its_context(tmp_path):
    log = ClaudeLog().user("Before").skill("deploy").say("Staging is live.").user("And Paris?")
    read = read_log(log.say("Done.").user(WRONG).write(tmp_path / "log"))
    assert [turn.line for turn in read.turns] == [6, 8]
    assert read.turns[0].excerpt.endswith("Agent: Staging is live.\nUser: And Paris?")
    assert read.turns[1].id == read.signals[0].id


def test_the_names_that_a_log_reveals(tmp_path):
    remote = "https://bot:" + "hunter" * 3 + "@git.acme.example/billing/ledger.git"
    log = CodexLog(f"{HOME}/src/orchard", branch="fix/zephyr", remote=remote)
    log.user("kim@anvil:~$ make").bash("git push", "To github.com:quartz/mill.git")
    assert read_log(log.write(tmp_path / "log")).names == {
        *("dana", "orchard", "fix/zephyr", "git.acme.example", "billing", "ledger"),
        *("kim", "anvil", "quartz", "mill"),
    }


def test_many_processes_read_as_one_does(tmp_path, monkeypatch):
    paths = [stuck(ClaudeLog().user("Go").skill("a")).write(tmp_path / name) for name in "abc"]
    paths.append(tmp_path / "gone")
    alone, steps = read_logs(paths), []
    monkeypatch.setattr(read, "_PARALLEL_BYTES", 0)
    assert read_logs(paths, lambda *step: steps.append(step)) == alone
    assert steps == [(done, 4) for done in range(5)]
    assert "could not be read" in alone[-1].warning


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog, GeminiLog])
def test_a_remote_that_git_prints_is_a_revealed_name(tmp_path, make):
    log = make().user("Ship it").bash("git push", "To example.com:payments/ledger.git")
    assert {"payments", "ledger"} <= read_log(log.write(tmp_path / "log")).names


def test_a_branch_is_revealed_without_its_prefix_too(tmp_path):
    log = ClaudeLog(branch="feat/narwhal-billing").user("Ship it")
    assert "narwhal-billing" in read_log(log.write(tmp_path / "log")).names
