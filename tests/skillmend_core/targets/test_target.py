import pytest

from skillmend_core.errors import UsageError
from skillmend_core.settings import Settings
from skillmend_core.targets.discovery import find_targets
from skillmend_core.targets.target import MAX_FILE_BYTES, Target, mirror_paths
from tests.support.repos import write
from tests.support.skills import make_skill, skill_text


def paths(root, mirrors=None):
    return [skill.path for skill in find_targets(root, Settings(mirrors=mirrors or {}))]


def test_finds_skills_in_hidden_folders_but_not_in_dependencies(tmp_path):
    folders = [".claude/skills/a", "plugins/p/skills/b", "node_modules/c", "env/lib/d", ".git/e"]
    write(tmp_path, {f"{folder}/SKILL.md": "x" for folder in folders} | {"env/pyvenv.cfg": ""})
    assert paths(tmp_path) == folders[:2]


def test_a_symlinked_skill_is_found_once_and_loops_end(tmp_path):
    make_skill(tmp_path)
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/skills").symlink_to("../skills")
    (tmp_path / "skills/again").symlink_to("demo")
    (tmp_path / "skills/loop").symlink_to("loop")
    assert paths(tmp_path) == ["skills/demo"]


def test_a_skill_outside_the_root_is_not_its_own(tmp_path):
    outside = make_skill(tmp_path / "other")
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo/demo").symlink_to(outside.folder)
    assert paths(tmp_path / "repo") == []


def test_a_declared_mirror_is_the_same_skill(tmp_path):
    skill = make_skill(tmp_path)
    write(tmp_path, {".agents/skills/demo/SKILL.md": skill.text})
    mirrors = {"skills": [".agents/skills"]}
    assert paths(tmp_path, mirrors) == ["skills/demo"]
    assert mirror_paths(skill, mirrors) == [".agents/skills/demo"]


def test_own_files_leave_out_links_hidden_files_and_nested_skills(tmp_path):
    files = {"references/a.md": "a", ".notes.md": "", ".cache/b.md": "", "inner/SKILL.md": ""}
    skill = make_skill(tmp_path, files=files)
    (skill.folder / "link.md").symlink_to("references/a.md")
    assert skill.files == list(skill.texts) == ["SKILL.md", "references/a.md"]
    assert skill.symlinks == ["link.md"]


def test_a_skill_at_the_root_owns_only_what_it_names(tmp_path):
    text = skill_text("See [the guide](docs/guide.md).\n")
    write(tmp_path, {"SKILL.md": text, "docs/guide.md": "", "README.md": "", "scripts/a.sh": ""})
    (skill,) = find_targets(tmp_path, Settings())
    assert (skill.name, skill.files) == ("demo", ["SKILL.md", "docs/guide.md", "scripts/a.sh"])


@pytest.mark.parametrize("name", ["SKILL.md", "skill.md"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_reads_files_as_people_save_them(tmp_path, name, start, line_end):
    text = skill_text(header="allowed-tools: Read, Bash(git add *)\n")
    write(tmp_path, {f"demo/{name}": start + text.replace("\n", line_end)})
    (skill,) = find_targets(tmp_path, Settings())
    assert (skill.text, skill.allowed_tools) == (text, ["Read", "Bash(git add *)"])


def test_a_skill_that_does_not_exist_is_empty(tmp_path):
    skill = Target(tmp_path, "gone")
    assert (skill.text, skill.texts, skill.description) == ("", {}, "")


def test_refuses_a_huge_file(tmp_path):
    with pytest.raises(UsageError, match="over 10 MB"):
        make_skill(tmp_path, b"x" * (MAX_FILE_BYTES + 1)).document("SKILL.md")
