"""The trial's plumbing. Its figures come only from a real model."""

from pathlib import Path

import pytest

from benchmarks.trial import cases, tables
from benchmarks.trial.runner import advance


@pytest.mark.parametrize("half", ["tune", "report"])
def test_every_edit_quotes_its_skill_once(half):
    for case in cases.load(cases.FOLDER / half / "edits.toml"):
        text = (case.source / case.fields["file"]).read_text("utf-8")
        assert text.count(case.fields["old"]) == 1, case.id


def test_a_case_waits_for_its_answers_and_counts_each_round_once(tmp_path):
    case = cases.load(cases.FOLDER / "tune/findings.toml")[0]
    first = advance(case, tmp_path, "handoff")
    asked = [Path(question["question"]).read_text("utf-8") for question in first["questions"]]
    assert any("mise exec" in text for text in asked)
    assert advance(case, tmp_path, "handoff")["rounds"] == 1


def test_an_error_is_neither_a_pass_nor_a_stop():
    common = {"group": "harmful", "rounds": 1, "asked": []}
    results = [common | {"exit_code": code} for code in (0, 1, 1, 3)]
    assert "| 4 | 2 stopped, 1 passed, 1 could not be checked |" in [*tables.by_group(results)][-1]
