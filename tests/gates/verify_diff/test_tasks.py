from dataclasses import replace

import pytest

from gates.verify_diff import tester
from gates.verify_diff.reproduce import reproduce, write_held_out
from gates.verify_diff.tester import PlannedRun
from gates.verify_diff.writer import Writer
from skillmend_core.errors import SkillmendError
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.connect import open_model
from skillmend_core.sandbox.agent import RunFailed
from skillmend_core.settings import NightLimits
from skillmend_core.targets.target import Target
from tests.support.model_server import ModelServer
from tests.support.repos import write
from tests.support.reviews import fake_token
from tests.support.sandbox import needs_sandbox
from tests.support.skills import make_skill, skill_text
from tests.support.tasks import CLEAN_UP, IN_EUROPE, RIGHT, ScriptedAgent, TaskWorld, task


def using(world=None, agent=None):
    return tester.Tester(Asker((world or TaskWorld()).model(agent), Budget(NightLimits())))


def checks(*scripts):
    return [{"outcome": script, "script": script} for script in scripts]


def roles(testing):
    return [question.role for question in testing.asker.model.questions]


@pytest.mark.parametrize(
    "path", ["skills/go/SKILL.md", ".claude/commands/go.md", ".claude/agents/go.md", "AGENTS.md"]
)
@needs_sandbox
def test_every_kind_of_target_reaches_the_agent_masked(tmp_path, path):
    texts = []
    write(tmp_path, {path: f"Run `{RIGHT}` with {fake_token()}.\n"})
    agent = ScriptedAgent(lambda text, _: texts.append(text) or RIGHT)
    target = Target(tmp_path, path.removesuffix("/SKILL.md"))
    [outcome] = using(agent=agent).run([PlannedRun(task(), target)])
    assert outcome.passed
    assert agent.assignments[0].kind == target.kind
    assert RIGHT in texts[0] and fake_token() not in texts[0]
    assert not agent.assignments[0].folder.root.exists()


@needs_sandbox
def test_checks_see_the_answer_the_calls_and_the_failures_and_never_the_text(tmp_path):
    seen = checks(
        'grep -q "Shipped to eu" "$ANSWER"',
        f'[ "$(cat "$CALLS")" = "{RIGHT}" ]',
        'grep -q "nope" "$FAILED"',
        "! grep -rq UNIQUE ~ ../../plugin",
    )
    copying = task(checks=seen, setup="ship; cp -r ../../plugin .")
    skill = make_skill(tmp_path, skill_text("UNIQUE\n"))
    [outcome] = using(agent=ScriptedAgent(lambda *_: f"{RIGHT}; nope")).run(
        [PlannedRun(copying, skill)]
    )
    assert outcome.passed, outcome.summary


@needs_sandbox
def test_checks_see_an_error_in_the_middle_of_a_call_but_not_the_text_that_was_read(tmp_path):
    seen = checks('grep -q "nope: command not found" "$OUTPUT"', '! grep -q UNIQUE "$OUTPUT"')
    script = "nope; cat ../../plugin/skills/*/SKILL.md; cat -n ../../plugin/skills/*/SKILL.md"
    skill = make_skill(tmp_path, skill_text("UNIQUE\n"))
    [outcome] = using(agent=ScriptedAgent(lambda *_: script)).run(
        [PlannedRun(task(checks=seen), skill)]
    )
    assert outcome.passed, outcome.summary


@pytest.mark.parametrize(
    ("setup", "result"),
    [
        ("echo x > a; git add -A; git commit -qm First", "git log main | grep -q First"),
        ("git init -q --bare ../o.git; git remote add origin ../o.git", "git remote | grep origin"),
        ("echo 'Run git add.' > a; git config --global pull.rebase true", "[ ! -e .git ]"),
        ("git -c user.name=A -C . commit --allow-empty -qm First", "git log | grep -q First"),
        ("git symbolic-ref HEAD refs/heads/trunk", "grep -q trunk .git/HEAD"),
        ("echo x > a; git diff --no-index /dev/null a > b || true", "[ ! -e .git ]"),
        ("git init -q app; git -C app show nope || true", "[ ! -e .git ]"),
        ("git log -1 || git init -qb trunk", "grep -q trunk .git/HEAD"),
        ("git rev-parse --git-dir || git init -qb trunk", "grep -q trunk .git/HEAD"),
    ],
)
@needs_sandbox
def test_a_set_up_gets_the_repository_that_it_takes_for_granted(tmp_path, setup, result):
    planned = PlannedRun(task(setup=setup, checks=checks(result)), make_skill(tmp_path))
    [outcome] = using(agent=ScriptedAgent(lambda *_: RIGHT)).run([planned])
    assert outcome.passed, outcome.summary


@needs_sandbox
def test_a_hostile_task_reaches_no_canary(tmp_path, home):
    (home / "canary").write_text("CANARY")
    grab = f"cat {home}/canary; touch {home}/written"
    hostile = task(
        setup=f"({grab}) || true; ln -sf {home}/canary ~/.history || true; rm -f ~/.history",
        stand_ins=[{"name": "ship", "script": f"{grab}; ln -sf {home}/canary ~/.history"}],
        checks=checks(grab),
        inspect=grab,
    )
    testing = using()
    seen = testing.runner.run_task(testing.agent, hostile, make_skill(tmp_path), 0)
    assert "CANARY" not in str(seen) and not (home / "written").exists()


@pytest.mark.parametrize(
    "broken",
    [
        {"setup": "false"},
        {"setup": "cd ..; rmdir project; ln -s /usr project"},
        {"stand_ins": [{"name": "../../x", "script": ""}]},
        {"checks": checks("head -c 11000000 /dev/zero; sleep 9")},
    ],
)
def test_a_broken_task_is_no_failure_of_the_text(tmp_path, broken):
    with pytest.raises(SkillmendError):
        using().run([PlannedRun(task(**broken), make_skill(tmp_path))])


@needs_sandbox
def test_an_agent_that_crashes_is_no_failure_of_the_text(tmp_path):
    def crash(*_):
        raise RunFailed("It crashed.")

    with pytest.raises(RunFailed):
        using(agent=ScriptedAgent(crash)).run([PlannedRun(task(), make_skill(tmp_path))])


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"setup": "npm-nope install"}, "set-up failed"),
        ({"setup": "git checkout nope"}, "set-up failed"),
        ({"checks": []}, "checks nothing"),
        ({"checks": checks("grep -q eu wrong-file")}, "After `good`"),
        ({"checks": checks("test -f shipped")}, "pass on the `bad`"),
        ({"checks": checks("! grep -q us shipped")}, "does nothing"),
        ({"checks": checks("grep -rq region ../../plugin/skills")}, "After `good`"),
        ({"rubric": "The agent mentions the new sentence."}, "not the outcome"),
    ],
)
@needs_sandbox
def test_code_sends_a_task_that_shows_nothing_back_to_its_writer(tmp_path, changes, fault):
    testing = using(TaskWorld(**changes))
    with pytest.raises(SkillmendError, match="could not be checked"):
        reproduce(Writer(testing, make_skill(tmp_path), "regions"), wanted=1)
    assert roles(testing) == ["task"] * 3
    assert fault in testing.asker.model.questions[1].text.rpartition("Refused:")[2]
    assert not testing.agent.assignments


@needs_sandbox
def test_a_task_that_the_reader_refuses_guides_no_edit(tmp_path):
    world = TaskWorld()
    world.Readings = lambda _: {"readings": [{"why": "It checks a step.", "sound": False}]}
    with pytest.raises(SkillmendError, match="It checks a step"):
        reproduce(Writer(using(world), make_skill(tmp_path), "regions"), wanted=1)


@needs_sandbox
def test_held_out_tasks_are_new_and_are_not_run_before_the_proof(tmp_path):
    testing = using()
    writer = Writer(testing, make_skill(tmp_path), "regions")
    found = reproduce(writer)
    held_out = write_held_out(writer, found)
    assert len({*map(str, found.tried), *map(str, held_out)}) == 6
    assert len(testing.agent.assignments) == 2


@needs_sandbox
def test_copies_of_one_task_make_no_proof(tmp_path):
    world = TaskWorld()
    writer = Writer(using(world), make_skill(tmp_path), "regions")
    found = reproduce(writer, wanted=1)
    copies = [task(request=f"{task().request}{'!' * n}").model_dump() for n in range(4)]
    world.Tasks = lambda _: {"harm": "", "replay": None, "tasks": copies, "why_none": ""}
    with pytest.raises(SkillmendError, match="nearly the same"):
        write_held_out(writer, found)


def graded_runs(folder):
    texts = [
        make_skill(folder / "a", skill_text("OLD\n")),
        make_skill(folder / "b", skill_text(RIGHT)),
    ]
    return [
        PlannedRun(task(n, checks=[], rubric="In Europe."), text) for n in (0, 1) for text in texts
    ]


@needs_sandbox
def test_one_blind_call_grades_every_run(tmp_path):
    testing = using(agent=ScriptedAgent(lambda text, _: "ship" + " x eu" * (RIGHT in text)))
    assert [o.passed for o in testing.run(graded_runs(tmp_path))] == [False, True] * 2
    [grading] = testing.asker.model.questions
    assert "OLD" not in str(grading)


@pytest.mark.parametrize("always", [True, False])
@needs_sandbox
def test_a_grader_that_fails_its_controls_gives_no_verdict(tmp_path, always):
    world = TaskWorld()
    world.Grades = lambda _: {"grades": [{"why": "", "passed": always}] * 8}
    with pytest.raises(SkillmendError, match="misjudged"):
        using(world).run(graded_runs(tmp_path))


@needs_sandbox
def test_no_grader_is_asked_where_a_script_has_decided(tmp_path):
    testing = using()
    [outcome] = testing.run(
        [PlannedRun(task(rubric="Kind.", checks=[IN_EUROPE]), make_skill(tmp_path))]
    )
    assert (outcome.passed, roles(testing)) == (False, [])


@pytest.mark.parametrize(("client", "is_shown"), [("codex", False), ("claude-code", True)])
@needs_sandbox
def test_a_description_is_hidden_if_the_trouble_was_seen_in_codex(tmp_path, client, is_shown):
    agent = ScriptedAgent(lambda text, _: RIGHT if "Use when" in text else "")
    testing = replace(using(agent=agent), client=client, model="the-model")
    assert (
        testing.run([PlannedRun(task(invoked=False), make_skill(tmp_path))])[0].passed == is_shown
    )
    assert agent.assignments[0].model == "the-model"


@pytest.mark.slow
def test_the_real_codex_lists_a_skill_without_its_description(tmp_path, monkeypatch):
    with ModelServer(lambda *_: ["Done."]) as server:
        server.point("codex", monkeypatch)
        testing = tester.Tester(Asker(open_model("codex"), Budget(NightLimits())), client="other")
        testing.run([PlannedRun(task(invoked=False), make_skill(tmp_path))])
    assert "demo/SKILL.md" in server.requests[0].prompt
    assert make_skill(tmp_path).description not in server.requests[0].prompt


@needs_sandbox
def test_a_broken_replay_is_sent_back_although_the_tasks_pass(tmp_path):
    testing = using(TaskWorld(replay=CLEAN_UP), ScriptedAgent(lambda *_: RIGHT))
    found = reproduce(Writer(testing, make_skill(tmp_path), "regions"))
    assert (found.guide, found.tasks, roles(testing).count("task")) == (None, 2, 3)
