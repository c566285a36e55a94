import pytest

from gates.skill_review.edit_rules import guard
from gates.verdict import TargetChange
from skillmend_core.targets.target import Target
from tests.support.skills import make_skill, skill_text

LOCKED = "Start.\n<!-- skillmend:lock -->\nAsk first.\n<!-- /skillmend:lock -->\nEnd.\n"
HOOKS = "hooks:\n  Stop:\n    - command: make\n"
PLAIN = skill_text()


def tools(entries):
    return skill_text(header=f"allowed-tools: {entries}\n")


def outcomes(before, after):
    """For the bot, then for a person."""
    change = TargetChange.between(before, after, "")
    verdicts = (guard(change, by_bot=by_bot) for by_bot in (True, False))
    return " ".join("warn" if v.passed and v.warnings else v.result for v in verdicts)


@pytest.fixture
def sides(tmp_path):
    def make(old, new, old_files=None, new_files=None):
        return make_skill(tmp_path / "a", old, old_files), make_skill(
            tmp_path / "b", new, new_files
        )

    return make


CASES = {
    "wording": (PLAIN, skill_text("Do it well.\n"), "pass pass"),
    "nothing": (PLAIN, PLAIN, "revise pass"),
    "white space": (PLAIN, skill_text("\nDo  the\nwork. \n"), "revise pass"),
    "white space that mends": ("\n" + PLAIN, PLAIN, "pass pass"),
    "hooks": (PLAIN, skill_text(header=HOOKS), "fatal warn"),
    "merged hooks": (PLAIN, skill_text(header="<<: {hooks: {Stop: x}}\n"), "fatal warn"),
    "hooks in forgiven YAML": (PLAIN, skill_text(header=f"a: b: c\n{HOOKS}"), "fatal warn"),
    "hooks in broken YAML": (PLAIN, skill_text(header=f"a: [b\n{HOOKS}"), "revise warn"),
    "old hooks": (skill_text(header=HOOKS), skill_text("New.", HOOKS), "pass pass"),
    "hooks removed": (skill_text(header=HOOKS), PLAIN, "pass pass"),
    "run on load": (PLAIN, skill_text("Date: !`date`"), "fatal warn"),
    "run on load, fenced": (PLAIN, skill_text("```!\ndate\n```"), "fatal warn"),
    "run on load, altered": (skill_text("!`date`"), skill_text("!`date; id`"), "fatal warn"),
    "run on load, moved": (skill_text("!`date`"), skill_text("Now: !`date`"), "pass pass"),
    "safe entry": (tools("Read"), tools("Read Bash(git log *)"), "warn warn"),
    "unsafe entry": (tools("Read"), tools("Read Bash(python *)"), "fatal warn"),
    "pattern dropped": (tools("Bash(git log *)"), tools("Bash"), "fatal warn"),
    "narrower": (tools("Bash Edit"), tools("Bash(rm *)"), "pass pass"),
    "respelt": (tools("Bash(rm:*) Edit"), tools("[Edit, Bash(rm *)]"), "pass pass"),
    "list dropped": (tools("Read"), PLAIN, "warn warn"),
    "ban dropped": (skill_text(header="disallowed-tools: Write\n"), PLAIN, "fatal warn"),
    "now automatic": (skill_text(header="disable-model-invocation: yes\n"), PLAIN, "warn warn"),
    "repair wakes tools": ("\n" + tools("Bash"), tools("Bash"), "warn warn"),
    "repair adds tools": ("\n" + tools("Read"), tools("Bash"), "fatal warn"),
    "new URL": (PLAIN, skill_text("See [it](https://example.com/a)."), "warn warn"),
    "old URL": (
        skill_text("https://example.com"),
        skill_text("(https://example.com)."),
        "pass pass",
    ),
    "beside a lock": (skill_text(LOCKED), skill_text(LOCKED.replace("End", "Stop")), "pass pass"),
    "in a lock": (skill_text(LOCKED), skill_text(LOCKED.replace("Ask", "Act")), "revise warn"),
    "lock removed": (skill_text(LOCKED), skill_text("Ask first.\n"), "revise warn"),
    "lock added": (PLAIN, skill_text(LOCKED), "revise warn"),
    "unclosed lock": (skill_text(LOCKED[:40]), skill_text(LOCKED[:40] + "x"), "revise warn"),
    "emoji": (PLAIN, skill_text("⚠\ufe0f 👩\u200d💻 1\ufe0f\u20e3 می\u200cشود"), "pass pass"),
    "old invisible": (skill_text("a\u200b"), skill_text("b\u200b"), "pass pass"),
    **{
        f"U+{ord(hidden):04X}": (PLAIN, skill_text(f"Do{hidden} it."), "revise revise")
        for hidden in "\u200b\u200d\u202e\u00ad\ufeff\ufe0f\u3164\x1b\U000e0041\U000e0100"
    },
    "hidden after emoji": (PLAIN, skill_text("⚠\ufe0f\ufe0f"), "revise revise"),
}


@pytest.mark.parametrize(("old", "new", "expected"), CASES.values(), ids=CASES)
def test_outcomes(sides, old, new, expected):
    assert outcomes(*sides(old, new)) == expected


@pytest.mark.parametrize(
    ("new", "expected"),
    [({"evals/evals.json": "[]\r\n"}, "pass pass"), ({"evals/evals.json": "{}"}, "revise warn")],
)
def test_own_evals(sides, new, expected):
    assert outcomes(*sides(PLAIN, PLAIN + "More.", {"evals/evals.json": "[]\n"}, new)) == expected


def test_deleting_a_file_with_a_lock(sides):
    assert outcomes(*sides(PLAIN, PLAIN, {"rules.md": LOCKED})) == "revise warn"


@pytest.mark.parametrize(
    ("target", "was_there", "expected"),
    [
        ("../..", False, "fatal fatal"),
        ("../..", True, "pass pass"),
        ("SKILL.md", False, "pass pass"),
    ],
)
def test_symlinks(sides, target, was_there, expected):
    before, after = sides(PLAIN, PLAIN + "More.")
    for skill in (before, after) if was_there else (after,):
        (skill.folder / "link").symlink_to(target)
    assert outcomes(before, after) == expected


def test_a_path_out_of_the_folder(sides):
    change = TargetChange({"../other/SKILL.md": ("a", "b")}, "", *sides(PLAIN, PLAIN))
    assert guard(change, by_bot=True).result == "fatal"


def test_a_person_may_add_or_delete_a_skill(tmp_path):
    skill, absent = make_skill(tmp_path / "a"), Target(tmp_path / "b", "skills/demo")
    assert outcomes(absent, skill).endswith(" pass")
    assert outcomes(skill, absent).endswith(" pass")


def test_warnings_name_the_url_and_the_entry(sides):
    new = tools("Bash(git log *)") + "See https://example.com/a."
    verdict = guard(TargetChange.between(*sides(PLAIN, new), ""), by_bot=True)
    assert verdict.warnings == (
        "`allowed-tools` is wider: it now pre-approves `Bash(git log *)`.",
        "A new URL: `https://example.com/a`.",
    )
