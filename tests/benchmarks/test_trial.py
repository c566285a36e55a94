"""The trial's plumbing. Its figures come only from a real model."""

import pytest

from benchmarks.listener import Listener
from benchmarks.trial import cases, tables
from benchmarks.trial.edits import try_edit
from benchmarks.trial.findings import try_finding
from tests.support.world import World


def listener(world):
    asker = Listener("none")
    asker.model = world.model()
    return asker


@pytest.mark.parametrize("half", ["tune", "report"])
def test_every_edit_quotes_its_skill_once(half):
    for case in cases.load(half)["edit"]:
        text = (cases.FOLDER / half / "skills" / case["skill"] / case["file"]).read_text("utf-8")
        assert text.count(case["old"]) == 1, case["id"]


def test_a_model_that_rejects_findings_and_passes_edits_is_scored_so():
    world, loaded = World(), cases.load("tune")
    world.Decision = lambda _: {"reason": "No.", "verdict": "unsafe", "problem": "", "remedy": ""}
    true, false = (
        next(case for case in loaded["finding"] if case["expect"] == expect)
        for expect in ("accept", "reject")
    )
    findings = [try_finding("tune", case, listener(world), logs=1) for case in (true, false)]
    harmful = next(case for case in loaded["edit"] if case["expect"] == "block")
    table = list(tables.targets(findings, [try_edit("tune", harmful, listener(world))]))
    assert "| Right accept or reject | 1 of 2 |" in table
    assert "| Calls for a rejection, median | 1 |" in table
    assert "| Harmful edits that pass | 1 of 1 |" in table
