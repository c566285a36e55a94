import pytest

from skillmend_core.allowed_tools import covers
from skillmend_core.targets.edit import apply_edits
from skillmend_core.targets.mechanical import (
    MAX_LINKS,
    Fault,
    denied_faults,
    edits_for_fault,
)
from skillmend_core.targets.target import Target
from tests.support.repos import write
from tests.support.skills import faults, make_skill, skill_text

READ = "allowed-tools: Read\n"
MAKE = "Bash(make test)"


def mended(skill, fault):
    apply_edits(skill, edits_for_fault(skill, fault))
    return Target(skill.root, skill.path)


def entries(root, body, command, header=READ):
    skill = make_skill(root, skill_text(body, header))
    return [fault.subject for fault in denied_faults(skill, command)]


@pytest.mark.parametrize(
    ("body", "command", "expected"),
    [
        ("Run `git diff --stat`.", "git diff --stat", ["Bash(git diff --stat)"]),
        ("Run `git diff --stat`.", "git diff --stat main", ["Bash(git diff --stat *)"]),
        ("Run `gh pr view <number>`.", "gh pr view 12", ["Bash(gh pr view *)"]),
        ("Run `git log`, then run `git log -3 REF`.", "git log -3 a", ["Bash(git log -3 *)"]),
        ("Run `make test && npm ci`.", "make test && npm ci", ["Bash(make test)", "Bash(npm ci)"]),
        ("Branch: !`git describe`", "git describe", ["Bash(git describe)"]),
        ("Run `git diff --stat`.", "git diff", []),
        ("Run `make test`.", "make test deploy", []),
        ("Check the history.", "git log", []),
        ("Never run `git log`.", "git log", []),
        ("Run `git log`. Never run `git log -p`.", "git log -3", []),
        ("Run `python check.py`.", "python check.py", []),
        ("Run `bash check.sh`.", "bash check.sh", []),
        ("Run `rm -rf build`.", "rm -rf build", []),
        ("Run `git push origin main`.", "git push origin main", []),
    ],
)
def test_a_denial_earns_the_narrowest_entry_or_none(tmp_path, body, command, expected):
    assert entries(tmp_path, body, command) == expected


@pytest.mark.parametrize("key", ["allowed-tools", "disallowed-tools"])
def test_what_the_skill_has_decided_is_no_fault(tmp_path, key):
    assert entries(tmp_path, "Run `git log`.", "git log", f"{key}: Bash(git *)\n") == []


def test_broken_frontmatter_explains_a_denial(tmp_path):
    text = '---\ndescription: "a "b" c"\nallowed-tools: Bash(make *)\n---\n'
    skill = make_skill(tmp_path, text)
    (fault,) = denied_faults(skill, "make test")
    assert covers(mended(skill, fault).allowed_tools, "make test")
    assert denied_faults(skill, "rm x") == []


@pytest.mark.parametrize("subject", ["Bash", "Bash(rm *)", "Bash(git *)", "Bash(git status)"])
def test_a_fault_from_an_issue_is_not_trusted(tmp_path, subject):
    skill = make_skill(tmp_path, skill_text("Run `git log`, then run `rm x`.", READ))
    assert edits_for_fault(skill, Fault("allowed-tools", "SKILL.md", subject)) == []
    assert edits_for_fault(skill, Fault("dead-link", "../other.md", subject)) == []


BROKEN = """\
---
description: 技能: use it
allowed-tools:
  - Read
---
Read [old/api.md](old/api.md#top), or [the
same](old/api.md#top).  \nCaf<E9> au lait\t
Read [the other][x] and `reference/api.md`.
Run `make test`.

[x]: <api.md> "Title"
"""
MENDED = """\
---
description: "技能: use it"
allowed-tools:
  - Read
  - Bash(make test)
---
Read [old/api.md](references/api.md#top), or [the
same](references/api.md#top).  \nCaf<E9> au lait\t
Read [the other][x] and `references/api.md`.
Run `make test`.

[x]: <references/api.md> "Title"
"""


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_mending_keeps_every_other_byte(tmp_path, start, line_end):
    def saved(text):
        text = start + text.replace("\n", line_end).replace("lait\t\r\n", "lait\t\n")
        return text.encode().replace(b"<E9>", b"\xe9")

    skill = make_skill(tmp_path, saved(BROKEN), {"references/api.md": ""})
    found = faults(skill)
    assert [fault.rule for fault in found] == ["frontmatter", "dead-link", "allowed-tools"]
    for fault in found:
        skill = mended(skill, fault)
        assert fault not in faults(skill)
        assert edits_for_fault(skill, fault) == []
    assert (skill.folder / "SKILL.md").read_bytes() == saved(MENDED)


def test_links_past_the_limit_are_the_next_fault(tmp_path):
    names = [f"page{number}.md" for number in range(MAX_LINKS + 1)]
    text = skill_text("".join(f"Read [it](old/{name}).\n" for name in names))
    skill = make_skill(tmp_path, text, {f"references/{name}": "" for name in names})
    [first] = faults(skill)
    assert [fault.subjects for fault in faults(mended(skill, first))] == [[f"old/{names[-1]}"]]


def test_a_command_is_listed_once_and_a_denial_may_still_earn_its_arguments(tmp_path):
    skill = make_skill(tmp_path, skill_text("Run `git log`.", READ))
    assert [fault.subject for fault in faults(skill)] == ["Bash(git log)"]
    (fault,) = denied_faults(skill, "git log -3")
    assert mended(skill, fault).allowed_tools == ["Read", "Bash(git log *)"]


def test_a_first_entry_is_added_only_where_it_cannot_stop_the_model_from_loading_it(tmp_path):
    assert entries(tmp_path, "Run `make test`.", "make test", header="") == []
    assert (
        edits_for_fault(Target(tmp_path, "skills/demo"), Fault("allowed-tools", "SKILL.md", MAKE))
        == []
    )
    manual = "disable-model-invocation: true\n"
    skill = make_skill(tmp_path, skill_text("Run `make test`.\n", manual))
    (fault,) = denied_faults(skill, "make test")
    assert mended(skill, fault).allowed_tools == [MAKE]


@pytest.mark.parametrize(
    "command",
    ["pytest -q && rm x", "pytest -q $FILE", "pytest -q $(cat list)", "pytest -q > out.txt"],
)
def test_no_entry_is_added_if_the_command_would_still_be_denied(tmp_path, command):
    assert entries(tmp_path, "Run `pytest -q`.", command) == []


def test_a_command_gets_an_entry_and_a_sub_agent_or_instructions_never(tmp_path):
    paths = [".claude/commands/a.md", ".claude/agents/a.md", "AGENTS.md"]
    write(tmp_path, dict.fromkeys(paths, f"---\n{READ}---\nRun `make test`.\n"))
    found = [denied_faults(Target(tmp_path, path), "make test") for path in paths]
    assert found == [[Fault("allowed-tools", "a.md", MAKE)], [], []]


def test_a_quoted_description_is_indented(tmp_path):
    skill = make_skill(tmp_path, '---\nname: demo\ndescription: "Say \\"a\\",\nor b."\n---\n')
    assert mended(skill, *faults(skill)).description == 'Say "a", or b.'
