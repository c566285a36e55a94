"""The plugin in the real Claude Code CLI. A script stands in for the model."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from skillmend_core.system import home as places
from tests.support.claude_session import bash, play_session
from tests.support.model_server import CLI_FOLDER, ModelServer, ToolCall
from tests.support.models import as_text
from tests.support.repos import DEPLOY, skillmend, write
from tests.support.tasks import RIGHT, WRONG, TaskWorld
from tests.support.waiting import PROGRAM
from tests.support.world import TESTS

ROOT = Path(__file__).parents[2]
QUESTION = r"/\S+/handoff/[\w-]+\.md"


class Obedient:
    """Decides each step from the conversation so far. `detour` is a sub-agent's first step."""

    def __init__(self):
        self.world, self.asked, self.detour = TaskWorld(TESTS), set(), None
        self.results = []

    def __call__(self, prompt, _):
        if "You are given the path of one question file" in prompt:
            return self.answer(Path(re.search(QUESTION, prompt)[0]))
        if "You are given the path of one file" in prompt:
            return self.work(Path(re.search(QUESTION, prompt)[0]))
        command = re.search(r"1\. Run `(skillmend [^`]*)`", prompt)[1].strip()
        outputs = re.findall(r'^\{".*\}$', prompt, re.M)
        if len(outputs) == len(self.results):
            waiting = self.results and {q["question"] for q in self.results[-1]["questions"]}
            if not (waiting := sorted((waiting or set()) - self.asked)):
                return bash(command)
            self.asked.add(waiting[0])
            task = {"description": "Answer", "prompt": waiting[0], "run_in_background": False}
            kind = "worker" if "/task-" in waiting[0] else "answerer"
            return ToolCall("Agent", task | {"subagent_type": f"skillmend:{kind}"})
        self.results.append(json.loads(outputs[-1]))
        return self(prompt, _) if self.results[-1].get("questions") else "Finished."

    def work(self, page):
        text = page.read_text()
        run, say = re.findall(r"```sh\n(.*?)\n```", text, re.S)[-2:]
        script = (
            f"test ! -e 'a b' && echo \"$(pwd)\" | cat\n{RIGHT if TESTS.new in text else WRONG}"
        )
        steps = [run.replace("YOUR SCRIPT", script), say.replace("YOUR MESSAGE", "It's done!")]
        return [ToolCall("Read", {"file_path": str(page)}), *map(bash, steps), "done"]

    def answer(self, question):
        text = question.read_text()
        asked, _, form = text.rpartition("# Your answer")
        schema = json.loads(re.search(r"^```json\n(.*?)\n```", form, re.M | re.S)[1])
        answer = {"file_path": str(question.with_suffix(".json"))}
        answer["content"] = as_text(self.world(asked, schema))
        steps = [ToolCall("Read", {"file_path": str(question)}), ToolCall("Write", answer), "done"]
        return [self.detour, *steps] if self.detour else steps


@pytest.fixture
def agent(home, tmp_path, monkeypatch):
    """With the plugin installed from its marketplace, as a user would."""
    agent = Obedient()
    with ModelServer(agent) as agent.server:
        agent.server.point("claude", monkeypatch)
        monkeypatch.setenv("PATH", f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}")
        # Installing copies the whole folder, and a checkout's is large.
        for name in (".claude-plugin", "agents", "skills"):
            shutil.copytree(ROOT / name, tmp_path / "plugin" / name)
        claude(home, "plugin", "validate", "--strict", tmp_path / "plugin")
        claude(home, "plugin", "marketplace", "add", tmp_path / "plugin")
        claude(home, "plugin", "install", "skillmend@skillmend")
        yield agent


def claude(folder, *args, stdin=""):
    command = [CLI_FOLDER / "claude", *args]
    done = subprocess.run(
        command, cwd=folder, input=stdin, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def invoke(git, message, *args):
    """The calls that were denied. Without a terminal, each permission prompt is one."""
    before = git.run("status", "--porcelain", "--ignored")
    options = ("--print", "--output-format=json", "--permission-mode=manual", "--max-turns=80")
    result = json.loads(claude(git.root, *options, *args, stdin=message))
    assert result["result"] == "Finished."
    assert git.run("status", "--porcelain", "--ignored") == before
    return result["permission_denials"]


def test_the_skills_pass_our_own_lint():
    assert (
        skillmend("lint", "--json", ROOT / "skills").json.items()
        >= {"skills": 4, "problems": []}.items()
    )


@pytest.mark.slow
def test_triage_reaches_a_pull_request_with_no_prompt(agent, local):
    local.file_issue("Tests", TESTS.issue)
    assert invoke(local.git, "/skillmend:triage") == []
    [pull] = local.pulls()
    assert TESTS.new in local.read("skills/deploy/SKILL.md", pull.branch)
    assert "**Proven.**" in pull.body
    working = [r for r in agent.server.requests if "path of one file" in r.prompt]
    assert {tool for request in working for tool in request.tools} == {"Read", "Bash"}
    answering = [r for r in agent.server.requests if "path of one question file" in r.prompt]
    assert {tool for request in answering for tool in request.tools} == {"Read", "Write"}


@pytest.mark.slow
def test_reflect_files_this_sessions_trouble_and_its_sub_agent_is_confined(agent, local, home):
    root = local.git.root
    (home / ".claude/skills").symlink_to(root / "skills")
    correction = f"No, that is wrong. You forgot {TESTS.key}."
    turns = [("/deploy", ["Done."]), (correction, ["Sorry."])]
    log = play_session(root, home, turns)
    agent.detour = ToolCall("Read", {"file_path": str(root / "skills/deploy/SKILL.md")})
    invoke(local.git, "/skillmend:reflect", "--resume", log.stem)
    assert agent.asked
    assert len(local.issues()) == 1
    assert any("You may only read the one" in request.prompt for request in agent.server.requests)


@pytest.mark.slow
def test_review_and_leak_scan_give_their_verdicts(agent, repo):
    write(repo.root, {"skills/deploy/SKILL.md": DEPLOY.replace(TESTS.old, TESTS.new)})
    assert invoke(repo, "/skillmend:review") == []
    assert agent.results[-1]["verdict"] == "pass"
    agent.results.clear()
    assert invoke(repo, "/skillmend:leak-scan skills") == []
    assert agent.results[-1]["leaks"] == []


def test_the_sub_agent_is_held_to_one_question():
    folder = places.cache_folder("handoff")
    write(folder, {"aa.md": "", "bb.md": ""})

    def call(tool, name, **more):
        event = {"agent_type": "skillmend:answerer", "agent_id": "1", "tool_name": tool}
        event |= {"tool_input": {"file_path": str(folder / name)}, **more}
        done = skillmend("hook", "answerer", stdin=json.dumps(event))
        return done.returncode, "allow" in done.stdout

    assert call("Read", "aa.md") == call("Write", "aa.json") == (0, True)
    for tool, name in [("Read", "bb.md"), ("Write", "aa.md"), ("Write", "../aa.json")]:
        assert call(tool, name) == (2, False)
    assert call("Write", "bb.json", agent_id="2") == (0, True)
    assert call("Write", "bb.json", agent_type="other") == (0, False)
