import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.skill_review.lint import lint, new_problems
from skillmend_core.settings import SizeBudget
from skillmend_core.targets.edit import apply_edits
from skillmend_core.targets.mechanical import edits_for_fault
from skillmend_core.targets.target import Target
from tests.support.model_server import CLI_FOLDER, ModelServer
from tests.support.repos import write
from tests.support.skills import faults, make_skill, skill_text

SIZE = SizeBudget()
READ = "allowed-tools: Read\n"
PASSAGE = (
    "Before you go on, read the whole report and note every failure in it. "
    "Tell the user which of them are new since the last release."
)


def found(skill, size=SIZE):
    return [(problem.rule, problem.severity, problem.line) for problem in lint(skill, size)]


@pytest.mark.parametrize(
    "header",
    [
        "version: 1.2\norigin: team\ntools: Read\nmetadata:\n  count: 3\n",
        "argument-hint: [file]\nuser-invocable: No\neffort: xhigh\ncontext: fork\npaths: [a, b]\n",
        "allowed-tools: Bash(git log:*), Read\nlicense:\n",
    ],
)
def test_common_oddities_are_quiet(tmp_path, header):
    assert found(make_skill(tmp_path, skill_text(header=header))) == []


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        ("---\nname: demo\ndescription: a\nstray words\n---\n", "frontmatter", 4),
        ("---\nname: demo\n", "frontmatter", 1),
        ("\n" + skill_text(), "frontmatter", 1),
        ("---\nname: demo\ndescription: [a]\n---\n", "description", 3),
        (skill_text().encode("utf-16"), "encoding", 1),
    ],
)
def test_errors(tmp_path, text, rule, line):
    assert found(make_skill(tmp_path, text)) == [(rule, "error", line)]


@pytest.mark.parametrize(
    ("header", "rule"),
    [
        ("name: demo", "description"),
        ("description: a", "name"),
        ("name: other\ndescription: a", "name"),
        ("name: My--Demo\ndescription: a", "name"),
        ("name: demo\ndescription: " + "a" * 1025, "description"),
        ("name: demo\ndescription: a <b>c</b>", "description"),
        ("name: demo\ndescription: Closes issue #12 too", "description"),
        ("name: demo\ndescription: a\nwhen_to_use: " + "a" * 1536, "description"),
        ("name: demo\ndescription: Use when: asked", "frontmatter"),
        ("name: demo\ndescription: a\ndescription: b", "duplicate-key"),
        ("name: demo\ndescription: a\nallowed_tools: Read", "misspelt-key"),
        ("name: demo\ndescription: a\neffort: extreme", "field"),
        ("name: demo\ndescription: a\nuser-invocable: maybe", "field"),
        ("name: demo\ndescription: a\ncompatibility: " + "a" * 501, "field"),
        ("name: demo\ndescription: a\nallowed-tools: Bash(git log", "tool-entry"),
        ("name: demo\ndescription: a\nallowed-tools: Bash (git log)", "tool-entry"),
        ("name: demo\ndescription: a\nallowed-tools: Bash(git:* main)", "tool-entry"),
    ],
    ids=lambda value: value[-30:],
)
def test_warnings(tmp_path, header, rule):
    skill = make_skill(tmp_path, f"---\n{header}\n---\nBody\n")
    assert [problem[:2] for problem in found(skill)] == [(rule, "warning")]


def test_lower_case_file_name(tmp_path):
    write(tmp_path, {"demo/skill.md": skill_text()})
    assert found(Target(tmp_path, "demo")) == [("file-name", "warning", 1)]


def test_what_codex_asks(tmp_path):
    good = make_skill(tmp_path / "a", files={"agents/openai.yaml": "---\ninterface:\n  a: b\n"})
    bad = make_skill(
        tmp_path / "b", "\ufeff" + skill_text(), {"agents/openai.yaml": "a: b\nc: [\n"}
    )
    assert found(good) == []
    assert [(p.file, p.rule) for p in lint(bad, SIZE)] == [
        ("SKILL.md", "codex"),
        ("agents/openai.yaml", "codex"),
    ]


def test_size(tmp_path):
    skill = make_skill(tmp_path, skill_text("語" * 200), {"a.md": "word " * 200})
    assert found(skill) == []
    rules = [rule for rule, *_ in found(skill, SizeBudget(skill_tokens=199, reference_tokens=199))]
    assert rules == ["size", "size-references"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("-\n" * 596, "The file has 600 lines, 100 over the limit of 500."),
        ("abc " * 5084, "The file has about 5,100 tokens, 100 over its budget of 5,000."),
    ],
    ids=["lines", "tokens"],
)
def test_size_says_which_limit_and_by_how_much(tmp_path, body, said):
    (problem,) = lint(make_skill(tmp_path, skill_text(body)), SIZE)
    assert problem.message.startswith(said)


def test_many_references_of_a_readable_size_are_fine(tmp_path):
    files = {f"references/{number}.md": "word " * 8000 for number in range(5)}
    assert found(make_skill(tmp_path, files=files)) == []


def test_a_passage_repeats_however_it_is_wrapped(tmp_path):
    body = (
        f"{PASSAGE}\n\n## Later\n\n- First this. {PASSAGE.replace(' and ', chr(10) + '  and ')}\n"
    )
    assert found(make_skill(tmp_path, skill_text(body))) == [("repeated-passage", "warning", 9)]


@pytest.mark.parametrize(
    "body", [f"````\n```\n{PASSAGE}\n````\n", f"- ```\n  {PASSAGE}\n  ```\n", "Stop here.\n\n"]
)
def test_examples_and_short_lines_may_repeat(tmp_path, body):
    assert found(make_skill(tmp_path, skill_text(body * 2))) == []


def test_a_gap_is_named_once_with_its_remedy(tmp_path):
    body = "Run `gh pr view`.\n\nRun `gh pr view` again, as [this](more.md) says.\n"
    files = {"more.md": "```sh\nrm x\n```", "unread.md": "Run `make a`."}
    problems = lint(make_skill(tmp_path, skill_text(body, READ), files), SIZE)
    assert [(p.file, p.line, p.message) for p in problems] == [
        ("SKILL.md", 6, "`allowed-tools` does not cover `gh pr view`. Add `Bash(gh pr view *)`."),
        ("more.md", 2, "`allowed-tools` does not cover `rm x`."),
    ]


@pytest.mark.parametrize("header", ["", "allowed-tools: Bash\n", "allowed-tools: Bash(make:*)\n"])
def test_no_gap(tmp_path, header):
    assert found(make_skill(tmp_path, skill_text("Run `make test`.", header))) == []


@pytest.mark.parametrize(
    "body",
    [
        "Run `git status`.",
        "At the end, run `../demo/SKILL.md` § Unstage.",
        "Then run `scripts/steps.txt`.",
        'Stop with "Not signed in. Run `gh auth login` first."',
        "If it fails, print:\n\n> Not signed in.\n>\n> Run `gh auth login` first.",
        "Show this message:\n\n```\n$ gh auth login\n```",
        "The daemon starts with `sudo systemctl start docker`.",
    ],
)
def test_what_would_not_stall_a_run_is_no_gap(tmp_path, body):
    assert found(make_skill(tmp_path, skill_text(body, READ))) == []


@pytest.mark.parametrize(
    "body",
    [
        'Print "Checking." Then run `make test`.',
        "> Run `make test` first.",
        "To show the report, run:\n\n```\nmake test\n```",
    ],
)
def test_an_order_beside_a_message_is_still_a_gap(tmp_path, body):
    assert [p[0] for p in found(make_skill(tmp_path, skill_text(body, READ)))] == ["allowed-tools"]


@pytest.mark.parametrize(
    ("body", "is_call"),
    [
        ("Call `Skill(helper)`.", True),
        ('```\nSkill(skill="helper")\n```', True),
        ("Use the `helper` skill.", True),
        ("Invoke the helper skill.", True),
        ("Run `/helper --all`.", True),
        ("**REQUIRED:** Use tools:helper", True),
        ("Never use the `helper` skill.", False),
        ("For lint, use the `helper` skill instead.", False),
        ("The `helper` skill is older.", False),
        ("Use a helper function.", False),
    ],
)
def test_a_called_skill_needs_cover_too(tmp_path, body, is_call):
    make_skill(tmp_path, skill_text("Run `make lint`.", name="helper"), name="helper")
    problems = lint(make_skill(tmp_path, skill_text(f"Start.\n\n{body}", READ)), SIZE)
    assert [(p.line, "`make lint`" in p.message) for p in problems] == [(8, True)] * is_call


def test_calls_are_followed_through_a_cycle_with_each_skills_own_entries(tmp_path):
    middle = "Run `make b`. Use the `last` skill."
    make_skill(tmp_path, skill_text(middle, "allowed-tools: Bash(make b)\n"), name="middle")
    last = "Run `make a`, then run `make b`, then run `make c`. Use the `demo` skill."
    make_skill(tmp_path, skill_text(last), name="last")
    text = skill_text("Use the `middle` skill.", "allowed-tools: Bash(make a)\n")
    (problem,) = lint(make_skill(tmp_path, text), SIZE)
    assert "`make c`, which the skill `last` runs" in problem.message


MESSY = f"Run `make a`. See [x](gone.md).\n\n{PASSAGE}\n\n{PASSAGE}\n" + "word " * 5000


def test_line_ends_and_a_bom_change_nothing(tmp_path):
    text = skill_text(MESSY, READ)
    saved = make_skill(tmp_path / "saved", "\ufeff" + text.replace("\n", "\r\n"))
    assert lint(saved, SIZE) == lint(make_skill(tmp_path, text), SIZE) != []


def test_old_problems_do_not_count_against_a_shrinking_edit_that_moves_them(tmp_path):
    before = make_skill(tmp_path / "a", skill_text("Start.\n\n" + MESSY, READ))
    after = make_skill(tmp_path / "b", skill_text(MESSY[:-50], READ))
    assert len(lint(after, SIZE)) == 4
    assert new_problems(before, after, SIZE) == []


def test_a_new_problem_counts(tmp_path):
    before = make_skill(tmp_path / "a", skill_text(MESSY, READ))
    after = make_skill(tmp_path / "b", skill_text("Run `make b`. " + MESSY, READ))
    assert [problem.rule for problem in new_problems(before, after, SIZE)] == ["allowed-tools"]


@pytest.mark.parametrize(
    "header",
    [
        "name: demo\ndescription: a\ndisable-model-invocation: true",
        f'{READ}name: other\ndescription: "a "b" c"',
    ],
)
def test_what_a_mechanical_fix_brings_to_light_is_not_new(tmp_path, header):
    text = f"---\n{header}\n---\nRun `make a`, then run `rm b`.\n"
    before, copy = make_skill(tmp_path / "a", text), make_skill(tmp_path / "b", text)
    apply_edits(copy, edits_for_fault(copy, faults(copy)[0]))
    after = Target(copy.root, copy.path)
    assert "allowed-tools" in [problem.rule for problem in lint(after, SIZE)]
    assert new_problems(before, after, SIZE) == []


HEADER = ["name: ", "description: ", "allowed-tools: ", "Read", "a: b", "<<: ", *"\n\n[]{}'\"\t#"]
BODY = ["Run ", "`git log`", "[a](a.md)", "`reference/a.md`", "```", "!", "Skill(", *"\n-#|%\0語"]


def joined(pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@given(joined(HEADER), joined(BODY))
def test_any_skill_is_linted_and_each_fault_can_be_mended(header, body):
    text = f"---\n{header}\n---\n{body}"
    with TemporaryDirectory() as root:
        skill = make_skill(Path(root), text, {"references/a.md": ""})
        assert all(1 <= problem.line <= text.count("\n") + 1 for problem in lint(skill, SIZE))
        for fault in faults(skill)[:1]:
            apply_edits(skill, edits_for_fault(skill, fault))
            assert fault not in faults(Target(skill.root, skill.path))


LOADING = {
    "plain": "description: MARK",
    "colon": "description: MARK, when: asked",
    "hint": "description: MARK\nargument-hint: [a] [b]",
    "tick": "description: `a` MARK",
    "twice": "description: a\ndescription: MARK",
    "wrapped": "description: MARK\n  Use when: asked",
    "quotes": 'description: "MARK "a" b"',
    "star": "description: MARK\npaths: **/*.py",
    "list": "description: [MARK]",
    "stray": "description: MARK\nstray words",
    "unindented": 'description: "MARK,\nand more"',
    "indented": 'description: "MARK,\n  and more"',
}


@pytest.mark.slow
def test_errors_are_the_skills_whose_description_claude_code_loses(tmp_path, home):
    skills = [
        make_skill(home / ".claude", f"---\n{text}\n---\nBody\n".replace("MARK", f"={n}="), name=n)
        for n, text in LOADING.items()
    ]
    with ModelServer(lambda *_: "Done.") as server:
        env = server.cli_environment("claude", home)
        command = [CLI_FOLDER / "claude", "--print"]
        subprocess.run(command, input=b"Hello", cwd=tmp_path, env=env, check=True, timeout=120)
    lost = [skill.name for skill in skills if f"={skill.name}=" not in server.requests[0].prompt]
    assert [s.name for s in skills if any(p[1] == "error" for p in found(s))] == lost
