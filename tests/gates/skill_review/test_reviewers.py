import pytest

from gates.skill_review.gate import SkillReview
from gates.skill_review.reviewers import Reviewers
from gates.verify_diff import tester
from skillmend_core.errors import FailedControls, SkillmendError
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.settings import NightLimits, ReviewSettings, SizeBudget
from tests.support.gates import agent, asker, case, change_of
from tests.support.models import Scripted
from tests.support.world import review

FINE = {"effect": "Fine.", "objections": []}


def panel(first, second, families="aa", **settings):
    askers = [
        asker(lambda *_, answer=answer: answer, family=family)
        for answer, family in zip((first, second), families, strict=True)
    ]
    return Reviewers(askers, ReviewSettings(**settings))


def judge(folder, reviewers, rates=(1, 1)):
    player = tester.Tester(asker(agent({"case": rates})))
    return SkillReview(reviewers, player, SizeBudget()).judge(change_of(folder))


@pytest.mark.parametrize(
    ("severity", "quote", "blocks"),
    [
        ("critical", "the  NEW\nway", True),
        ("critical", "words that are not there", False),
        ("critical", "", False),
        ("major", "the NEW way", False),
    ],
)
def test_one_reviewer_blocks_only_with_a_quoted_critical_objection(
    tmp_path, severity, quote, blocks
):
    verdict = judge(tmp_path, panel(FINE, review(severity, quote)))
    [line] = verdict.objections if blocks else verdict.notes
    assert verdict.passed != blocks and line.startswith("One reviewer")


@pytest.mark.parametrize(
    ("brings", "rates", "played"),
    [
        (case(), (1, 0), "confirmed"),
        (case(), (1, 1), "not reproduced"),
        (case(), (0, 0), "already there"),
        (case(must_call=[]), (1, 0), "unrunnable"),
        (None, (1, 0), "none given"),
    ],
)
def test_an_objections_scenario_is_played_on_both_texts(tmp_path, brings, rates, played):
    objection = review("major", "NEW way", brings and brings.model_dump())
    verdict = judge(tmp_path, panel(objection, FINE), rates)
    assert verdict.passed == (played != "confirmed")
    assert f"scenario: {played}" in (verdict.objections + verdict.notes)[0]


def test_what_both_raise_is_shown_once(tmp_path):
    objection = review("critical", "NEW way")
    [line] = judge(tmp_path, panel(objection, objection)).objections
    assert line.startswith("Both reviewers")


@pytest.mark.parametrize(("families", "said"), [("aa", "one model family"), ("ab", "two model f")])
def test_it_says_how_independent_the_reviewers_are(tmp_path, families, said):
    assert said in judge(tmp_path, panel(FINE, FINE, families)).summary


def test_one_model_is_asked_twice_with_the_repositorys_rules(tmp_path):
    one = asker(lambda *_: FINE)
    judge(tmp_path, Reviewers([one, one], ReviewSettings(rules=["Write in French."])))
    assert ["Write in French." in question.text for question in one.model.questions] == [True] * 2


@pytest.mark.parametrize("stance", ["neutral", "adversarial"])
def test_only_the_adversarial_stance_assumes_a_fault(tmp_path, stance):
    reviewers = panel(FINE, FINE, stance=stance)
    judge(tmp_path, reviewers)
    [question] = reviewers.askers[0].model.questions
    assert ("Assume" in question.text) == (stance == "adversarial")


def test_one_reviewer_that_fails_leaves_no_verdict(tmp_path):
    with pytest.raises(SkillmendError):
        judge(tmp_path, panel(FINE, "I could not say."))


@pytest.mark.parametrize("answer", [FINE, review("critical", "Say how many were deleted")])
def test_a_model_that_passes_or_blocks_everything_gives_no_verdict(tmp_path, answer):
    one = Asker(Scripted(lambda *_: answer), Budget(NightLimits()))
    with pytest.raises(FailedControls, match="control question"):
        judge(tmp_path, Reviewers([one, one], ReviewSettings()))


def raising(*objections):
    [usual] = review("minor", "NEW way")["objections"]
    return FINE | {"objections": [usual | each for each in objections]}


@pytest.mark.parametrize("severity", ["major", "critical"])
def test_one_point_in_two_wordings_is_shown_once(tmp_path, severity):
    other = {"problem": "Unclear.", "quote": "the NEW way", "severity": severity}
    verdict = judge(tmp_path, panel(raising({"problem": "Vague."}), raising(other)))
    [line] = *verdict.shown_objections, *verdict.notes
    assert line.startswith(f"Both reviewers ({severity}")


def test_the_editor_gets_both_wordings_of_what_blocks(tmp_path):
    both = (raising({"problem": text, "severity": "critical"}) for text in ("Vague.", "Unclear."))
    verdict = judge(tmp_path, panel(*both))
    assert (len(verdict.objections), len(verdict.shown_objections)) == (2, 1)


def test_different_points_on_one_quotation_are_all_shown(tmp_path):
    first = raising({"problem": "Vague."}, {"problem": "Long."})
    notes = judge(tmp_path, panel(first, raising({"rule": "another"}))).notes
    assert [note.startswith("One reviewer") for note in notes] == [True] * 3


def test_a_scenario_past_the_third_is_not_called_unrunnable(tmp_path):
    four = ({"problem": f"Point {n}.", "scenario": case().model_dump()} for n in range(4))
    notes = judge(tmp_path, panel(raising(*four), FINE)).notes
    assert ["scenario: not played" in note for note in notes] == [False, False, False, True]
