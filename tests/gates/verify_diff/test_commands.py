import pytest

from gates.verify_diff.commands import CheckCommands
from skillmend_core.errors import SkillmendError
from tests.support.repos import write

OLD = "FAILED test_a - assert 1 == 2\n"


def verdict(folder, old, new, command="cat out; ! test -s out"):
    write(folder, {"old/out": old, "new/out": new})
    return CheckCommands([command]).verdict(lambda: folder / "old", folder / "new")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, ""),
        (f"{OLD}1 failed in 0.12s", f"{OLD}1 failed, 3 passed in 10.50s"),
        (f"{OLD}FAILED test_b\n=== 2 failed ===", f"{OLD}== 1 failed, 1 passed =="),
        (OLD, f"test_error_paths PASSED\n  ✓ fails politely\n{OLD}"),
        (OLD, f"\x1b[31m{OLD}\x1b[0m".replace("\n", "\r\n")),
        ("a.py:3:1: F401 os\nb.py:1:1: E1\nFound 2 errors.", "a.py:9:1: F401 os\nFound 1 error."),
        ("a: no title\n", "a: no title\n"),
    ],
)
def test_an_old_failure_does_not_count(tmp_path, old, new):
    assert verdict(tmp_path, old, new).passed


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("", "it broke", "it broke"),
        (OLD, f"{OLD}FAILED test_b - expected PASS", "test_b"),
        ("FAILED test_1\n1 failed", "FAILED test_2\n1 failed", "test_2"),
        ("F401\n --> a.py:1:8\nFound 1 error.", "F401\n --> b.py:1:8\nFound 1 error.", "b.py"),
        ("FAILED test[1]", "FAILED test[2]", "test[2]"),
        ("F..\n1 failed, 2 passed", "FF.\n2 failed, 1 passed", "failed"),
        ("FAILED (failures=1)", "FAILED (failures=1, errors=1)", "errors"),
        ("a: no title\n", "a: no title\nb: no title\n", "b: no title"),
    ],
)
def test_a_new_failure_counts_beside_an_old_one(tmp_path, old, new, shown):
    [objection] = verdict(tmp_path, old, new).objections
    assert shown in objection


@pytest.mark.parametrize("script", ["exit 1", "echo no title; exit 1"])
def test_a_new_script_that_fails_counts(tmp_path, script):
    write(tmp_path, {"new/check.sh": script})
    assert not verdict(tmp_path, "", "", "sh check.sh").passed


def test_a_check_that_cannot_start_is_no_verdict(tmp_path):
    with pytest.raises(SkillmendError, match="could not be started"):
        verdict(tmp_path, "", "", "no-such-program")


def test_a_check_gets_no_token(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "dummy")
    write(tmp_path, {"ok/allowed": ""})
    commands = CheckCommands(['test -f allowed || test -z "$GITHUB_TOKEN"'])
    assert commands.verdict(lambda: tmp_path / "ok", tmp_path).passed
