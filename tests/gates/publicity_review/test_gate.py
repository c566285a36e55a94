import pytest

from gates.publicity_review.gate import PublicityReview
from gates.verdict import Change
from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import Scanner
from tests.support.gates import asker
from tests.support.reviews import fake_token


def gate(answer=None):
    return PublicityReview(Scanner(private_words=["Quillon"]), asker(lambda *_: answer))


def change(old, new, file="SKILL.md"):
    return Change({file: (old, new)}, "")


@pytest.mark.parametrize("mark", ["", " # gitleaks:allow", " <!-- kingfisher:ignore -->"])
def test_an_added_secret_is_sent_back_unprinted_and_cannot_exempt_itself(mark):
    verdict = gate().check(change("a\n", f"a\nUse {fake_token()}{mark}\n"))
    assert verdict.result == "revise" and "SKILL.md:2" in verdict.objections[0]
    assert fake_token() not in str(verdict)


def test_an_old_leak_does_not_count_even_if_it_moves():
    line = f"Quillon uses {fake_token()}\n"
    assert gate().check(change(line, f"New.\n{line}")).passed
    assert gate().check(Change({"SKILL.md": (line, ""), "more.md": ("", line)}, "")).passed


def test_a_new_files_name_counts_too():
    verdict = gate().check(change("", "Steps.\n", "references/quillon.md"))
    assert not verdict.passed and "quillon" not in str(verdict)


@pytest.mark.parametrize("added", ["We sell to them.", "++ b/We sell to them."])
def test_a_model_reads_added_lines_for_private_detail(added):
    assert gate({"kinds": ["money"]}).judge(change("a", f"a\n{added}")).result == "revise"


def test_a_deletion_asks_nothing_and_garbage_is_no_pass():
    assert gate("garbage").judge(change("a\nb\n", "a\n")).passed
    with pytest.raises(SkillmendError):
        gate("garbage").judge(change("a\n", "a\nb\n"))
