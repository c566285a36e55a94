"""The workflows' shell steps run here as on a runner. `uses:` steps and `if:` do not."""

import json
import os
import re
import shutil
import subprocess
from datetime import time
from pathlib import Path

import pytest
import yaml

from schedules.workflows import NIGHTLY_FILE, REVIEW_FILE, Workflows
from tests.support.model_server import DUMMY_KEY, ModelServer
from tests.support.people import ACTIONS, STRANGER
from tests.support.repos import DEPLOY, write
from tests.support.waiting import PROGRAM
from tests.support.world import TESTS, Problem, World

ROOT = Path(__file__).parents[2]
OURS = Workflows("./", "claude")
AT = time(3, 17)
PATH = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
SHELL = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


class Runner:
    def __init__(self, github, folder):
        self.github, self.folder = github, folder

    def run(self, text, name, **context):
        """One job, in a fresh clone and HOME, with a token that has only the job's permissions."""
        workflow = yaml.safe_load(text)
        job = workflow["jobs"][name]
        rights = {key.replace("-", "_"): level for key, level in job["permissions"].items()}
        writes = tuple(key for key in rights if rights[key] == "write")
        self.github.act_as(ACTIONS, reads=tuple(rights), writes=writes)
        context |= {"github.token": self.github.token, "secrets.ANTHROPIC_API_KEY": DUMMY_KEY}
        top = self.folder / self.github.token[-8:]
        write(top, {"output": "", "summary": ""})
        self.github.store.run("clone", "-q", ".", str(top / "work"))
        origin = self.github.git.run("remote", "get-url", "origin")
        self.github.store.run("-C", str(top / "work"), "remote", "set-url", "origin", origin)
        runner = {"HOME": top, "PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"}
        runner |= {"GITHUB_OUTPUT": top / "output", "GITHUB_STEP_SUMMARY": top / "summary"}
        secret = ("GITHUB_TOKEN", "ANTHROPIC_API_KEY")
        runner = {k: v for k, v in os.environ.items() if k not in secret} | runner
        for step in (step for step in job["steps"] if "run" in step):
            own = {k: filled(v, context) for k, v in (workflow["env"] | step["env"]).items()}
            subprocess.run([*SHELL, step["run"]], cwd=top / "work", env=runner | own, check=True)
        return (top / "output").read_text(), (top / "summary").read_text()


def filled(value, context):
    def first(match):
        return str(next((context[n] for n in match[1].split(" || ") if n in context), ""))

    return re.sub(r"\$\{\{ (.*?) \}\}", first, value)


@pytest.fixture
def world(monkeypatch):
    world = World(TESTS)
    with ModelServer(world) as server:
        server.point("claude", monkeypatch)
        yield world


@pytest.fixture
def runner(github, tmp_path, world):
    return Runner(github, tmp_path)


def test_this_repository_uses_what_init_writes():
    assert (ROOT / NIGHTLY_FILE).read_text() == OURS.nightly(AT, matrix=True)
    assert (ROOT / REVIEW_FILE).read_text() == OURS.review(["skills/triage", "agents/a.md"])


def test_the_review_watches_every_kind_of_target():
    targets = ["a/AGENTS.md", ".claude/commands/x/y.md", "kit/agents/z.md", "docs/[rules].md"]
    paths = yaml.safe_load(OURS.review(targets))[True]["pull_request"]["paths"]
    assert {"**/AGENTS.md", "**/.claude/commands/**", "**/.claude/agents/**"} < set(paths)
    assert paths[-2:] == [r"docs/\[rules\].md", "kit/agents/**"]


@pytest.mark.slow
def test_the_single_job_opens_a_pull_request(github, runner):
    github.file_issue("Tests", TESTS.issue)
    _, summary = runner.run(OURS.nightly(AT, matrix=False), "triage")
    [pull] = github.pulls()
    assert TESTS.new in github.read("skills/deploy/SKILL.md", pull.branch)
    assert f"/pull/{pull.number}" in summary


@pytest.mark.slow
def test_the_plan_gives_each_skill_a_job(github, runner, world):
    def plan():
        output, _ = runner.run(text, "plan")
        return json.loads(output.removeprefix("matrix="))["include"]

    text = OURS.nightly(AT, matrix=True)
    github.push("main", {"skills/ship/SKILL.md": DEPLOY.replace("name: deploy", "name: ship")})
    assert plan() == []
    world.problems.append(Problem("vibes", "", "", skill="ship", verdict="too vague"))
    _, vague = (github.file_issue(problem.key, problem.issue) for problem in world.problems)
    jobs = plan()
    assert sorted(job["skill"] for job in jobs) == ["skills/deploy", "skills/ship"]
    for job in jobs:
        runner.run(text, "triage", **{f"matrix.{key}": value for key, value in job.items()})
    assert len(github.pulls()) == 1
    assert github.see(vague).state == "not_planned"


@pytest.mark.slow
def test_the_review_leaves_one_comment(github, runner):
    changed = {"skills/deploy/SKILL.md": DEPLOY.replace(TESTS.old, TESTS.new)}
    number = github.open_pull_request("tests", changed)
    for name in ("github.event.pull_request.number", "inputs.pull_request"):
        runner.run(OURS.review(["skills/deploy"]), "review", **{name: number})
    assert len(github.see(number).comments) == 1


@pytest.mark.slow
def test_a_fork_gets_lint_and_scan_and_its_code_is_not_run(github, runner, capfd):
    github.configure('checks = ["sh check.sh"]\n')
    files = {"check.sh": "exit 1\n"}
    good, bad = (
        github.open_pull_request(name, files | {"skills/deploy/SKILL.md": text}, by=STRANGER)
        for name, text in (("good", f"{DEPLOY}\nMore.\n"), ("bad", "---\nname: [\n"))
    )
    text = OURS.review(["skills/deploy"])
    assert "secrets." not in str(yaml.safe_load(text)["jobs"]["partial"])
    runner.run(text, "partial", **{"github.event.pull_request.number": good})
    assert "Verdict: partial" in capfd.readouterr().out
    with pytest.raises(subprocess.CalledProcessError, match="status 1"):
        runner.run(text, "partial", **{"github.event.pull_request.number": bad})
    assert not github.see(good).comments


@pytest.mark.parametrize(
    ("model", "extras", "cli"),
    [("none", "notify", ""), ("Codex:x", "notify", "@openai/codex"), ("api:a:b", "api,notify", "")],
)
def test_the_action_installs_what_the_model_needs(tmp_path, model, extras, cli):
    """The installers are stand-ins, because a test reaches no registry."""
    for program in ("uv", "npm"):
        write(tmp_path, {program: f'#!/bin/sh\necho "$@" > {tmp_path}/{program}.args'})
        write(tmp_path, {f"{program}.args": ""})
        (tmp_path / program).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{PATH}", "MODEL": model, "RUNNER_TEMP": tmp_path}
    env |= {"GITHUB_ACTION_PATH": ROOT, "GITHUB_PATH": tmp_path / "path"}
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    subprocess.run([*SHELL, step["run"]], env=env, check=True)
    assert (tmp_path / "uv.args").read_text().endswith(f" .[{extras}]\n")
    package = (tmp_path / "npm.args").read_text().strip().rpartition(" ")[2]
    assert package.rpartition("@")[0] == cli
    assert not cli or f"--allow-scripts={cli} " in (tmp_path / "npm.args").read_text()
    assert package in (ROOT / ".ci/run").read_text()
    assert (tmp_path / "path").read_text() == f"{tmp_path}/skillmend/bin\n"


@pytest.mark.parametrize("linter", [["actionlint"], ["zizmor", "--offline"]], ids=lambda c: c[0])
def test_every_kind_of_workflow_passes_the_linters(tmp_path, linter):
    if not (program := shutil.which(linter[0], path=PATH)):
        pytest.skip(f"{linter[0]} is not installed")
    texts = {}
    for model in ("none", "gemini", "api:openrouter:maker/name"):
        each = Workflows(f"acme/skillmend@{'a' * 40}", model)
        kinds = each.nightly(AT, matrix=False), each.nightly(AT, matrix=True)
        for text in (*kinds, each.review([".claude/skills/a", "it's [odd]/b", "top", "."])):
            texts[f"{len(texts)}.yml"] = text
    write(tmp_path, texts)
    subprocess.run([program, *linter[1:], *texts], cwd=tmp_path, check=True)
