"""Instructions files with odd names and odd lines."""

import subprocess
import sys

import pytest

from skillmend_core.models.agents.claude import _install
from skillmend_core.sandbox import TaskFolder
from skillmend_core.sandbox.agent import Assignment
from skillmend_core.settings import Settings
from skillmend_core.targets.discovery import find_targets, matching
from tests.support.repos import skillmend, write

NAMES = ["Agents.md", "claude.md", "GEMINI.MD"]


@pytest.mark.parametrize("run", ["<!--", "a", "a/"])
def test_a_very_long_line_is_no_delay(tmp_path, run):
    line = run * (199_000 // len(run))
    for folder in "abcdefgh":
        files = {"AGENTS.md": line, "CLAUDE.md": f"@AGENTS.md\n\nx{line}"}
        write(tmp_path / folder, files)
    lint = [sys.executable, "-m", "skillmend", "lint"]
    done = subprocess.run(lint, cwd=tmp_path, capture_output=True, text=True, timeout=20)
    assert "Checked: 8." in done.stderr


def test_a_second_file_in_another_letter_case_is_checked(tmp_path):
    rules = "@Agents.md\n\nPlan first.\n\n@gone.md\n"
    write(tmp_path, dict(zip(NAMES, ["Use pnpm.\n", rules, rules], strict=True)))
    done = skillmend("lint", "--json", cwd=tmp_path)
    assert done.json["skills"] == 1
    assert {problem["file"] for problem in done.json["problems"]} == set(NAMES[1:])


def test_the_usual_name_finds_a_file_in_another_letter_case(tmp_path):
    write(tmp_path, {"Agents.md": "Use pnpm.\n", "claude.md": "@Agents.md\n"})
    targets = find_targets(tmp_path, Settings())
    assert matching(targets, "CLAUDE.md") == targets


def test_letter_case_does_not_choose_the_target_of_a_circle(tmp_path):
    write(tmp_path, {"agents.md": "@CLAUDE.md\n", "CLAUDE.md": "@agents.md\n"})
    assert [target.path for target in find_targets(tmp_path, Settings())] == ["agents.md"]


def test_claude_code_under_test_gets_its_own_file_in_any_letter_case(tmp_path):
    write(tmp_path, {"Agents.md": "Use pnpm.\n", "claude.md": "@Agents.md\n\nPlan first.\n"})
    main_file = tmp_path / "Agents.md"
    _install(Assignment(TaskFolder(tmp_path), "instructions", "Agents.md", main_file, "Go.", ()))
    assert "Plan first." in (tmp_path / "CLAUDE.md").read_text()
