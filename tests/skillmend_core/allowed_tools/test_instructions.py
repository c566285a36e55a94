import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.allowed_tools.instructions import commands, may_order
from skillmend_core.markup.markdown import Sections, parse, run_on_load


def ordered(text):
    return [command.part.text for command in commands(parse(text)) if not command.forbidden]


@pytest.mark.parametrize(
    "text",
    [
        "Run `make test` first.",
        "1. Check the result with `make test`.",
        "- `make test`",
        "| Test | `make test` |\n|---|---|",
        "`make test` を実行する。",
        "运行 `make test`。",
        "Don't forget to run `make test`.",
        "- **Don't skip this** - Always run `make test`",
        "If the tests do not pass, run `make test` again.",
        "If you cannot tell:\n\n```bash\nmake test\n```",
        "Never guess. Run `make test`.",
        "```bash\n# first\nmake \\\n  test\n```",
        "```console\n$ make test\nall good here\n```",
        "Run:\n\n```\nmake test\n```",
        "1. Then:\n   ~~~sh\n   make test\n   ~~~",
        "```bash\ncheck() {\n  local a\n  make test\n}\ncheck\n```",
    ],
)
def test_an_order(text):
    assert ordered(text) == ["make test"]


@pytest.mark.parametrize(
    "text",
    [
        "Never run `make test`.",
        "If the tree is dirty do not run `make test`.",
        "If the tree is dirty, do not run `make test`.",
        "If it is dirty never run:\n\n```bash\nmake test\n```",
        "Running `make test` is forbidden.",
        "不要运行 `make test`。",
        "## Never do this\n\n```bash\nmake test\n```",
        "Do not run these:\n\n- `make test`",
        "```bash\n# Bad: too slow\nmake test\n```",
        "Ask the user to run `make test`.",
        "CI runs `make test` on each push.",
        "`make test` is slow.",
        "### `make test`",
        "Use the `name` field and call `parse()`.",
        "Run the `code-review` skill.",
        "```python\nmake = 1\n```",
        "```bash\nfeat(auth): add a login\n\nthis mends the retry.\n```",
        "The output looks like:\n\n```bash\nmake test\n```",
    ],
)
def test_no_order(text):
    assert ordered(text) == []


def test_commands_that_run_on_load():
    found = run_on_load("Done!`a`\n- Status: !`git status`\n\n```!\nmake\n```\n")
    assert [(code.line, code.text.strip()) for code in found] == [(2, "git status"), (4, "make")]


PIECES = ["Run ", "`make`", "```", "bash\n", "$ ", "- ", "# ", "> ", "[a](b)", *"\n`|。語\ufffc\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_every_command_is_on_a_line_of_the_text(text):
    assert all(1 <= command.line <= text.count("\n") + 1 for command in commands(parse(text)))


SECTION_PIECES = [
    "\n## Never\n",
    "\n# Steps\n",
    "\n```bash\n",
    "\n```\n",
    "\n- ",
    "\n\n",
    "Run ",
    "Run:\n",
    "`make a`",
    "`foo bar`",
    "`./x.sh`",
    "\nmake b",
    "\n$ foo c",
    " words.",
]


@given(st.lists(st.sampled_from(SECTION_PIECES), max_size=25).map("".join))
def test_leaving_out_sections_loses_no_order(text):
    whole, quick = parse(text), Sections(text).parse(may_order)
    assert [c for c in commands(quick) if not c.forbidden] == [
        c for c in commands(whole) if not c.forbidden
    ]
