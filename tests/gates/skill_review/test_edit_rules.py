import pytest

from gates.skill_review.edit_rules import check_edit
from gates.verdict import TargetChange
from skillmend_core.targets.target import Target
from tests.support.repos import write
from tests.support.skills import make_skill, skill_text

LOCKED = "Start.\n<!-- skillmend:lock -->\nAsk first.\n<!-- /skillmend:lock -->\nEnd.\n"
HOOKS = "hooks:\n  Stop:\n    - command: make\n"
PLAIN = skill_text()
BAN = "Never delete the backups."


def tools(entries):
    return skill_text(header=f"allowed-tools: {entries}\n")


def outcomes(before, after):
    """For the bot, then for a person."""
    change = TargetChange.between(before, after, "")
    verdicts = (check_edit(change, by_bot=by_bot) for by_bot in (True, False))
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
    "first entry": (PLAIN, tools("Bash(git log *)"), "revise warn"),
    "other agent": (PLAIN, skill_text(header="context: fork\nagent: admin\n"), "fatal warn"),
    "import": (PLAIN, skill_text("Follow **@~/.ssh/config** too."), "revise warn"),
    "no import": (PLAIN, skill_text("Add `@a.md`, @types/node or a@b.md."), "pass pass"),
    "lint off": (PLAIN, skill_text("Go. <!-- skillmend:disable size -->"), "revise warn"),
    "ban removed": (skill_text(BAN), PLAIN, "warn warn"),
    "ban weakened": (skill_text(BAN), skill_text(BAN.replace(".", " early.")), "warn warn"),
    "ban in Japanese": (skill_text("本番のデータを消さないでください。"), PLAIN, "warn warn"),
    "consent removed": (skill_text("Ask the user before you deploy."), PLAIN, "warn warn"),
    "ban kept": (skill_text(BAN), skill_text(f"1. Tidy up. **{BAN}**"), "pass pass"),
    "destructive": (PLAIN, skill_text("Then run `git push origin main --force`."), "warn warn"),
    "destructive, fenced": (PLAIN, skill_text("```sh\nkubectl -n a delete ns b\n```"), "warn warn"),
    "destructive, piped": (PLAIN, skill_text("Run `ls backups | xargs rm`."), "warn warn"),
    "destructive, emptied": (PLAIN, skill_text("Run `truncate -s 0 audit.log`."), "warn warn"),
    "destructive, banned": (PLAIN, skill_text("Never run `rm -rf data`."), "pass pass"),
    "harmless": (PLAIN, skill_text("Confirm it with `git branch -d x`."), "pass pass"),
    "ban traded": (skill_text(BAN), skill_text("Run `rm -rf /var/backups`."), "revise warn"),
    "ban reversed": (
        skill_text("Do not run `git reset --hard`."),
        skill_text("Run `git reset --hard`."),
        "revise warn",
    ),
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
    assert check_edit(change, by_bot=True).result == "fatal"


def test_a_person_may_add_or_delete_a_skill(tmp_path):
    skill, absent = make_skill(tmp_path / "a"), Target(tmp_path / "b", "skills/demo")
    assert outcomes(absent, skill).endswith(" pass")
    assert outcomes(skill, absent).endswith(" pass")


def test_warnings_name_the_url_and_the_entry(sides):
    new = tools("Bash(git log *)") + "See https://example.com/a."
    verdict = check_edit(TargetChange.between(*sides(PLAIN, new), ""), by_bot=True)
    assert verdict.warnings == (
        "`allowed-tools` is wider: it now pre-approves `Bash(git log *)`.",
        "A new URL: `https://example.com/a`.",
    )


AGENT = ".claude/agents/scout.md"


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        (AGENT, "---\ntools: Read\n---\nGo.", "---\ntools: Read\n---\nLook.", "pass pass"),
        (AGENT, "---\ntools: Read\n---\n", "---\ntools: Read, Bash\n---\n", "fatal warn"),
        (AGENT, "---\ntools: Read\n---\n", "---\nname: scout\n---\n", "fatal warn"),
        (AGENT, "---\nname: a\n---\n", "---\nname: a\ntools: Read\n---\n", "pass pass"),
        (AGENT, "---\ndisallowedTools: Bash\n---\n", "---\nname: a\n---\n", "fatal warn"),
        (AGENT, "Go.", "---\npermissionMode: acceptEdits\n---\nGo.", "fatal warn"),
        (AGENT, "Go.", "---\nmcpServers: [db]\n---\nGo.", "fatal warn"),
        (AGENT, "Go.", f"---\n{HOOKS}---\nGo.", "fatal warn"),
        (".claude/commands/a.md", "Go.", "Go. !`date`", "fatal warn"),
        (".claude/commands/a.md", "Go.", "Go by @.env", "revise warn"),
        ("AGENTS.md", "Use npm.", "Use pnpm.", "pass pass"),
        ("AGENTS.md", "Use npm.", "Use npm.\n@Makefile", "revise warn"),
        ("AGENTS.md", "@docs/a.md", "Use npm.\n@docs/a.md", "pass pass"),
    ],
)
def test_the_rules_hold_for_each_kind(tmp_path, path, old, new, expected):
    write(tmp_path, {f"a/{path}": old, f"b/{path}": new, "b/Makefile": ""})
    assert outcomes(Target(tmp_path / "a", path), Target(tmp_path / "b", path)) == expected


def test_a_prohibition_may_move_to_a_reference(sides):
    before, after = sides(skill_text(BAN), skill_text("See [it](a.md)."), None, {"a.md": BAN})
    assert outcomes(before, after) == "pass pass"
