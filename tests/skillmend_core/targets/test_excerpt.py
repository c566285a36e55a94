import random

import pytest

from skillmend_core.models import Question
from skillmend_core.targets.excerpt import LARGEST_SIZE, USUAL_SIZE, choose_excerpt
from skillmend_core.targets.lookup import MayAskForMore, NotShown, ask_with_lookups
from skillmend_core.targets.sections import passages
from tests.support.skills import make_skill, skill_text

FILLER = "Read the plan, and note what it leaves open for the next phase.\n\n"
FAULT = "Remove the worktree after `git branch -d` has run.\n"
# So that the passage is too long to be shown just because there is room left.
PADDING = "Tidy up. " * 200 + "\n"


def long_text(title, sections=30, filler=FILLER):
    return "".join(f"## {title} {number}\n\n{filler * 30}" for number in range(sections))


def big_skill(root, fault=FAULT, filler=FILLER):
    cleanup = long_text("Phase", filler=filler) + f"## Cleanup\n\n{fault}{PADDING}"
    files = {
        "README.md": long_text("About", filler=filler),
        "references/end.md": cleanup,
        "scripts/run.sh": "echo from the script\n",
    }
    return make_skill(root, skill_text(long_text("Step", filler=filler)), files)


def test_a_small_target_is_shown_whole(tmp_path):
    skill = make_skill(tmp_path, files={"references/a.md": "More.\n"})
    excerpt = choose_excerpt(skill, "anything")
    assert excerpt.is_whole and skill.text in excerpt.show() and "More." in excerpt.show()
    assert "Only parts" not in excerpt.show()


@pytest.mark.parametrize(
    ("topic", "fault", "filler"),
    [
        ("Deleting branches failed while worktrees existed", FAULT, FILLER),
        (
            "ブランチの削除に失敗した",
            "先にブランチを削除してください。\n",
            "計画を読むこと。\n\n" * 3,
        ),
        ("删除分支时出错", "请先删除分支，再清理目录。\n", "阅读计划并记录问题。\n\n" * 3),
    ],
)
def test_the_passage_at_fault_is_found_in_any_file(tmp_path, topic, fault, filler):
    shown = choose_excerpt(big_skill(tmp_path, fault, filler), topic).show()
    assert fault in shown and len(shown.encode()) <= USUAL_SIZE
    assert "description: Shows the way" in shown and " About 29\n" in shown


def test_hundreds_of_named_files_stay_within_the_bound(tmp_path):
    files = {f"references/{n}.md": long_text("Part", 2) for n in range(300)}
    excerpt = choose_excerpt(make_skill(tmp_path, files=files), " ".join(files), size=10**9)
    for _ in range(3):
        excerpt = excerpt.with_more(list(files)[::-1], ["plan"])
    assert len(excerpt.show().encode()) <= LARGEST_SIZE


def test_a_reviewer_is_shown_the_passage_that_an_edit_changed(tmp_path):
    before = big_skill(tmp_path / "a")
    after = big_skill(tmp_path / "b", "Remove the worktree first.\n")
    excerpt = choose_excerpt(before, "the plan")
    assert FAULT not in excerpt.show() and FAULT in excerpt.covering(after).show()


def test_a_long_script_is_shown_part_by_part(tmp_path):
    script = "".join(f"echo line {number} of the script\n" for number in range(1000))
    first = choose_excerpt(make_skill(tmp_path, files={"a.sh": script}), "", size=1000)
    once = first.with_more(["a.sh"], [])
    assert "line 0 " in once.show() and "line 999 " not in once.show()
    assert "line 999 " in once.with_more(["a.sh"], []).show()


class Decision(MayAskForMore):
    saw: bool


class Reader:
    """Asks for more until it is shown the wanted text."""

    def __init__(self, wanted, **request):
        self.wanted, self.request, self.questions = wanted, request, []

    def ask(self, question, answer_type, controls):
        self.questions.append(question)
        saw = self.wanted in question.prefix
        return answer_type(saw=saw, **({} if saw else self.request))


@pytest.mark.parametrize(
    ("wanted", "asks"),
    [
        (FAULT, {"need_sections": ["references/end.md#Cleanup"]}),
        (FAULT, {"need_sections": ["## cleanup"]}),
        (FAULT, {"need_search": ["worktree"]}),
        ("from the script", {"need_sections": ["scripts/run.sh"]}),
    ],
)
def test_a_model_is_shown_what_it_asks_for(tmp_path, wanted, asks):
    reader, first = Reader(wanted, **asks), choose_excerpt(big_skill(tmp_path), "the plan")
    answer, wider = ask_with_lookups(reader, Question("decide", "", "Well?"), Decision, first)
    assert answer.saw and len(reader.questions) == 2 and wanted in wider.show()


def test_an_answer_that_lacked_something_is_never_returned(tmp_path):
    (tmp_path / "private.md").write_text("not for the model")
    reader = Reader("not for the model", need_sections=["../../private.md"])
    excerpt = choose_excerpt(make_skill(tmp_path), "")
    with pytest.raises(NotShown):
        ask_with_lookups(reader, Question("decide", "", "Well?"), Decision, excerpt)
    assert "There is no more of that" in reader.questions[-1].text


def test_passages_lose_nothing_and_ignore_headings_in_code():
    parts = ["# A\n", "- ```\n  # no\n  ```\n", "word " * 300, "字" * 900, "\n", "\n\n", "x\n===\n"]
    for seed in range(50):
        text = "".join(random.Random(seed).choices(parts, k=12))
        assert "".join(passage.text for passage in passages("a.md", text)) == text
    assert {p.headings for p in passages("a.md", parts[0] + parts[1])} == {("A",)}


def test_a_target_of_very_many_files_shows_the_chosen_passage(tmp_path):
    files = {f"references/{n}.md": f"Step {n}. {'Wait. ' * 20}\n" for n in range(600)}
    files["references/0.md"] = FAULT
    assert FAULT in choose_excerpt(make_skill(tmp_path, files=files), FAULT).show()
