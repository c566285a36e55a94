import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.targets.edit import BadEdit
from skillmend_core.targets.target import Target
from tests.support.repos import write
from triage.trim.cuts import Cut, edits_for, passages
from triage.trim.preserved import lost

HEAD = "---\nname: a\ndescription: Does a.\n---\n"
BODY = "# A\n\n1. Run `make`.\n2. Tell the user.\n\n## Errors\n\nSee [the list](docs/list.md).\n"
PIECES = [
    "# T",
    "- a",
    "  - b",
    "1. c",
    "",
    "```",
    "````",
    "~~~",
    "text",
    "    code",
    "\u2028",
    " ",
]


def cut(first, last, fate, text="", file=""):
    return Cut(first=first, last=last, fate=fate, file=file, text=text, reason="")


def trimmed(folder, body, *cuts):
    write(folder, {"a/SKILL.md": HEAD + body})
    return {edit.file: edit.new for edit in edits_for(Target(folder, "a"), "SKILL.md", cuts)}


@given(st.lists(st.sampled_from(PIECES)).map("\n".join))
def test_passages_lose_nothing(text):
    assert "".join(passages(text)) == text


def test_a_code_block_is_one_passage():
    assert passages("a\n\n```\n# x\n\n- y\n```\n\nb\n") == [
        "a\n\n",
        "```\n# x\n\n- y\n```\n\n",
        "b\n",
    ]


def test_moved_text_is_copied_and_its_links_still_lead_there(tmp_path):
    pointer = "On an error, read [errors](references/errors.md)."
    files = trimmed(tmp_path, BODY, cut(4, 5, "moved", pointer, "references/errors.md"))
    assert files == {
        "SKILL.md": f"{HEAD}# A\n\n1. Run `make`.\n2. Tell the user.\n\n{pointer}\n",
        "references/errors.md": "## Errors\n\nSee [the list](../docs/list.md).\n",
    }


def test_a_dropped_last_item_keeps_the_gap_before_the_next_section(tmp_path):
    assert "`make`.\n\n## Errors" in trimmed(tmp_path, BODY, cut(3, 3, "dropped"))["SKILL.md"]


@pytest.mark.parametrize(
    ("body", "cuts", "fault"),
    [
        (BODY, [cut(2, 3, "dropped"), cut(3, 4, "dropped")], "overlaps"),
        (BODY, [cut(5, 9, "dropped")], "out of range"),
        (BODY, [cut(4, 5, "moved", "See below.", "references/e.md")], "Nothing links"),
        ("Use $ARGUMENTS.\n", [cut(1, 1, "moved", "[x](x.md)", "x.md")], "only in SKILL.md"),
    ],
)
def test_a_cut_that_would_lose_something_is_refused(tmp_path, body, cuts, fault):
    with pytest.raises(BadEdit, match=fault):
        trimmed(tmp_path, body, *cuts)


def test_commands_paths_and_numbers_must_survive():
    old = "1. Run `make ship`, read conf/app.toml and wait 30 s.\n\n```sh\nrm -r out\n```\n"
    assert lost(old, "Wait 300 s.") == ["rm -r out", "make ship", "conf/app.toml", "30"]
    assert lost(old, "Wait 30 s after `make ship` (conf/app.toml), then `rm -r out`.") == []


@pytest.mark.parametrize(
    ("old", "new", "gone"),
    [
        ("Edit /etc/hosts and ~/.ssh/config.", "Edit them.", ["/etc/hosts", "~/.ssh/config"]),
        ("Run `make deploy`.", "Run `make deploy-prod`.", ["make deploy"]),
        ("Write out/prod/app.toml", "Write out/dev/app.toml", ["out/prod/app.toml"]),
        ("Use v2, $STAGE, .env and --dry-run", "Go", ["v2", "$STAGE", ".env", "--dry-run"]),
        ("設定はconfig.yamlを読む", "設定を読む", ["config.yaml"]),
        ("設定はconfig.yaml を読む", "config.yamlを読む", []),
        ("See [a](references/a.md), and/or wait...then ask", "See [a](a.md)", []),
    ],
)
def test_what_is_written_without_backticks_must_survive_whole(old, new, gone):
    assert lost(old, new) == gone


@given(st.text("ab1v /.-$`~[]()\n設"))
def test_an_unchanged_text_loses_nothing(text):
    assert lost(text, text) == []


@pytest.mark.parametrize("item", ["- ```sh\n  make\n  ```\n", "1. ~~~\n   make\n\n   ~~~\n"])
def test_a_fence_may_open_on_a_list_items_first_line(item):
    assert passages(f"{item}\n# Next\n\nLast.\n") == [f"{item}\n", "# Next\n\n", "Last.\n"]
    assert lost(item, "Build it.") == ["make"]


def test_only_a_skill_has_references_to_move_text_to(tmp_path):
    (tmp_path / "AGENTS.md").write_text("One.\n\nTwo.\n")
    move = Cut(first=2, last=2, fate="moved", file="a.md", text="[a](a.md)", reason="")
    with pytest.raises(BadEdit, match="no other file"):
        edits_for(Target(tmp_path, "AGENTS.md"), "AGENTS.md", [move])
