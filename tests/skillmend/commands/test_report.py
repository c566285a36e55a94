import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.support.logs import ClaudeLog, CodexLog

WRONG = "That is not what I asked for"


def report(*args):
    command = [sys.executable, "-m", "skillmend", "report", *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True)


def troubled(make=ClaudeLog, **kwargs):
    return make(**kwargs).user("Go").skill("deploy").say("Done.").user(WRONG)


def test_the_json_contract(tmp_path):
    path = troubled().raw(None).write(tmp_path / "log.jsonl")
    (tmp_path / "other.jsonl").write_text('{"a": 1}\n')
    done = report("--json", tmp_path)
    result = json.loads(done.stdout)
    place = {"skill": "deploy", "file": str(path)}
    assert [s | place | {"kind": "correction", "line": 6} for s in result["signals"]] == [
        result["signals"][0]
    ]
    assert [use | place | {"line": 2} for use in result["uses"]] == [result["uses"][0]]
    assert (done.returncode, result["skipped_lines"]) == (0, 1)
    assert "other.jsonl is not an agent log" in done.stderr


def test_the_users_own_logs_and_since(home):
    troubled().install(home)
    recent = troubled(CodexLog, start=datetime.now(UTC)).install(home)
    assert len(json.loads(report("--json").stdout)["signals"]) == 2
    signals = json.loads(report("--json", "--all", "--since", "2d").stdout)["signals"]
    assert [signal["file"] for signal in signals] == [str(recent)]


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_no_secret_is_printed(tmp_path, form):
    secret = "ghp_" + "Zq7Lm2Xv9" * 4
    log = troubled().deny(f"curl -H 'Authorization: {secret}'").user(f"Wrong, use {secret}")
    done = report(*form, log.write(tmp_path / "log.jsonl"))
    assert "deploy" in done.stdout
    assert secret not in done.stdout + done.stderr


@pytest.mark.parametrize(("name", "said"), [("a.md", "not an agent log"), ("b", "no file or")])
def test_a_wrong_file_is_bad_usage(tmp_path, name, said):
    (tmp_path / "a.md").write_text("# Notes")
    done = report(tmp_path / name)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_no_logs_is_no_error():
    done = report()
    assert (done.returncode, "No logs found" in done.stdout) == (0, True)
