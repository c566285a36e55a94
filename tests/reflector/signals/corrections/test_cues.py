from collections import defaultdict

import pytest

from reflector.signals.corrections.features import TurnContext, features_of
from reflector.signals.corrections.lexicon import phrases
from reflector.signals.corrections.weights import shipped_weights


def cues(text):
    return features_of(text, TurnContext()).cues


@pytest.mark.parametrize("language", ["en", "ja", "ko", "zh"])
def test_each_phrase_has_one_family_that_the_weights_know(language):
    families = defaultdict(set)
    for family, words in phrases(language):
        families[" ".join(words)].add(family)
    assert {phrase: named for phrase, named in families.items() if len(named) > 1} == {}
    assert set().union(*families.values()) <= shipped_weights().named.keys()


@pytest.mark.parametrize(
    ("report", "supposition"),
    [
        ("it doesn't work", "tell me if it doesn't work"),
        ("the link is broken", "add a check that the link is broken"),
        ("動かない", "動かない場合は教えて"),
        ("에러 나", "에러 나는지 봐줘"),
        ("报错了", "如果报错了就告诉我"),
    ],
)
def test_a_supposed_failure_is_no_verdict(report, supposition):
    assert "verdict" in cues(report)
    assert "verdict" not in cues(supposition)


def test_a_later_condition_leaves_the_report():
    assert "verdict" in cues("it doesn't work if I log out")


@pytest.mark.parametrize("text", ["现在不报错了", "どっちがいい", "이 제안 되게 좋다", "`wrong`"])
def test_a_cue_inside_something_else_does_not_count(text):
    assert "verdict" not in cues(text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("還是報錯", "还是报错"),
        ("doesnt work", "DOES NOT WORK"),
        ("안 돼", "안돼"),
        ("ｴﾗｰ", "エラー"),
    ],
)
def test_spellings_agree(one, other):
    assert cues(one) == cues(other) != set()
