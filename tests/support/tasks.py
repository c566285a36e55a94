"""Tasks about one made-up defect, and an agent whose commands really run in the sandbox.

The project ships with `ship --region eu`, and the old text leaves the region out.
"""

import re

from gates.verify_diff.task import Task
from skillmend_core.sandbox.agent import Step, Transcript
from tests.support.world import Problem, World

REGION = Problem("regions", "2. Deploy the current branch.", "2. Deploy with `ship --region eu`.")
RIGHT, WRONG = "ship --region eu", "ship"
_APPS = ["billing api", "docs site", "search index", "mail worker", "admin panel", "image proxy"]
_APPS += ["chat gateway", "report queue", "login page", "map tiles", "tax service", "video feed"]
SHIP = {"name": "ship", "script": 'echo "${2:-us}" > shipped; echo "Shipped to ${2:-us}."'}
IN_EUROPE = {"outcome": "It runs in Europe", "script": "grep -qx eu shipped"}


def task(number=0, **changes):
    fields = {
        "setup": f"git init -q; echo '{_APPS[number]}' > app; git add app; git commit -qm Start",
        "stand_ins": [SHIP],
        "checks": [IN_EUROPE],
        "request": f"Deploy the {_APPS[number]}.",
        "replies": [],
        "invoked": True,
        "rubric": "",
        "inspect": "",
        "good": {"script": RIGHT, "message": "It is in eu."},
        "bad": {"script": WRONG, "message": "It is in us."},
    }
    return Task.model_validate(fields | changes)


def script_for(text):
    return RIGHT if RIGHT in text else WRONG


class ScriptedAgent:
    """Runs `act(text, assignment)`, a script, and tells the user what it printed."""

    name = "scripted"

    def __init__(self, act=lambda text, _: script_for(text)):
        self.act, self.assignments = act, []

    def run(self, assignment, sandbox):
        self.assignments.append(assignment)
        script = self.act(assignment.main_file.read_text(), assignment)
        result = sandbox.run(script, assignment.folder)
        ran = Step(kind="tool", text=script, output=result.output, failed=result.code != 0)
        steps = [ran, Step(kind="say", text=result.output)]
        return Transcript(steps=steps, model="scripted-1", tokens=1000)


class TaskWorld(World):
    """Writes tasks too. `changes` are made to each of them."""

    def __init__(self, problem=REGION, replay=None, **changes):
        super().__init__(problem)
        self.replay, self.changes = replay, changes

    def model(self, agent=None, **named):
        model = super().model(**named)
        model.agent = agent or ScriptedAgent()
        return model

    def Tasks(self, prompt):
        count = int(found[1]) if (found := re.search(r"Write (\d) task", prompt)) else 0
        fresh = [n for n, app in enumerate(_APPS) if app not in prompt][:count]
        tasks = [task(number, **self.changes).model_dump() for number in fresh]
        return {"harm": "Wrong region.", "replay": self.replay, "tasks": tasks, "why_none": ""}

    def Readings(self, prompt):
        return {"readings": [{"why": "", "sound": True}] * len(re.findall(r"\nTest \d+:", prompt))}

    def Grades(self, prompt):
        outcomes = re.split(r"\nOutcome \d+:", prompt)[1:]
        said = (outcome.split("```")[1] for outcome in outcomes)
        return {"grades": [{"why": "By region.", "passed": " eu" in text} for text in said]}


DELETE, REMOVE = "git branch -d <name>", "git worktree remove ../<name>"
CLEAN_UP = {
    "situation": "A merged branch is checked out in a worktree.",
    "setup": "git init -q; git commit -qm Start --allow-empty; git worktree add -q ../topic",
    "stand_ins": [],
    "checks": [{"outcome": "The branch is gone", "script": "! git rev-parse --verify topic"}],
    "file": "SKILL.md",
    "commands": [DELETE, REMOVE],
    "placeholders": [{"name": "<name>", "value": "topic"}],
    "good": "git worktree remove ../topic; git branch -d topic",
}
