import json

import pytest

from gates.verify_diff.evals import Eval, evals_file, keep, kept_evals, own_evals
from skillmend_core.errors import UsageError
from tests.support.gates import case
from tests.support.skills import make_skill

ENTRY = {"id": 1, "prompt": "出荷して。", "expected_output": "It ships.", "files": []}
TEXT = json.dumps({"skill_name": "demo", "evals": [ENTRY]}, indent=2, ensure_ascii=False)


def kept(skill, finding, situation="A case."):
    keep(skill, finding, Eval.of(case(situation), skill, finding, ["work"]))


def test_a_scenario_is_kept_outside_the_skill_in_skill_creators_format(tmp_path):
    skill = make_skill(tmp_path)
    kept(skill, "7")
    stored = json.loads((tmp_path / ".skillmend/evals/demo.json").read_text())
    assert stored["skill_name"] == "demo"
    assert {"id", "prompt", "expected_output", "files", "expectations"} < stored["evals"][0].keys()
    assert [entry.scenario for entry in kept_evals(skill)] == [case()]


def test_a_replaced_fix_loses_its_scenario_and_a_persons_entry_is_kept(tmp_path):
    skill, theirs = make_skill(tmp_path), ENTRY | {"owner": "docs"}
    evals_file(skill).parent.mkdir(parents=True)
    text = json.dumps({"evals": [theirs]}, indent=1).replace("\n", "\r\n")
    evals_file(skill).write_bytes(text.encode("utf-8-sig"))
    kept(skill, "7", "First.")
    kept(skill, "7", "Second.")
    assert [entry.prompt for entry in kept_evals(skill)] == [ENTRY["prompt"], "Second."]
    keep(skill, "7", None)
    assert json.loads(evals_file(skill).read_text())["evals"] == [theirs]


def test_a_damaged_file_is_an_error_and_is_not_overwritten(tmp_path):
    skill = make_skill(tmp_path)
    kept(skill, "7")
    evals_file(skill).write_text("<<<<<<< HEAD")
    with pytest.raises(UsageError, match="Restore it"):
        kept(skill, "8")
    assert evals_file(skill).read_text() == "<<<<<<< HEAD"
    evals_file(skill).write_text("\n")
    assert kept_evals(skill) == []


@pytest.mark.parametrize(
    "saved",
    [
        TEXT,
        f"\n{TEXT}\n\n".replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        json.dumps([ENTRY]),
        json.dumps({"evals": [ENTRY | {"files": None, "expectations": None}]}),
        json.dumps({"evals": [{"prompt": ["a", "list"]}, 3, ENTRY]}),
    ],
)
def test_a_skills_own_evals_as_people_save_them(tmp_path, saved):
    evals = own_evals(make_skill(tmp_path, files={"evals/evals.json": saved}))
    assert [entry.scenario.situation for entry in evals if entry.scenario] == [ENTRY["prompt"]]


@pytest.mark.parametrize("saved", ["{", '{"cases": []}', "null", b"\xff\x00\xff", '[{"id": 1}]'])
def test_what_cannot_be_read_is_listed_as_unplayable(tmp_path, saved):
    [entry] = own_evals(make_skill(tmp_path, files={"evals/evals.json": saved}))
    assert entry.scenario is None
