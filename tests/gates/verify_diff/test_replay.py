import shutil

import pytest

from gates.verify_diff import tester
from gates.verify_diff.replay import KnownReplay, Replay
from gates.verify_diff.writer import Writer
from skillmend_core.errors import SkillmendError
from tests.support.gates import asker
from tests.support.sandbox import needs_sandbox
from tests.support.skills import make_skill, skill_text
from tests.support.tasks import CLEAN_UP, DELETE, REMOVE

OLD = f"1. Run `{DELETE}`.\n2. Then:\n\n   ```sh\n   $ {REMOVE}\n   ```\n"
NEW = f"1. Run `{REMOVE}`.\n2. Run `{DELETE}`.\n"


def replay(**changes):
    return Replay.model_validate(CLEAN_UP | changes)


def outcome(folder, text, *quoted):
    known = KnownReplay.of(replay(), make_skill(folder / "old", skill_text(OLD)))
    testing = tester.Tester(asker(lambda *_: {"file": "SKILL.md", "commands": quoted}))
    [result] = testing.run([tester.PlannedRun(known, make_skill(folder / "new", skill_text(text)))])
    return result, len(testing.asker.model.questions)


@needs_sandbox
def test_the_commands_fail_as_written_and_pass_once_reordered(tmp_path):
    before, calls = outcome(tmp_path, OLD)
    assert (before.passed, calls) == (False, 0)
    assert "$ git branch -d topic\nerror:" in before.summary
    assert outcome(tmp_path, NEW, REMOVE, DELETE)[0].passed


@pytest.mark.parametrize("quoted", [(DELETE, REMOVE), (REMOVE,), ()])
@needs_sandbox
def test_an_edit_to_the_prose_mends_nothing_whatever_a_model_leaves_out(tmp_path, quoted):
    result, _ = outcome(tmp_path, f"{OLD}Take care.\n", *quoted)
    assert not result.passed and result.summary.startswith("$ git branch -d topic")


@pytest.mark.parametrize("quoted", [(REMOVE, DELETE), (REMOVE, "git branch -D <name>")])
def test_a_model_cannot_mend_the_commands_as_it_quotes_them(tmp_path, quoted):
    with pytest.raises(SkillmendError, match="could not quote"):
        outcome(tmp_path, f"{OLD}Take care.\n", *quoted)


@pytest.mark.parametrize(
    "changes",
    [
        {"commands": [REMOVE, DELETE]},
        {"commands": ["git branch -d"]},
        {"commands": ["Then:"]},
        {"commands": []},
        {"placeholders": []},
        {"file": "other.md"},
        {"placeholders": [{"name": "git", "value": "false"}]},
        {"placeholders": [{"name": "<name>", "value": "x; false"}]},
        {"placeholders": [{"name": "<name>", "value": "--force"}]},
    ],
)
def test_commands_that_are_not_the_targets_own_are_refused(tmp_path, changes):
    skill = make_skill(tmp_path, skill_text(OLD).replace("\n", "\r\n"))
    assert not replay().fault(skill)
    assert replay(**changes).fault(skill)


def written(folder, command, problem="It fails.", **changes):
    done = [{"outcome": "It is listed", "script": 'grep -qx "\\[id\\].ts" "$ANSWER"'}]
    fields = {"setup": "touch '[id].ts'", "checks": done, "commands": [command], "good": "ls"}
    answer = {"harm": "", "replay": CLEAN_UP | fields | changes, "tasks": [], "why_none": ""}
    testing = tester.Tester(asker(lambda *_: answer))
    skill = make_skill(folder, skill_text(f"Run `{command}`.\n"))
    result = Writer(testing, skill, problem).tasks(0, [], [], 0)
    return result.faults, [
        o.passed for o in testing.run([tester.PlannedRun(t, skill) for t in result.tests])
    ]


@needs_sandbox
def test_a_program_that_only_the_sandbox_lacks_is_no_fault_of_the_text(tmp_path):
    [fault], outcomes = written(tmp_path, "lister .")
    assert "has no lister" in fault and not outcomes


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
@pytest.mark.parametrize(("shell", "passes"), [("bash", True), ("zsh", False)])
def test_a_replay_runs_in_the_shell_that_the_report_is_about(tmp_path, shell, passes):
    assert written(tmp_path, "ls [id].ts", shell=shell) == ([], [passes])


@pytest.mark.parametrize("error", ["`lister: command not found`", "zsh: command not found: lister"])
@needs_sandbox
def test_a_program_that_the_report_says_is_missing_needs_no_stand_in(tmp_path, error):
    assert written(tmp_path, "lister .", f"It fails with {error}.") == ([], [False])


@needs_sandbox
def test_a_long_output_is_shown_with_its_end(tmp_path):
    known = replay(commands=["seq 500"], placeholders=[])
    skill = make_skill(tmp_path, skill_text("Run `seq 500`.\n"))
    run = tester.PlannedRun(KnownReplay.of(known, skill), skill)
    [result] = tester.Tester(asker(lambda *_: {})).run([run])
    assert result.summary.startswith("$ seq 500\n1\n") and "499\n500\n" in result.summary


@pytest.mark.parametrize(
    "rest", [f"For other cases: `{REMOVE}`.", f"Abort only:\n\n```\n{REMOVE}\n```"]
)
@needs_sandbox
def test_a_passing_replay_does_not_show_a_command_that_is_now_for_another_case(tmp_path, rest):
    first = f"{REMOVE} --force"
    result, _ = outcome(tmp_path, f"Run `{first}`, then `{DELETE}`.\n\n{rest}\n", first, DELETE)
    assert result.passed and "(failed)" not in result.summary
    assert result.summary.endswith(f"with or without them:\n  {REMOVE}")


@needs_sandbox
def test_a_command_that_the_model_left_out_is_shown_if_the_pass_needs_it(tmp_path):
    result, _ = outcome(tmp_path, NEW, DELETE)
    assert result.passed and result.summary.startswith("$ git worktree remove")
