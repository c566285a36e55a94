"""Loading, arguments, the kinds other than skills, and rules that are turned off."""

import pytest

from gates.skill_review.lint import lint, new_problems
from gates.skill_review.lint.repeats import passages
from skillmend_core.settings import LintSettings, SizeBudget
from skillmend_core.targets.target import Target
from tests.support.repos import write
from tests.support.skills import make_skill, skill_text

SIZE = SizeBudget()
HINT = "argument-hint: <from>\n"
AGENT, COMMAND = ".claude/agents/a.md", ".claude/commands/a.md"


def rules(target, **settings):
    return [problem.rule for problem in lint(target, SIZE, LintSettings(**settings))]


@pytest.mark.parametrize(
    ("tools", "body", "is_refused"),
    [
        ("", "```!\ngh release list || echo none\n```", True),
        ("", "```markdown\nIssues: !`gh issue list`\n```", True),
        ("", "Mark it with ` !` after the type, as in `feat`.", True),
        ("Bash(cat *)", '!`cat "$STYLE/notes.md"`', True),
        ("Bash(git *)", "!`git log $(git describe)`", True),
        ("", "!`git log -1 | head -1 2>/dev/null || true`", False),
        ("", "!`cat ${CLAUDE_SKILL_DIR}/SKILL.md` and !`echo $ARGUMENTS '$x'`", False),
        ("Bash(gh *)", "!`gh issue list`", False),
        ("Bash", "!`cat $FILE`", False),
        ("", "Done!`a` and `b`", False),
    ],
)
def test_a_command_that_runs_on_load(tmp_path, tools, body, is_refused):
    skill = make_skill(tmp_path, skill_text(body, f"allowed-tools: {tools}\n"))
    assert rules(skill) == ["run-on-load"] * is_refused


@pytest.mark.parametrize(
    ("header", "body", "count"),
    [
        (HINT, "```bash\nls | awk '{print $2}'\n```\n\nA build costs $0.40.", 2),
        (HINT, '```sh\nlog() {\n  echo "$1"\n}\n```', 1),
        ("", "Find $ARGUMENTS:\n\n```sql\nSELECT a WHERE id = $1\n```", 1),
        (HINT, "Compare $0 with `$1`.\n\n```sh\ngit diff $0 | awk '{print \\$2}'\n```", 0),
        ("", "A build costs $0.40.", 0),
    ],
)
def test_a_dollar_and_a_digit_that_is_no_argument(tmp_path, header, body, count):
    assert rules(make_skill(tmp_path, skill_text(body, header))) == ["argument"] * count


def test_links_through_variables(tmp_path):
    body = (
        "Read [a](${CLAUDE_PLUGIN_ROOT}/docs/gone.md) and [b](${CLAUDE_PLUGIN_ROOT}/docs/b.md).\n"
        "Read `${CLAUDE_PLUGIN_ROOT}/lib/gone.py` and `${CLAUDE_SKILL_DIR}/gone.md`.\n"
        "Write `${CLAUDE_SKILL_DIR}/new.md`. See `${CLAUDE_PLUGIN_DATA}/notes.md`.\n"
    )
    assert rules(make_skill(tmp_path, skill_text(body))) == ["dead-link"]
    write(tmp_path, {".claude-plugin/plugin.json": "{}", "docs/b.md": ""})
    assert rules(make_skill(tmp_path, skill_text(body))) == ["dead-link"] * 3


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".gemini/skills/a", "---\ndescription: b\n---\n", [("name", "error")]),
        (".codex/skills/a", "---\ndescription: b\n---\n", [("name", "warning")]),
        (".codex/skills/a", "---\nname: a\n---\n", [("description", "error")]),
        (".gemini/skills/a", "\ufeff--- \nname: a\ndescription: b\n---\n", []),
        (COMMAND, "Ship $ARGUMENTS.", []),
        (COMMAND, "---\nallowed-tools: Read\n---\nRun `make a`.", [("allowed-tools", "warning")]),
        (COMMAND, "---\ndescription: a\nstray\n---\n", [("frontmatter", "error")]),
        (AGENT, "---\nname: Other\ndescription: <example>a</example>\ncolor: red\n---\n", []),
        (AGENT, "---\ndescription: b\n---\n", [("name", "error")]),
        (
            AGENT,
            "---\nname: a\ndescription: b\nallowed-tools: Read\n---\n",
            [("misspelt-key", "warning")],
        ),
        ("AGENTS.md", "---\nA rule above, not frontmatter. !`make a` costs $1.50.", []),
        ("AGENTS.md", "@docs/gone.md @~/mine.md `@a.md` @alice", [("dead-link", "warning")]),
        ("AGENTS.md", "abc " * 2100, [("size", "warning")]),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_each_kind_and_client_has_its_own_rules(tmp_path, path, text, expected):
    write(tmp_path, {path if path.endswith(".md") else f"{path}/SKILL.md": text})
    assert [(p.rule, p.severity) for p in lint(Target(tmp_path, path), SIZE)] == expected


@pytest.mark.parametrize(
    ("old", "added", "repeats"),
    [
        ("- Run tests with `mise`.", "Always run the tests with mise!", True),
        ("- コミットの前にテストを実行する。", "- コミットの前にテストを実行する", True),
        ("- Run tests with `mise`.", "- Never run tests with `mise`.", False),
        ("- Use pnpm, not npm.", "- Use npm, not pnpm.", False),
        ("Run these three commands:", "Run these three commands:", False),
    ],
)
def test_instructions_may_not_gain_a_line_that_repeats_another(tmp_path, old, added, repeats):
    write(tmp_path, {"a/AGENTS.md": old, "b/AGENTS.md": f"{old}\n\n## More\n\n{added}\n"})
    new = new_problems(*(Target(tmp_path / side, "AGENTS.md") for side in "ab"), SIZE)
    assert [(problem.rule, problem.line) for problem in new] == [("repeated-line", 5)] * repeats


def test_a_rule_can_be_turned_off_everywhere_or_for_one_file(tmp_path):
    dead = "See [it](gone.md).\n"
    skill = make_skill(tmp_path, skill_text(dead), {"a.md": dead})
    assert len(rules(skill)) == len(rules(skill, off_in={"other": ["dead-link"]})) == 2
    assert len(rules(skill, off_in={"skills/demo/a.md": ["dead-link"]})) == 1
    assert rules(skill, off=["Dead-Link"]) == rules(skill, off_in={"skills/*": ["dead-link"]}) == []
    comment = "<!-- skillmend:disable size, dead-link -->\n"
    assert len(rules(make_skill(tmp_path, skill_text(comment + dead), {"a.md": dead}))) == 1
    misspelt = skill_text("<!-- skillmend:disable sise -->")
    assert rules(make_skill(tmp_path / "b", misspelt)) == ["unknown-rule"]


@pytest.mark.parametrize("rule", ["─" * 63, f"{'━' * 40} NEXT {'━' * 40}", "=-" * 60])
def test_a_drawn_line_is_no_repeated_passage(tmp_path, rule):
    skill = make_skill(tmp_path, skill_text(f"One.\n\n{rule}\n\nTwo.\n\n{rule}\n"))
    assert list(passages(skill)) == []
