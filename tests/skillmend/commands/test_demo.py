from skillmend_core.system.git import Git
from tests.support.repos import commit, skillmend


def test_the_recorded_night_shows_each_ending_and_a_second_is_quiet(tmp_path):
    first = skillmend("demo", "--dir", tmp_path, "--json")
    assert (first.returncode, first.json["errors"], first.json["recorded"]) == (0, [], True)
    issues = {issue["number"]: issue for issue in first.json["issues"]}
    statuses = [issues[number]["status"] for number in (1, 2, 3, 4)]
    assert statuses == ["rejected", "failed", "proposed", "proposed"]
    assert "a leak (internal_host)" in issues[2]["reason"]

    git = Git(tmp_path)
    changed = {
        pull["branch"]: git.run("diff", "--name-only", "main", pull["branch"]).split()
        for pull in first.json["pull_requests"]
    }
    assert changed == {
        "skillmend/fix-ci/fix-3": ["skills/fix-ci/SKILL.md"],
        "skillmend/release-notes/fix-4": [
            ".skillmend/evals/release-notes.json",
            "skills/release-notes/SKILL.md",
        ],
    }
    assert "corp.internal" not in git.run("log", "-p", "--all")
    assert (git.run("rev-list", "--count", "main"), git.run("status", "--porcelain")) == ("1", "")

    refs = git.run("show-ref")
    second = skillmend("demo", "--dir", tmp_path, "--json").json
    assert (second["issues"], second["pull_requests"], second["model_calls"]) == ([], [], 0)
    assert git.run("show-ref") == refs


def test_the_terminal_shows_the_evidence_and_calls_the_answers_a_recording(tmp_path):
    shown = skillmend("demo", "--dir", tmp_path).stdout
    for text in ("Proven in simulation", "Replayed", "diff --git", "a recording of a real model"):
        assert text in shown
    assert shown.count("the scenario still fails") == 1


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
