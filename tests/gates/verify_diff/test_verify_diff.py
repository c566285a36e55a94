import json

import pytest

from gates.verdict import TargetChange
from gates.verify_diff.commands import Commands
from gates.verify_diff.comparison import MAX_PAIRS, Score, contest
from gates.verify_diff.evals import Eval, keep
from gates.verify_diff.gate import VerifyDiff
from gates.verify_diff.reproduce import reproduce
from gates.verify_diff.simulator import Simulator
from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import Scanner
from tests.support.gates import act, agent, asker, case, change_of
from tests.support.reviews import fake_token
from tests.support.skills import make_skill, skill_text


def gate(script, **more):
    return VerifyDiff(Simulator(asker(script)), Commands(()), **more)


def store(skill, situation, finding="1"):
    keep(skill, finding, Eval.of(case(situation), skill, finding, ["OLD way"]))


def writer(*tries, plays="wrong"):
    def script(question, _):
        if question.role == "play":
            return act(plays)
        return {"cause": "", "scenarios": [case(s).model_dump() for s in tries[question.sample]]}

    return Simulator(asker(script))


def test_one_scenario_guides_and_another_is_held_out(tmp_path):
    found = reproduce(writer(["One."], ["Two."]), Scanner(), make_skill(tmp_path), "It fails.")
    assert (found.guide[0].situation, found.held_out.situation) == ("One.", "Two.")


def test_the_only_scenario_is_never_both_tuned_on_and_the_proof(tmp_path):
    simulator = writer(["One case.", "one  CASE."], ["One case.\n"], ["One case."])
    found = reproduce(simulator, Scanner(), make_skill(tmp_path), "It fails.")
    assert found.held_out and found.guide is None


def test_the_writer_gets_three_tries(tmp_path):
    simulator = writer(["A."], ["B."], ["C."], ["D."], plays="right")
    found = reproduce(simulator, Scanner(), make_skill(tmp_path), "It fails.")
    assert (found.held_out, len(found.passes)) == (None, 3)


def test_a_scenario_is_played_as_it_can_be_published(tmp_path):
    simulator = writer([f"The key is {fake_token()}."])
    found = reproduce(simulator, Scanner(), make_skill(tmp_path), "It fails.", 1, 1)
    assert found.held_out.situation == "The key is [credential]."


@pytest.mark.parametrize(
    ("rates", "score"),
    [((0, 1), Score(0, 5, 5)), ((1, 0), Score(2, 0, 2)), ((1, 1), Score(8, 8, 8))],
)
def test_a_contest_stops_as_soon_as_it_is_settled(tmp_path, rates, score):
    change = change_of(tmp_path)
    simulator = Simulator(asker(agent({"case": rates})))
    assert contest(simulator, case(), change.before, change.after) == score
    assert len(set(simulator.asker.model.questions)) == 2 * score.pairs


@pytest.mark.parametrize("rate", [n / 20 for n in range(1, 20)])
def test_the_exact_chance_that_noise_wins_is_at_most_one_in_twenty(rate):
    odds, won = {(0, 0): 1.0}, 0
    step = {1: rate * (1 - rate), -1: rate * (1 - rate), 0: 1 - 2 * rate * (1 - rate)}
    for pairs in range(MAX_PAIRS + 1):
        for lead in range(-MAX_PAIRS, MAX_PAIRS):
            score, chance = Score(0, lead, pairs), odds.get((pairs, lead), 0)
            won += chance * score.won
            for move, share in step.items() if score.next_pairs > 0 else ():
                odds[pairs + 1, lead + move] = (
                    odds.get((pairs + 1, lead + move), 0) + chance * share
                )
    assert 0 < won <= 0.05


def test_what_plain_checks_cannot_tell_is_graded_blind_in_one_batch(tmp_path):
    def script(question, _):
        if question.role == "grade":
            return {"grades": [{"why": "", "passed": True}] * 2}
        return act(f"right {'NEW' in question.prefix}" if question.sample else "wrong")

    change, simulator = change_of(tmp_path), Simulator(asker(script))
    played = simulator.run(case(expectation="It is kind."), [change.before, change.after], range(2))

    assert [[outcome.passed for outcome in side] for side in played] == [[False, True]] * 2
    [grading] = [q for q in simulator.asker.model.questions if q.role == "grade"]
    assert not any(word in str(grading) for word in ("OLD", "NEW", "[tool] wrong"))


def test_a_play_that_crashes_is_no_failed_scenario(tmp_path):
    with pytest.raises(SkillmendError):
        gate(lambda *_: "Segmentation fault", guide=case()).judge(change_of(tmp_path))


def test_a_guide_that_still_fails_sends_the_edit_back(tmp_path):
    verdict = gate(agent({"case": (0, 0)}), guide=case()).judge(change_of(tmp_path))
    assert verdict.result == "revise" and "A case." in verdict.objections[0]


def test_one_fall_blocks_though_another_scenario_rises_and_the_edit_deleted_it(tmp_path):
    change = change_of(tmp_path, new="Use the OLD way, or the NEW.\n")
    store(change.before, "Rises.", "1")
    store(change.before, "Falls.", "2")
    verdict = gate(agent({"Rises": (0.55, 1), "Falls": (1, 0)})).judge(change)
    assert [text.split(":")[0] for text in verdict.objections] == ["The scenario of 2"]


def test_a_fix_that_is_replaced_or_reverted_takes_its_scenario_with_it(tmp_path):
    change, falls = change_of(tmp_path), agent({"Falls": (1, 0)})
    store(change.before, "Falls.")
    assert gate(falls).judge(change).passed
    store(change.after, "Falls.")
    assert not gate(falls).judge(change).passed
    assert gate(falls, replaces="1").judge(change).passed


def test_only_the_nearest_few_are_replayed(tmp_path):
    change = change_of(tmp_path, new="Use the NEW way for zebras.\n")
    for number, situation in enumerate(["Far a.", "Far b.", "Far c.", "Far d.", "Near zebras."]):
        for skill in (change.before, change.after):
            store(skill, situation, str(number))
    verify = gate(lambda *_: act("right"))
    assert verify.judge(change).summary == "no fall in 3 other scenarios"
    assert "Near zebras" in str(verify.simulator.asker.model.questions)


def test_the_skills_own_evals_are_replayed_or_listed_as_skipped(tmp_path):
    def script(question, _):
        if question.role == "play":
            return act("go")
        return {"grades": [{"why": "", "passed": True}]}

    evals = [{"id": 1, "prompt": "Go.", "expectations": ["It goes."]}]
    evals += [evals[0] | {"id": 2, "files": ["a.pdf"]}]
    change = change_of(tmp_path, files={"evals/evals.json": json.dumps({"evals": evals})})
    verdict = gate(script).judge(change)
    assert verdict.summary == "no fall in 1 other scenario"
    assert verdict.notes == ("Eval 2 was skipped: it cannot be played.",)


def test_a_new_description_is_tried_among_the_other_skills(tmp_path):
    def script(question, _):
        if question.role == "scenario":
            return {"cause": "", "scenarios": [case("Help.").model_dump()]}
        assert "- other:" in question.prefix and "Do the work" not in question.prefix
        return act("wrong" if "Never" in question.prefix else "right")

    after = make_skill(tmp_path / "b", skill_text().replace("Use when", "Never when"))
    change = TargetChange.between(make_skill(tmp_path / "a"), after, "")
    simulator = Simulator(asker(script), [make_skill(tmp_path / "a", name="other")])
    assert VerifyDiff(simulator, Commands(())).judge(change).summary == "another scenario fell"
