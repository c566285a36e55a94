import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.targets.edit import BadEdit, Edit, apply_edits
from skillmend_core.targets.target import Target
from tests.support.repos import write

BYTES = st.lists(
    st.sampled_from([b"a", b" ", b"\t", b"\n", b"\r\n", b"\r", b"\xff", "\ufeff語".encode()])
).map(b"".join)


def skill_at(folder):
    return Target(folder.parent, folder.name)


def edited(folder, data, old, new):
    write(folder, {"SKILL.md": data})
    apply_edits(skill_at(folder), [Edit(file="SKILL.md", old=old, new=new)])
    return (folder / "SKILL.md").read_bytes()


@given(BYTES, BYTES, st.text("xy語\\1 ", max_size=5))
def test_every_other_byte_is_kept(tmp_path_factory, before, after, new):
    result = edited(tmp_path_factory.getbasetemp() / "edit", before + b"OLD" + after, "OLD", new)
    assert result == before + new.encode() + after


@pytest.mark.parametrize("quoted", ["\n", "\r\n"])
@pytest.mark.parametrize("saved", [b"\n", b"\r\n"])
def test_new_lines_end_as_the_files_do(tmp_path, quoted, saved):
    old, new = quoted.join("ab"), quoted.join("axb")
    assert edited(tmp_path, b"a%bb%b" % (saved, saved), old, new) == saved.join(
        b"a x b ".split(b" ")
    )


def test_mixed_line_ends_inside_the_quoted_text_are_kept(tmp_path):
    assert edited(tmp_path, b"a\r\nb\nc\r\nd", "a\nb\nc\nd", "a\nB\nc\nd") == b"a\r\nB\nc\r\nd"


def test_a_new_file_gets_its_folder(tmp_path):
    apply_edits(skill_at(tmp_path), [Edit(file="./references/new.md", old="", new="Text\n")])
    assert (tmp_path / "references/new.md").read_bytes() == b"Text\n"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("SKILL.md", "absent", "x"),
        ("SKILL.md", "twice", "x"),
        ("SKILL.md", "aa", "x"),
        ("SKILL.md", "", "x"),
        ("SKILL.md", "Stop.", "Stop. Ask."),
        ("skill.md", "", "x"),
        ("run.sh", "", "x"),
        ("../other.md", "", "x"),
        (".hidden/a.md", "", "x"),
        ("SKILL.md/a.md", "", "x"),
        ("link.md", "Outside", "x"),
    ],
)
def test_a_bad_edit_changes_nothing(tmp_path, file, old, new):
    files = {"skill/SKILL.md": "First twice twice aaa Stop. Ask.", "outside.md": "Outside"}
    write(tmp_path, files)
    (tmp_path / "skill/link.md").symlink_to("../outside.md")
    edits = [Edit(file="SKILL.md", old="First", new="Second"), Edit(file=file, old=old, new=new)]
    with pytest.raises(BadEdit):
        apply_edits(skill_at(tmp_path / "skill"), edits)
    assert {name: (tmp_path / name).read_text() for name in files} == files
    assert len(list(tmp_path.rglob("*"))) == 4
