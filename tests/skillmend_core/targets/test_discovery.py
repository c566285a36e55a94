import json

import pytest

from skillmend_core.errors import UsageError
from skillmend_core.settings import Settings, parse_settings
from skillmend_core.targets.discovery import find_targets, is_excluded, matching, target_called
from skillmend_core.targets.edit import BadEdit, Edit, apply_edits
from skillmend_core.targets.target import Target
from tests.support.repos import write
from tests.support.skills import skill_text

FILES = {
    "skills/commit/SKILL.md": skill_text(name="commit"),
    "skills/commit/AGENTS.md": "A reference of the skill.\n",
    ".claude/commands/git/commit.md": "Commit.\n",
    ".claude/commands/agents/list.md": "List them.\n",
    ".claude/commands/README.md": "About these commands.\n",
    ".claude/agents/checker.md": "---\nname: code-reviewer\ndescription: Reviews.\n---\nLook.\n",
    ".claude-plugin/marketplace.json": json.dumps({"plugins": [{"source": "./plugins/agents"}]}),
    "plugins/agents/commands/ship.md": "Ship.\n",
    "plugins/kit/.claude-plugin/plugin.json": "{}",
    "plugins/kit/agents/scout.md": "Scout.\n",
    "AGENTS.md": "Use pnpm.\n",
    "CLAUDE.md": "@AGENTS.md\n",
    "web/CLAUDE.md": "@../AGENTS.md\n\nUse Vite.\n",
    "docs/commands/build.md": "A page about a command.\n",
    "docs/agents.md": "A page about agents.\n",
    "node_modules/x/AGENTS.md": "Someone else's.\n",
}


def found(root, **settings):
    return {target.path: target.kind for target in find_targets(root, Settings(**settings))}


def test_every_kind_is_found_and_nothing_else(tmp_path):
    write(tmp_path, FILES)
    assert found(tmp_path) == {
        "skills/commit": "skill",
        ".claude/commands/git/commit.md": "command",
        ".claude/commands/agents/list.md": "command",
        ".claude/agents/checker.md": "agent",
        "plugins/agents/commands/ship.md": "command",
        "plugins/kit/agents/scout.md": "agent",
        "AGENTS.md": "instructions",
        "web/CLAUDE.md": "instructions",
    }


def test_the_settings_choose_kinds_and_exclude_files(tmp_path):
    write(tmp_path, FILES)
    saved = b'targets = ["Instructions", "skill"]\nexclude = ["web/CLAUDE.md"]'
    chosen = find_targets(tmp_path, parse_settings(Settings, saved, "skillmend.toml"))
    assert [target.path for target in chosen] == ["skills/commit", "AGENTS.md"]


@pytest.mark.parametrize(
    "pointer",
    [
        "@AGENTS.md",
        "\ufeff@./AGENTS.md\r\n",
        "AGENTS.md",
        "# CLAUDE.md\n\nSee [AGENTS.md](AGENTS.md) for all instructions.\n",
    ],
)
def test_a_file_that_only_points_to_another_is_that_other(tmp_path, pointer):
    write(tmp_path, {"AGENTS.md": "Use pnpm.\n", "CLAUDE.md": pointer})
    (tmp_path / "GEMINI.md").symlink_to("CLAUDE.md")
    [target] = targets = find_targets(tmp_path, Settings())
    assert (target.path, target.files) == ("AGENTS.md", ["AGENTS.md"])
    assert matching(targets, "CLAUDE.md") == matching(targets, "GEMINI.md") == targets


def test_words_beside_an_import_are_part_of_the_imported_target(tmp_path):
    write(tmp_path, {"AGENTS.md": "Use pnpm.\n", "CLAUDE.md": "@AGENTS.md\n\nPlan first.\n"})
    [target] = find_targets(tmp_path, Settings())
    assert list(target.texts) == ["AGENTS.md", "CLAUDE.md"]
    assert target.owns("CLAUDE.md") and not target.owns("README.md")


def test_an_import_in_code_is_none_and_a_circle_is_one_target(tmp_path):
    write(tmp_path, {"AGENTS.md": "Use pnpm.\n", "CLAUDE.md": "Be brief.\n\nNo `@AGENTS.md`.\n"})
    assert list(found(tmp_path)) == ["AGENTS.md", "CLAUDE.md"]
    write(tmp_path, {"AGENTS.md": "@CLAUDE.md\n", "CLAUDE.md": "@AGENTS.md\n"})
    assert list(found(tmp_path)) == ["AGENTS.md"]


@pytest.mark.parametrize(
    ("link", "path"),
    [
        ("skills/deploy/SKILL.md", "skills/deploy"),
        (".claude/commands/deploy.md", ".claude/commands/deploy.md"),
        ("CLAUDE.md", "CLAUDE.md"),
    ],
)
def test_a_main_file_may_link_to_markdown_in_the_repository(tmp_path, link, path):
    write(tmp_path, {"docs/deploy.md": "Deploy slowly.\n"})
    (tmp_path / link).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / link).symlink_to("../" * link.count("/") + "docs/deploy.md")
    [target] = find_targets(tmp_path, Settings())
    assert (target.path, target.text) == (path, "Deploy slowly.\n")
    assert target.repo_path(target.main_file) == "docs/deploy.md" and target.owns("docs/deploy.md")
    apply_edits(target, [Edit(file=target.main_file, old="slowly", new="fast")])
    assert (tmp_path / "docs/deploy.md").read_text() == "Deploy fast.\n"
    assert (tmp_path / link).is_symlink()


@pytest.mark.parametrize("real", ["outside.md", "repo/.env", "repo/.git/notes.md"])
def test_a_link_to_anything_else_is_no_target(tmp_path, real):
    write(tmp_path, {real: "Private.\n", "repo/skills/x/a.txt": ""})
    for link in ("skills/x/SKILL.md", "AGENTS.md"):
        (tmp_path / "repo" / link).symlink_to(tmp_path / real)
    assert found(tmp_path / "repo") == {}
    assert Target(tmp_path / "repo", "AGENTS.md").texts == {}


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("git:commit", ".claude/commands/git/commit.md"),
        ("/ship", "plugins/agents/commands/ship.md"),
        ("code-reviewer", ".claude/agents/checker.md"),
        ("skills/commit/SKILL.md", "skills/commit"),
        ("skills/commit/AGENTS.md", "skills/commit"),
        ("./skills/commit/", "skills/commit"),
        ("agents.md", "AGENTS.md"),
        ("CLAUDE.md", "AGENTS.md"),
        ("web/CLAUDE.md", "web/CLAUDE.md"),
    ],
)
def test_lookup_by_name_or_path(tmp_path, name, path):
    write(tmp_path, FILES)
    assert target_called(find_targets(tmp_path, Settings()), name, tmp_path).path == path


def test_lookup_starts_from_the_working_folder_and_never_guesses(tmp_path, monkeypatch):
    write(tmp_path, FILES)
    targets = find_targets(tmp_path, Settings())
    monkeypatch.chdir(tmp_path / "web")
    assert target_called(targets, "CLAUDE.md", tmp_path).path == "web/CLAUDE.md"
    with pytest.raises(UsageError, match="name of 2 targets"):
        target_called(targets, "commit", tmp_path)
    with pytest.raises(UsageError, match="has no skill"):
        target_called(targets, "docs/commands/build.md", tmp_path)


@pytest.mark.parametrize(
    ("path", "file", "old"),
    [
        ("AGENTS.md", "docs/agents.md", "page"),
        ("AGENTS.md", "CLAUDE.md", "@"),
        ("AGENTS.md", "NEW.md", ""),
        (".claude/commands/git/commit.md", "push.md", ""),
        (".claude/commands/git/commit.md", "../README.md", "About"),
        ("skills/commit", "inner/SKILL.md", ""),
        ("skills/commit", "CLAUDE.md", ""),
    ],
)
def test_an_edit_stays_in_the_targets_own_markdown(tmp_path, path, file, old):
    write(tmp_path, FILES)
    with pytest.raises(BadEdit):
        apply_edits(Target(tmp_path, path), [Edit(file=file, old=old, new="x")])


@pytest.mark.parametrize(
    "pattern", ["./skills/deploy/", "skills\\deploy", "/skills//*", "./skills"]
)
def test_a_folder_is_excluded_however_its_path_is_written(pattern):
    assert is_excluded("skills/deploy", [pattern])
    assert not is_excluded("other/skills/deploy", [pattern])
