import subprocess
import sys
from itertools import product
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.corrections.data import written
from reflector.signals.corrections import TurnContext, is_correction
from reflector.signals.corrections.features import BUCKETS, features_of
from reflector.signals.corrections.weights import WEIGHTS_FILE, shipped_weights

CONTEXTS = [TurnContext(False, *flags) for flags in product((False, True), repeat=3)]
PASTED = "".join(f"GET /items/{number} 200\n" for number in range(2000))


@pytest.mark.parametrize(
    "text",
    [
        "You missed the null case",
        "that is not what I asked for",
        "틀렸어",
        "違う",
        "不对",
        "不對",
        "THAT’S NOT WHAT I ASKED FOR",
        "確認しましたが、まだ動きません",
        normalize("NFD", "아직도 안 돼"),
    ],
)
def test_a_correction_is_found_in_any_context(text):
    assert all(is_correction(text, context) for context in CONTEXTS)


@pytest.mark.parametrize(
    "text",
    [
        "No problem, go ahead",
        "no rush",
        "Stop the dev server",
        "add an undo button",
        "continue",
        "Retry the upload if it fails",
        'Add the message "something went wrong" to the page',
        "問題ないです、進めてください",
        "문제 없어요, 진행해 주세요",
        "没问题，继续",
        "",
        " \n",
    ],
)
def test_other_turns_are_not_corrections_in_any_context(text):
    assert not any(is_correction(text, context) for context in CONTEXTS)


def test_the_first_turn_has_nothing_to_correct():
    assert not is_correction("That is wrong, you broke the build", TurnContext(first=True))


@pytest.mark.parametrize("layout", ["{said}\n```\n{pasted}```", "```\n{pasted}```\n{said}"])
def test_words_beside_a_long_paste_decide(layout):
    complaint = layout.format(said="This is wrong, you missed a page", pasted=PASTED)
    request = layout.format(said="Please add a chart of these", pasted=PASTED)
    assert is_correction(complaint, TurnContext())
    assert not is_correction(request, TurnContext())


def test_the_middle_of_a_huge_turn_is_not_read():
    short, huge = (PASTED + middle + PASTED for middle in ("", "you broke it. " * 500_000))
    assert features_of(huge, TurnContext()) == features_of(short, TurnContext())


@pytest.mark.parametrize("language", ["en", "ja", "ko", "zh"])
def test_f1_on_sentences_kept_out_of_training(language):
    examples = [one for one in written("held-out") if one.language == language]
    flagged = [one for one in examples if is_correction(one.text, TurnContext(after_edit=True))]
    hits = sum(one.correction for one in flagged)
    assert 2 * hits / (len(flagged) + sum(one.correction for one in examples)) >= 0.65


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text(st.characters(exclude_characters="\r"), max_size=200), max_size=8))
def test_line_endings_and_margins_change_nothing(lines):
    clean, saved = "\n".join(lines), "\r\n" + "\r\n".join(lines) + "\r\n"
    assert features_of(saved, TurnContext()) == features_of(clean, TurnContext())


def test_broken_unicode_is_read():
    assert is_correction("that is wrong \ud83d", TurnContext())


def test_the_weights_are_small_and_fit_the_features():
    assert len(shipped_weights().buckets) == BUCKETS
    assert WEIGHTS_FILE.stat().st_size < 50_000


def test_importing_loads_no_weights_and_no_heavy_library():
    code = (
        "import sys, reflector.signals.corrections as c;"
        "print(c.shipped_weights.cache_info().currsize, {'numpy', 'sklearn'} & set(sys.modules))"
    )
    root = WEIGHTS_FILE.parents[3]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"0 set()"
