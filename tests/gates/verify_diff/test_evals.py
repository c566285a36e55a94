import json
import shutil

import pytest

from gates.verify_diff.evals import Eval, evals_file, keep, kept_evals, own_evals
from skillmend_core.errors import UsageError
from skillmend_core.targets.target import Target
from tests.support.gates import case
from tests.support.skills import make_skill
from tests.support.tasks import CLEAN_UP, task

ENTRY = {"id": 1, "prompt": "出荷して。", "expected_output": "It ships.", "files": []}
TEXT = json.dumps({"skill_name": "demo", "evals": [ENTRY]}, indent=2, ensure_ascii=False)


def kept(skill, uid, situation="A case."):
    keep(skill, Eval.of([case(situation)], skill, "1", uid, []))


def test_a_scenario_is_kept_outside_the_skill_in_skill_creators_format(tmp_path):
    skill = make_skill(tmp_path)
    kept(skill, "7")
    stored = json.loads((tmp_path / ".skillmend/evals/demo.json").read_text())
    assert stored["skill_name"] == "demo"
    assert {"id", "prompt", "expected_output", "files", "expectations"} < stored["evals"][0].keys()
    assert [entry.tests for entry in kept_evals(skill)] == [[case()]]


def test_a_replaced_fix_loses_its_scenario_and_a_persons_entry_is_kept(tmp_path):
    skill, theirs = make_skill(tmp_path), ENTRY | {"owner": "docs"}
    evals_file(skill).parent.mkdir(parents=True)
    text = json.dumps({"evals": [theirs]}, indent=1).replace("\n", "\r\n")
    evals_file(skill).write_bytes(text.encode("utf-8-sig"))
    kept(skill, "7", "First.")
    kept(skill, "7", "Second.")
    assert [entry.prompt for entry in kept_evals(skill)] == [ENTRY["prompt"], "Second."]
    keep(skill, None, {"7"})
    assert json.loads(evals_file(skill).read_text())["evals"] == [theirs]


def test_tests_that_were_kept_without_the_later_fields_stay_as_they_are(tmp_path):
    skill, commands = make_skill(tmp_path), {"file": "SKILL.md", "commands": ["true"]}
    tests = [
        task().model_dump(exclude_unset=True),
        {"replay": CLEAN_UP, "wordings": {"a": commands}},
    ]
    origin = {"version": 2, "skill": skill.path, "finding": "1", "uid": "7", "edits": []}
    stored = ENTRY | {"skillmend": origin | {"tests": tests}}
    for _ in range(2):
        keep(skill, Eval.model_validate(stored))
    assert json.loads(evals_file(skill).read_text())["evals"] == [stored | {"id": 2}]
    assert [entry.identity for entry in kept_evals(skill)] == ["7"]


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
    assert [test.situation for entry in evals for test in entry.tests] == [ENTRY["prompt"]]


@pytest.mark.parametrize("saved", ["{", '{"cases": []}', "null", b"\xff\x00\xff", '[{"id": 1}]'])
def test_what_cannot_be_read_is_listed_as_unplayable(tmp_path, saved):
    [entry] = own_evals(make_skill(tmp_path, files={"evals/evals.json": saved}))
    assert entry.tests == []


VERSION_1 = {"prompt": "Go.", "expected_output": "", "files": [], "expectations": ["It goes."]}
ORIGIN_1 = {"version": 1, "finding": "1", "wording": ["work"], "kind": "step", "references": []}
ORIGIN_1 |= {"must_call": ["right"], "must_not_call": [], "must_say": []}


def test_a_finding_that_reuses_an_issue_number_deletes_no_other_test(tmp_path):
    skill = make_skill(tmp_path)
    old = Eval.model_validate(VERSION_1 | {"skillmend": ORIGIN_1 | {"skill": skill.path}})
    keep(skill, old)
    kept(skill, "one clone", "First.")
    kept(skill, "another clone", "Second.")
    assert [e.tests for e in kept_evals(skill)] == [[case(s)] for s in ("Go.", "First.", "Second.")]
    keep(skill, None, {old.identity})
    assert [entry.prompt for entry in kept_evals(skill)] == ["First.", "Second."]


@pytest.mark.parametrize("key", ["assertions", "expectations"])
def test_checks_are_read_under_either_name(tmp_path, key):
    saved = json.dumps({"evals": [ENTRY | {key: ["It is tagged.", "It is told."]}]})
    [entry] = own_evals(make_skill(tmp_path, files={"evals/evals.json": saved}))
    assert entry.tests[0].expectation == "It is tagged.\nIt is told."


def test_tests_from_a_newer_skillmend_are_refused(tmp_path):
    skill = make_skill(tmp_path)
    kept(skill, "7")
    evals_file(skill).write_text(
        evals_file(skill).read_text().replace('"version": 2', '"version": 3')
    )
    with pytest.raises(UsageError, match="upgrade"):
        kept_evals(skill)


def test_kept_tests_follow_a_skill_that_moved_and_not_its_namesake(tmp_path):
    skill = make_skill(tmp_path)
    kept(skill, "7")
    copy = Target(tmp_path, "plugin/skills/demo")
    shutil.copytree(skill.folder, copy.folder)
    assert kept_evals(copy) == []
    shutil.rmtree(skill.folder)
    assert [entry.identity for entry in kept_evals(copy)] == ["7"]
