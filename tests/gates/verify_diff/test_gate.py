import json
from itertools import product
from math import prod
from types import SimpleNamespace

import pytest

from benchmarks.noise import MODES, simulate
from gates.verdict import TargetChange
from gates.verify_diff import tester
from gates.verify_diff.commands import CheckCommands
from gates.verify_diff.comparison import HELD_OUT, compare
from gates.verify_diff.evals import Eval, keep
from gates.verify_diff.gate import VerifyDiff
from gates.verify_diff.task import Outcome
from gates.verify_diff.writer import Writer
from skillmend_core.errors import SkillmendError
from skillmend_core.targets.edit import Edit
from tests.support.gates import act, agent, asker, case, change_of
from tests.support.reviews import fake_token
from tests.support.sandbox import needs_sandbox
from tests.support.skills import make_skill, skill_text
from tests.support.tasks import task


def gate(script, **more):
    return VerifyDiff(tester.Tester(asker(script)), CheckCommands(()), **more)


def store(skill, situation, finding="1"):
    test = case(situation) if isinstance(situation, str) else situation
    edits = [Edit(file="SKILL.md", old="way", new="OLD way")]
    keep(skill, Eval.of([test], skill, finding, f"uid{finding}", edits))


def scenarios(folder, *situations, known=()):
    answer = {"cause": "", "scenarios": [case(each).model_dump() for each in situations]}
    writer = Writer(tester.Tester(asker(lambda *_: answer)), make_skill(folder), "It fails.")
    return [each.situation for each in writer.scenarios(4, list(map(case, known)), 0).tests]


def test_a_copy_of_a_scenario_is_no_new_one(tmp_path):
    assert scenarios(tmp_path, "one  CASE.", "Two.", "Two.\n", known=["One case."]) == ["Two.\n"]


def test_a_scenario_is_played_as_it_can_be_published(tmp_path):
    [situation] = scenarios(tmp_path, f"The key is {fake_token()}.")
    assert situation.startswith("The key is REDACTED_CREDENTIAL_")


def score_of(results):
    """Each of `results` says whether the old and the new text pass one test."""
    fixed = SimpleNamespace(run=lambda runs: [Outcome(r.test[r.target], "", "") for r in runs])
    return compare(fixed, results, 0, 1)


WIN, LOSS, TIE = (False, True), (True, False), (True, True)


@pytest.mark.parametrize(
    ("results", "won", "used"),
    [
        ([WIN, WIN, WIN, LOSS], True, 3),
        ([WIN, TIE, WIN, WIN], True, 4),
        ([WIN, TIE, WIN, TIE, WIN], False, 4),
        ([WIN, LOSS, WIN, WIN], False, 3),
        ([TIE, TIE, WIN, WIN], False, 3),
        ([WIN, WIN], False, 0),
    ],
)
def test_a_proof_stops_as_soon_as_it_is_settled(results, won, used):
    score = score_of(results)
    assert (score.won, len(score.pairs)) == (won, used)


def test_the_exact_chance_that_noise_wins_is_under_one_in_twenty_at_any_rates():
    pairs = list(product((False, True), repeat=2))
    proofs = [each for each in product(pairs, repeat=HELD_OUT) if score_of(each).won]

    def chance(rates):
        return sum(
            prod(p if good else 1 - p for p, pair in zip(rates, each, strict=True) for good in pair)
            for each in proofs
        )

    worst = max(map(chance, product((0, 0.1, 0.3, 0.5, 0.7, 0.9, 1), repeat=HELD_OUT)))
    assert worst == pytest.approx(5 / 128)


def test_a_play_that_plain_checks_cannot_tell_is_graded_blind(tmp_path):
    def script(question, _):
        if question.role == "grade":
            return {"grades": [{"why": "", "passed": True}]}
        return act("right" if "NEW" in question.prefix else "wrong")

    change, testing = change_of(tmp_path), tester.Tester(asker(script))
    kind = case(expectation="It is kind.")
    outcomes = testing.run(
        [tester.PlannedRun(kind, change.before), tester.PlannedRun(kind, change.after)]
    )

    assert [outcome.passed for outcome in outcomes] == [False, True]
    [grading] = [q for q in testing.asker.model.questions if q.role == "grade"]
    assert not any(word in str(grading) for word in ("OLD", "NEW", "[tool] wrong"))


def test_a_play_that_crashes_is_no_failed_scenario(tmp_path):
    with pytest.raises(SkillmendError):
        gate(lambda *_: "Segmentation fault", guide=case()).judge(change_of(tmp_path))


def test_a_guide_that_still_fails_sends_the_edit_back(tmp_path):
    verdict = gate(agent({"case": (0, 0)}), guide=case()).judge(change_of(tmp_path))
    assert verdict.result == "revise" and "A case." in verdict.objections[0]


def test_one_regression_blocks_though_another_scenario_rises_and_the_edit_deleted_it(tmp_path):
    change = change_of(tmp_path, new="Use the OLD way, or the NEW.\n")
    store(change.before, "Rises.", "1")
    store(change.before, "Falls.", "2")
    verdict = gate(agent({"Rises": (0.55, 1), "Falls": (1, 0)})).judge(change)
    assert [text.split(":")[0] for text in verdict.objections] == ["The test of finding 2"]


def test_a_fix_that_is_replaced_or_reverted_takes_its_scenario_with_it(tmp_path):
    change, falls = change_of(tmp_path), agent({"Falls": (1, 0)})
    store(change.before, "Falls.")
    assert gate(falls).judge(change).passed
    store(change.after, "Falls.")
    assert not gate(falls).judge(change).passed
    assert gate(falls, replaces={"uid1"}).judge(change).passed


def test_only_the_nearest_few_are_replayed(tmp_path):
    change = change_of(tmp_path, new="Use the NEW way for zebras.\n")
    for number, situation in enumerate(["Far a.", "Far b.", "Far c.", "Far d.", "Near zebras."]):
        for skill in (change.before, change.after):
            store(skill, situation, str(number))
    verify = gate(lambda *_: act("right"))
    assert verify.judge(change).summary == "no regression in 3 other tests"
    assert "Near zebras" in str(verify.tester.asker.model.questions)


def test_the_skills_own_evals_are_replayed_or_listed_as_skipped(tmp_path):
    def script(question, _):
        if question.role == "play":
            return act("go")
        return {"grades": [{"why": "", "passed": True}]}

    evals = [{"id": 1, "prompt": "Go.", "expectations": ["It goes."]}]
    evals += [evals[0] | {"id": 2, "files": ["a.pdf"]}]
    change = change_of(tmp_path, files={"evals/evals.json": json.dumps({"evals": evals})})
    verdict = gate(script).judge(change)
    assert verdict.summary == "no regression in 1 other test, 1 test skipped"
    assert verdict.notes[0].startswith("Eval 2 was skipped. It needs input files")


def test_a_new_description_is_tried_among_the_other_skills(tmp_path):
    def script(question, _):
        if question.role == "scenario":
            return {"cause": "", "scenarios": [case("Help.").model_dump()]}
        assert "- other:" in question.prefix and "Do the work" not in question.prefix
        return act("wrong" if "Never" in question.prefix else "right")

    after = make_skill(tmp_path / "b", skill_text().replace("Use when", "Never when"))
    change = TargetChange.between(make_skill(tmp_path / "a"), after, "")
    testing = tester.Tester(asker(script), [make_skill(tmp_path / "a", name="other")])
    assert VerifyDiff(testing, CheckCommands(())).judge(change).summary == "another test regressed"


@pytest.mark.parametrize(("name", "client"), [("codex:gpt", ""), ("scripted", "codex")])
def test_a_description_cannot_help_where_codex_does_not_list_it(tmp_path, name, client):
    testing = tester.Tester(asker(lambda *_: act("right"), name=name), client=client)
    testing.run([tester.PlannedRun(case(kind="trigger"), make_skill(tmp_path))])
    [question] = testing.asker.model.questions
    assert "demo" in question.prefix and "Use when" not in question.prefix


@needs_sandbox
def test_a_kept_task_that_cannot_be_run_here_is_reported_with_the_remedy(tmp_path):
    change = change_of(tmp_path, new="Use the OLD way, or the NEW.\n")
    store(change.before, task())
    verdict = gate(None).judge(change)
    assert verdict.summary == "nothing to run, 1 test skipped"
    assert "--model claude" in verdict.notes[0]


@needs_sandbox
def test_a_kept_task_in_a_broken_sandbox_is_an_error(tmp_path, monkeypatch):
    change = change_of(tmp_path, new="Use the OLD way, or the NEW.\n")
    store(change.before, task())
    monkeypatch.setattr("skillmend_core.sandbox.probe.probe", lambda _: "does not start")
    with pytest.raises(SkillmendError, match=r"could not be run.*does not start"):
        gate(None).judge(change)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("old", "new", "proven"), [(0, 1, 1), (1, 0, 0), (0, 0, 0), (1, 1, 0)])
def test_through_the_whole_loop_only_a_better_text_is_proven(mode, old, new, proven):
    assert simulate(old, new, 1, mode)[0] == proven
