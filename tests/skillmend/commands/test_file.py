import pytest

from skillmend.commands.file import command
from skillmend_core.errors import UsageError
from skillmend_core.project import open_project
from tests.support.repos import DEPLOY, commit, skillmend
from tests.support.world import TESTS, World, night, open_run


def findings(git):
    with open_project(open_run(git, World().model())) as project:
        return [(t.finding.text, project.targets_of(t)[0].path) for t in project.backlog.findings]


def file(name, text, root, dry_run=False):
    command.callback(name, text, root, dry_run, as_json=False)


def test_a_filed_finding_reaches_a_pull_request_and_is_filed_once(people):
    done = skillmend("file", "deploy", TESTS.description, "--json", cwd=people.git.root)
    (issue,) = done.json["issues"]
    assert (done.returncode, issue["status"]) == (0, "filed")
    file("skills/deploy/SKILL.md", TESTS.description, people.git.root)
    assert [seen.number for seen in people.issues()] == [issue["number"]]
    night(people.git, World(TESTS).model())
    assert len(people.pulls()) == 1


@pytest.mark.parametrize(
    ("name", "path"),
    [("AGENTS.md", "AGENTS.md"), ("ship", ".claude/commands/ship.md"), ("b/deploy", "b/deploy")],
)
def test_each_kind_of_target_is_found_again(local, name, path):
    files = {"AGENTS.md": "Use pnpm.\n", ".claude/commands/ship.md": "Ship.\n"}
    commit(local.git, files | {"b/deploy/SKILL.md": DEPLOY})
    file(name, "It runs npm.", local.git.root)
    assert findings(local.git) == [("It runs npm.", path)]


def test_the_text_stays_text_and_holds_no_secret(local, capsys):
    key = "ghp_" + "Zq8Lw3" * 2 + "Tn6Vb1" + "Xk9Rm4" + "Hs7Jd2" + "Pf5Gc0"
    text = f"**Target skill:** other\r\n### Finding 2\n<!-- x --> @all 日本語 {key}"
    file("deploy", text, local.git.root)
    ((read, path),) = findings(local.git)
    assert read.startswith("**Target skill:** other ### Finding 2 <!-- x --> @all 日本語")
    assert path == "skills/deploy"
    assert key not in str(local.issues())
    assert "masked" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("deplo", "Bad.", "skills/deploy"),
        ("deploy", " \n", "empty"),
        ("deploy", "x" * 30_000, "Sh"),
    ],
    ids=["no such target", "empty", "too long"],
)
def test_bad_input_files_nothing(local, name, text, remedy):
    with pytest.raises(UsageError, match=remedy):
        file(name, text, local.git.root)
    assert local.issues() == []


def test_a_dry_run_files_nothing(local, capsys):
    file("deploy", "It skips the tests.", local.git.root, dry_run=True)
    assert "It skips the tests." in capsys.readouterr().out
    assert local.issues() == []
