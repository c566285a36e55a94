import shutil

from skillmend_core.system.git import Git
from tests.support.repos import commit, skillmend

GIT_SETTINGS = "[core]\nautocrlf = true\n[diff]\nnoprefix = true\n[init]\ndefaultBranch = trunk\n"


def test_the_recorded_night_shows_each_ending_and_a_second_is_quiet(tmp_path):
    first = skillmend("demo", "--dir", tmp_path, "--json")
    assert (first.returncode, first.json["errors"], first.json["recorded"]) == (0, [], True)
    issues = {issue["number"]: issue for issue in first.json["issues"]}
    statuses = [issues[number]["status"] for number in range(1, 6)]
    assert statuses == ["rejected", "proposed", "unreproduced", "proposed", "proposed"]
    assert "got the outcome right with the old text" in issues[3]["reason"]

    git = Git(tmp_path)
    changed = {
        pull["branch"]: git.run("diff", "--name-only", "main", pull["branch"]).split()
        for pull in first.json["pull_requests"]
    }
    assert changed == {
        "skillmend/deploy-preview/fix-2": [
            ".skillmend/evals/deploy-preview.json",
            "skills/deploy-preview/SKILL.md",
        ],
        "skillmend/fix-ci/fix-4": ["skills/fix-ci/SKILL.md"],
        "skillmend/release-notes/fix-5": [
            ".skillmend/evals/release-notes.json",
            "skills/release-notes/SKILL.md",
        ],
    }
    assert (git.run("rev-list", "--count", "main"), git.run("status", "--porcelain")) == ("1", "")

    refs = git.run("show-ref")
    second = skillmend("demo", "--dir", tmp_path, "--json").json
    assert (second["issues"], second["pull_requests"], second["errors"]) == ([], [], [])
    assert git.run("show-ref") == refs


def test_the_terminal_shows_the_evidence_and_says_that_it_is_recorded(tmp_path):
    shown = skillmend("demo", "--dir", tmp_path).stdout
    proven, mechanical, replayed = shown.split("━━━")[1:4]
    assert "Proven. A real agent" in proven and "--audience team" in proven
    assert "Replayed" in mechanical and "diff --git" in mechanical
    assert "Replayed. A run of the skill's own commands" in replayed
    assert "a recording of a real night" in shown


def test_with_only_git_and_other_settings_the_result_is_the_same(tmp_path):
    """There is no sandbox and no shell on this PATH, so nothing can have been executed."""
    home, programs = tmp_path / "other home", tmp_path / "bin"
    (home / ".config/skillmend").mkdir(parents=True)
    (home / ".config/skillmend/config.toml").write_text('private_words = ["preview"]')
    (home / ".gitconfig").write_text(GIT_SETTINGS)
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    other = {
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "GIT_CONFIG_GLOBAL": str(home / ".gitconfig"),
        "PATH": str(programs),
    }
    usual, unusual = (
        skillmend("demo", "--dir", tmp_path / name, env=env).stdout.replace(name, "")
        for name, env in (("first-folder", {}), ("second-folder", other))
    )
    assert "Proven" in usual and usual == unusual


def test_a_changed_sample_is_not_answered_from_the_recording(tmp_path):
    assert skillmend("demo", "--dir", tmp_path, "--model", "none").returncode == 0
    skill = "skills/release-notes/SKILL.md"
    commit(Git(tmp_path), {skill: (tmp_path / skill).read_text() + "6. Say that it is done.\n"})
    done = skillmend("demo", "--dir", tmp_path, "--json")
    assert done.returncode == 3
    assert "The recording has no answer" in done.json["errors"][0]["why"]


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.md").write_text("Mine.")
    assert skillmend("demo", "--dir", tmp_path).returncode == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.md"]
