import io
import json
import re

import pytest

from skillmend.hooks import answerer
from skillmend_core.errors import UsageError
from skillmend_core.models.handoff import Unanswered
from skillmend_core.sandbox import TaskFolder
from skillmend_core.sandbox.agent import Assignment, RunFailed
from skillmend_core.sandbox.handoff import END, HandoffAgent, take_step
from skillmend_core.system.home import cache_folder
from tests.support.repos import DEPLOY, skillmend
from tests.support.sandbox import needs_sandbox


def assign(folder, **changes):
    (folder.plugin / "SKILL.md").write_text(f"{DEPLOY}Ship $ARGUMENTS\n")
    main_file = folder.plugin / "SKILL.md"
    return Assignment(folder, "skill", "deploy", main_file, "the api", ("Yes.",), **changes)


def result(key="aa", **changes):
    return HandoffAgent(cache_folder("handoff")).result(key, lambda f: assign(f, **changes))


def page_of(key="aa", **changes):
    with pytest.raises(Unanswered) as pending, result(key, **changes):
        pass
    return pending.value.handoff.question


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


@needs_sandbox
def test_steps_are_run_and_recorded_until_the_user_has_no_more_to_say():
    page = page_of()
    assert "Ship the api" in page.read_text()
    done = skillmend("step", page, stdin="echo one > file; cat file; exit 3")
    assert (done.returncode, done.stdout) == (0, "one\n[exit code 3]\n")
    assert take_step(page, "May I?", to_user=True) == "The user replies:\nYes."
    assert "May I?" in page_of().read_text() and not page.with_suffix(".json").exists()
    assert "nothing more" in take_step(page, "Done.", to_user=True)
    with pytest.raises(UsageError, match="is over"):
        take_step(page, "rm file", to_user=False)
    with result() as (folder, transcript):
        assert (folder.work / "file").read_text() == "one\n"
    assert [step.kind for step in transcript.steps] == ["tool", "say", "user", "say"]
    assert transcript.steps[0].failed and not folder.root.exists()
    assert not list(page.parent.iterdir())


def test_a_skill_that_is_not_called_is_only_listed():
    text = page_of(invoked=False).read_text()
    assert "Use when asked to deploy" in text and "git status" not in text


@needs_sandbox
def test_a_run_that_takes_too_many_steps_is_no_result(monkeypatch):
    monkeypatch.setattr("skillmend_core.sandbox.handoff.MAX_STEPS", 1)
    page = page_of()
    assert [take_step(page, "echo a", to_user=False)[:2] for _ in "ab"] == ["a\n", "No"]
    with pytest.raises(RunFailed), result():
        pass


def test_a_run_whose_folder_was_cleared_away_starts_again(tmp_path):
    take_step(page_of(), "Hello?", to_user=True)
    for folder in tmp_path.glob("tmp*"):
        TaskFolder(folder).remove()
    assert "Hello?" not in page_of().read_text()


def test_the_plugin_lets_the_worker_take_its_own_steps_and_nothing_else(monkeypatch):
    def is_allowed(tool, kind="worker", **given):
        event = {"agent_type": f"skillmend:{kind}", "agent_id": kind, "tool_name": tool}
        data = json.dumps(event | {"tool_input": given}).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return answerer.main([]) == 0

    page, other = page_of(), page_of("bb")
    run, say = re.findall(r"```sh\n(.*?)\n```", page.read_text(), re.S)[-2:]
    assert not is_allowed("Bash", command=run)
    assert is_allowed("Read", file_path=str(page))
    assert is_allowed("Bash", command=run) and is_allowed("Bash", command=f"{say}\n")
    for command in (
        "ls",
        f"ls; {run}",
        f"{run}\nls",
        f"{run}\nls\n{END}",
        run.replace(f"'{END}'", END),
        run.replace(f"'{END}'", f"'{END}' | sh"),
        run.replace(str(page), str(other)),
    ):
        assert not is_allowed("Bash", command=command)
    assert not is_allowed("Read", file_path=str(other))
    assert not is_allowed("Read", file_path=str(page.with_suffix(".run")))
    assert not is_allowed("Write", file_path=str(page.with_suffix(".json")))
    assert not is_allowed("Read", "answerer", file_path=str(page))
    assert not is_allowed("Bash", "answerer", command=run)
