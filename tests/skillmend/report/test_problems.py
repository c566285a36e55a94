import json

import pytest
from click.testing import CliRunner

from reflector.signals.judgments import Judgment, save_judgments
from reflector.signals.read import read_log
from skillmend.commands.report import command
from skillmend_core.errors import UsageError
from tests.support.logs import HOME, ClaudeLog

WRONG = "That is not what I asked for"
STAT = ("gh pr diff 7 --stat", "unknown flag: --stat", True)


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def report(logs):
    def run(*options):
        arguments = [str(logs), *map(str, options)]
        said = CliRunner().invoke(command, arguments, catch_exceptions=False).stdout
        return json.loads(said) if "--json" in options else said

    return run


def save(logs, log):
    return log.write(logs / f"{log.session}.jsonl")


def reviewed(**where):
    log = ClaudeLog(**where).user("Go").skill("review", "/s/review", "Run gh pr diff --stat.")
    return log.bash(*STAT).bash("gh pr diff 7 --name-only").say("Done.")


def test_a_recurring_failure_leads_with_all_that_is_needed(logs, report):
    files = {str(save(logs, reviewed())) for _ in range(2)}
    for _ in range(3):
        save(logs, ClaudeLog().user("Go").skill("notes").say("Done.").user(WRONG))
    first = report().split("\n\n")[1]
    for part in (
        " 1. `gh pr diff` fails: unknown flag: --stat",
        "2 times in 2 sessions of orchard",
        "Worked   gh pr diff 7 --name-only",
        "to the skill review",
        "skillmend reflect",
    ):
        assert part in first
    [found] = report("--json")["recurring"]
    assert (found["skill"], found["summary"]) == ("review", first.splitlines()[0][4:])
    assert {(each["file"], each["line"]) for each in found["occurrences"]} == {
        (file, 6) for file in files
    }


def test_a_skills_failure_is_listed_once_for_all_projects(logs, report):
    for project in ("orchard", "orchard", "vineyard", "vineyard", "meadow"):
        save(logs, reviewed(cwd=f"{HOME}/{project}"))
    assert "1 problem recurs" in report()
    assert "5 sessions of meadow, orchard, vineyard" in report()


def test_a_failure_is_masked_everywhere(logs, report, tmp_path):
    secret = "ghp_" + "Zq7Lm2Xv9" * 4
    for _ in range(2):
        log = ClaudeLog().user("Go")
        log.bash(f"ship up {secret} <b>", f"error: <b> cannot use the token {secret}", True)
        save(logs, log.bash(f"ship up {secret} <b> --now"))
    page = tmp_path / "page.html"
    for shown in (report("--html", page), json.dumps(report("--json")), page.read_text()):
        assert "cannot use the token" in shown and secret[:12] not in shown
    assert "&lt;b&gt; cannot" in page.read_text() and "orchard" not in page.read_text()


def test_targets_that_share_a_name_have_a_row_each(logs, report):
    for project, text in (("orchard", "Use gitmoji first."), ("vineyard", "Sign every commit.")):
        for cwd in (f"{HOME}/{project}", f"{HOME}/{project}/.worktrees/a"):
            save(logs, ClaudeLog(cwd).user("Go").skill("commit", text=text).say("Ok.").user(WRONG))
    log = ClaudeLog().user(
        "<command-message>commit</command-message><command-name>/commit</command-name>"
    )
    save(logs, log.user("Commit all of it.", isMeta=True).say("Ok.").user(WRONG))
    rows = [line.split("  ")[0] for line in report().splitlines() if line.startswith("commit")]
    assert rows == ["commit (skill, orchard)", "commit (skill, vineyard)", "commit (command)"]
    assert len(report("--json", "--skill", "commit (command)")["signals"]) == 1


def test_copies_of_one_skill_are_one_row(logs, report):
    for project in ("orchard", "vineyard"):
        save(logs, ClaudeLog(f"{HOME}/{project}").user("Go").skill("commit"))
    assert "2 uses of 1 skill" in report()


def test_filters(logs, report):
    save(logs, reviewed().user(WRONG))
    save(
        logs, ClaudeLog(f"{HOME}/vineyard").user("Go").say("Done.").user("You missed the null case")
    )
    assert "Trouble that belongs to no skill\n  vineyard, in 1 session: 1 correction" in report()
    assert WRONG in report("--skill", "Review") and "null" not in report("--skill", "review")
    for project in ("vineyard", f"{HOME}/vineyard/.worktrees/a"):
        assert [s["skill"] for s in report("--json", "--project", project)["signals"]] == [None]
    for option in ("--skill", "--project"):
        with pytest.raises(UsageError, match="nonesuch"):
            report(option, "nonesuch")


def test_a_models_judgment_replaces_the_guess(logs, report):
    def read():
        log = ClaudeLog().user("Go").skill("notes").skill("notify").say("Done.").user(WRONG)
        return read_log(save(logs, log))

    *confirmed, dismissed = read(), read(), read()
    assert "Trouble with notify: 3 corrections" in report()
    title = "The notes leave out security fixes"
    save_judgments({log.signals[0].id: Judgment(True, log.uses[0].id, title) for log in confirmed})
    save_judgments({dismissed.signals[0].id: Judgment(False)})
    for part in (f"1. {title}", "2 sessions; confirmed", "skill notes", "No trouble with notify"):
        assert part in report()
    found = sorted((s["confirmed"], s["skill"]) for s in report("--json")["signals"])
    assert found == [(False, None), (True, "notes"), (True, "notes")]
