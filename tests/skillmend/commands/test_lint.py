import json

import pytest

from skillmend_core.markup.markdown import MAX_MARKS
from skillmend_core.targets.target import MAX_FILE_BYTES
from tests.support.repos import DEPLOY, commit, skillmend, write
from tests.support.skills import make_skill, skill_text

BROKEN = '---\nname: demo\ndescription: "a\n---\n'


def places(done):
    return [(p["file"], p["line"], p["rule"], p["severity"]) for p in done.json["problems"]]


def test_a_warning_passes_and_its_file_opens_from_here(repo):
    write(repo.root, {"skills/deploy/SKILL.md": DEPLOY + "4. Run `make ship`.\n"})
    done = skillmend("lint", "--json", cwd=repo.root / "skills")
    assert (done.returncode, done.json["skills"]) == (0, 1)
    assert places(done) == [("deploy/SKILL.md", 12, "allowed-tools", "warning")]


def test_an_error_fails_and_a_skill_named_twice_counts_once(tmp_path, home):
    folder = make_skill(tmp_path, BROKEN, {"references/a.md": ""}).folder
    done = skillmend("lint", "--json", folder, folder / "references/a.md", tmp_path, cwd=home)
    assert (done.returncode, done.json["skills"]) == (1, 1)
    assert places(done) == [(str(folder / "SKILL.md"), 3, "frontmatter", "error")]


def test_a_symlink_to_a_skill_elsewhere_is_followed(tmp_path, home):
    (home / "demo").symlink_to(make_skill(tmp_path, BROKEN).folder)
    assert skillmend("lint", cwd=home).returncode == 1


def test_settings_come_from_the_default_branch(repo):
    settings = '[size]\nskill_tokens = 10\n[mirrors]\nskills = [".agents/skills"]\n'
    commit(repo, {"skillmend.toml": settings, ".agents/skills/deploy/SKILL.md": DEPLOY})
    write(repo.root, {"skillmend.toml": ""})
    done = skillmend("lint", "--json", cwd=repo.root)
    assert places(done) == [("skills/deploy/SKILL.md", 1, "size", "warning")]


def test_sarif_and_github_annotations(tmp_path):
    make_skill(tmp_path, skill_text("[a](gone.md)"))
    sarif = json.loads(skillmend("lint", "--format", "sarif", cwd=tmp_path).stdout)
    assert [result["ruleId"] for result in sarif["runs"][0]["results"]] == ["dead-link"]
    github = skillmend("lint", "--format", "github", cwd=tmp_path).stdout
    assert github.startswith("::warning file=skills/demo/SKILL.md,line=5,title=dead-link::")


def test_many_skills_are_all_checked_and_reported_in_order(tmp_path):
    files = [f"skills/{number:03}/SKILL.md" for number in range(201)]
    write(tmp_path, dict.fromkeys(files, BROKEN))
    done = skillmend("lint", "--json", cwd=tmp_path)
    assert places(done) == [(file, 3, "frontmatter", "error") for file in files]


@pytest.mark.parametrize(
    ("piece", "count", "limit"),
    [("x", MAX_FILE_BYTES, "over 10 MB"), ("- a\n", MAX_MARKS, "over 500,000")],
)
def test_a_skill_past_a_limit_does_not_stop_the_rest(tmp_path, piece, count, limit):
    make_skill(tmp_path)
    make_skill(tmp_path, skill_text("[a](gone.md)\n" + piece * count), name="huge")
    done = skillmend("lint", "--json", cwd=tmp_path)
    assert (done.returncode, done.json["skills"]) == (3, 1)
    assert limit in done.json["unread"][0]["reason"]


def test_each_caller_of_a_skill_past_a_limit_is_unread(tmp_path):
    make_skill(tmp_path, skill_text("Run `make ship`.\n" + "- a\n" * MAX_MARKS), name="huge")
    for name in ("one", "two"):
        text = skill_text("Use the `huge` skill.\n", "allowed-tools: Read\n", name)
        make_skill(tmp_path, text, name=name)
    done = skillmend("lint", "--json", cwd=tmp_path)
    assert [each["file"].split("/")[1] for each in done.json["unread"]] == ["huge", "one", "two"]


@pytest.mark.parametrize("args", [["gone"], ["notes.md"], ["--json", "--format", "sarif"]])
def test_bad_usage(tmp_path, args):
    write(tmp_path, {"notes.md": ""})
    done = skillmend("lint", *args, cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith("skillmend: ")


def test_every_kind_is_checked_by_its_folder_or_by_itself(tmp_path):
    paths = [".claude/agents/a.md", ".claude/commands/git/b.md", "AGENTS.md"]
    write(tmp_path, dict.fromkeys(paths, "See [it](gone.md).\n") | {"CLAUDE.md": "@AGENTS.md\n"})
    expected = [(path, 1, "dead-link", "warning") for path in paths]
    assert places(skillmend("lint", "--json", cwd=tmp_path)) == expected
    named = skillmend("lint", "--json", paths[0], ".claude/commands", "CLAUDE.md", cwd=tmp_path)
    assert places(named) == expected


def test_the_settings_turn_off_rules_and_kinds(repo):
    settings = 'targets = ["skill"]\n[lint]\noff = ["size"]\n[size]\nskill_tokens = 10\n'
    commit(repo, {"skillmend.toml": settings, "AGENTS.md": "See [it](gone.md).\n"})
    assert places(skillmend("lint", "--json", cwd=repo.root)) == []
    commit(repo, {"skillmend.toml": '[lint]\noff = ["dead-links"]\n'})
    done = skillmend("lint", cwd=repo.root)
    assert done.returncode == 2 and "Write `dead-link`" in done.stderr
