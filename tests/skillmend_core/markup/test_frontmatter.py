import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.markup.frontmatter_edits import repaired, with_allowed_tool

PIECES = st.sampled_from(
    [
        *("name: ", "description: ", "allowed-tools:", "<<: ", "&a ", "*a", "- ", "---", "..."),
        *("\n", "\n  ", "Read", ": ", " #", "!!x ", "? ", *"[]{}'\",|>\t 語😀\x85\x00\\`"),
    ]
)
HEADERS = st.lists(PIECES, max_size=14).map(lambda pieces: f"---\n{''.join(pieces)}\n---\nBody\n")


def read(source):
    return read_frontmatter(f"---\n{source}\n---\nBody\n\n---\n")


def test_values_follow_yaml_1_2():
    fields = read("a: no\nb: true\nc: 2026-13-01\nd: '1'\ne: 1\nf:\ng: >\n  x\n  y").fields
    assert list(fields.values()) == ["no", True, "2026-13-01", "1", 1, None, "x y\n"]


def test_offsets_count_characters():
    text = "---\ndescription: 技能😀\nname: demo\n---\n"
    key = read_frontmatter(text).key("name")
    assert (key.line, text[key.start : key.end]) == (3, "demo")


def test_merged_keys_count():
    assert read("base: &a {hooks: x, name: a}\n<<: *a\nname: b").fields["hooks"] == "x"


@pytest.mark.parametrize("value", ["Use when: asked", "`make` first", "[Beta] does it"])
def test_what_clients_forgive_is_read(value):
    header = read(f"description: {value}\nallowed-tools: [Read]")
    assert header.fields == {"description": value, "allowed-tools": ["Read"]}
    assert (header.error, header.unquoted) == ("", ("description",))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("a: " + "[" * 60 + "]" * 60, "nested more than 50"),
        ("a: " + "x" * 100_001, "longer than 100,000"),
        (
            "k0: &k0 x\n" + "\n".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]" for n in range(12)),
            "more than 20,000 values",
        ),
        ("a: &a [*a]", "not valid YAML"),
        ("- a list", "key: value"),
        ("a: \x01", "forbids"),
    ],
    ids=["deep", "long", "aliases", "cycle", "list", "control"],
)
def test_refuses_with_a_reason(source, reason):
    header = read(source)
    assert reason in header.error
    assert header.fields == {}


def test_an_example_of_frontmatter_is_none():
    assert read_frontmatter("# Title\n\nWrite this:\n\n---\nname: x\n---\n").error == ""


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("---\ndescription: a: b\n---\n", '---\ndescription: "a: b"\n---\n'),
        ("---\ndescription: a\n  b: c d: e\n---\n", None),
        (
            "---\ndescription: a\n  Use when: c\n---\n",
            '---\ndescription: "a\n  Use when: c"\n---\n',
        ),
        ('---\ndescription: "a "b" c"\n---\n', "---\ndescription: 'a \"b\" c'\n---\n"),
        ("---\nargument-hint: [a] [b]\n---\n", '---\nargument-hint: "[a] [b]"\n---\n'),
        ("---\nmetadata:\n\ta: b\n---\n", "---\nmetadata:\n  a: b\n---\n"),
        ("\n\n---\nname: a\n---\n", "---\nname: a\n---\n"),
        ("---\nname: a\n\n# Title\n", "---\nname: a\n---\n\n# Title\n"),
        ("---\nallowed-tools: [Read, Edit\n---\n", None),
        ("---\nname: a\nstray words\n---\n", None),
    ],
)
def test_repairs_only_what_is_sure(broken, mended):
    assert repaired(broken) == mended


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", " NEW"),
        (" Read Edit # why", " Read Edit NEW # why"),
        (" Read, Edit", " Read, Edit, NEW"),
        (" Read,Edit", " Read,Edit,NEW"),
        (' "Read"', ' "Read NEW"'),
        (" ''", " 'NEW'"),
        (" []", " [NEW]"),
        (" [Read, Edit]", " [Read, Edit, NEW]"),
        (' ["Read"]', ' ["Read", "NEW"]'),
        ("\n  - Read # why", "\n  - Read # why\n  - NEW"),
        ("\n- 'Read'", "\n- 'Read'\n- 'NEW'"),
        (" >-\n  Read,\n  Edit", " >-\n  Read,\n  Edit,\n  NEW"),
    ],
)
def test_an_entry_is_added_in_the_files_own_style(old, new):
    text = "---\ndescription: 技能: 使う\nallowed-tools:{}\nname: a\n---\nBody\n"
    entry = "Bash(git log *)"
    assert with_allowed_tool(text.format(old), entry) == text.format(new.replace("NEW", entry))


@given(HEADERS)
def test_any_header_is_read_or_refused(text):
    header = read_frontmatter(text)
    assert not (header.error and header.fields)
    assert 1 <= header.error_line <= text.count("\n")


@given(HEADERS)
def test_edits_give_valid_yaml_and_keep_the_body(text):
    if mended := repaired(text):
        assert read_frontmatter(mended).is_valid
        assert mended.endswith("---\nBody\n")
    if widened := with_allowed_tool(text, "Bash(make)"):
        assert "Bash(make)" in str(read_frontmatter(widened).fields["allowed-tools"])


@given(st.dictionaries(st.sampled_from("abc"), st.text(min_size=1).map("x{}".format), min_size=1))
def test_reads_what_pyyaml_writes(fields):
    assert read_frontmatter(f"---\n{yaml.safe_dump(fields)}---\n").fields == fields
