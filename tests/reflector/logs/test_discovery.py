import os
from datetime import UTC, datetime, timedelta

import pytest

from reflector.logs.discovery import all_logs, named_logs, newest_logs, parse_since
from reflector.signals.read import read_logs
from skillmend_core.errors import UsageError
from tests.support.logs import (
    ClaudeLog,
    CodexLog,
    CopilotLog,
    CursorLog,
    GeminiLog,
    OpenCodeLog,
    PiLog,
)


def files(logs):
    return [log.path for log in logs]


def aged(path, days):
    time = (datetime.now(UTC) - timedelta(days=days)).timestamp()
    os.utime(path, (time, time))
    return path


def test_each_clients_logs_are_found_oldest_first(home):
    makers = {9: GeminiLog, 5: ClaudeLog, 4: CursorLog, 3: CopilotLog, 2: PiLog, 1: CodexLog}
    paths = [aged(make().user("Go").install(home), days) for days, make in makers.items()]
    assert files(all_logs()) == paths
    assert files(all_logs(parse_since("1w"))) == paths[1:]


@pytest.mark.parametrize(
    ("make", "variable", "place"),
    [
        (CodexLog, "CODEX_HOME", ".codex"),
        (CursorLog, "CURSOR_CONFIG_DIR", ".cursor"),
        (CopilotLog, "COPILOT_HOME", ".copilot"),
        (PiLog, "PI_CODING_AGENT_DIR", ".pi/agent"),
        (OpenCodeLog, "XDG_DATA_HOME", ".local/share"),
        (OpenCodeLog, "OPENCODE_DB", ".local/share/opencode/opencode.db"),
    ],
)
def test_a_client_may_be_kept_elsewhere(tmp_path, monkeypatch, make, variable, place):
    path = make().user("Go").install(tmp_path / "moved")
    monkeypatch.setenv(variable, str(tmp_path / "moved" / place))
    assert files(all_logs()) == [path]


def test_a_cursor_session_is_known_by_the_name_of_its_folder(home, tmp_path):
    path = CursorLog(tmp_path).user("Go").skill("notes").install(home)
    sent = CursorLog().user("Task").write(path.parent / "subagents/child.jsonl")
    CursorLog(tmp_path / "other").user("Go").install(home)
    assert files(newest_logs(tmp_path)) == [path, sent]
    main, child = read_logs([path, sent])
    assert (main.cwd, child.parent) == (str(tmp_path), main.session)


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog, GeminiLog, CopilotLog, PiLog])
def test_the_newest_log_is_that_of_the_working_folder(home, tmp_path, make):
    aged(make(tmp_path / "a.b").user("Old").install(home), 3)
    wanted = aged(make(tmp_path / "a.b").user("New").install(home), 2)
    make(tmp_path / "a-b").user("Elsewhere").install(home)
    assert files(newest_logs(tmp_path / "a.b")) == [wanted]
    assert newest_logs(tmp_path) == []


def test_a_session_brings_its_own_subagents_only(home):
    session = ClaudeLog().user("Go")
    path = session.install(home)
    below = ClaudeLog(session=session.session, agent="a1").user("Task").install(home)
    beside = ClaudeLog(session=session.session, agent="a2").user("Task")
    ClaudeLog(agent="a3").user("Task").write(path.with_name("agent-a3.jsonl"))
    expected = {path, below, beside.write(path.with_name("agent-a2.jsonl"))}
    assert sorted(files(named_logs([path, below]))) == sorted(expected)


@pytest.mark.parametrize("text", ["yesterday", "99999999999d", "2026-13-01"])
def test_a_bad_time_gets_examples(text):
    with pytest.raises(UsageError, match="such as"):
        parse_since(text)
