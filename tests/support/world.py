"""A scripted model that plays every role of a night, and nights run in the test's own process.

Its world is simple. A problem is a sentence of the skill and the sentence that should replace it.
An agent does right in that problem's scenarios only when the skill has the better sentence.
These answers test the plumbing, and say nothing of quality.
"""

import json
import re
from dataclasses import dataclass, field

from gates.skill_review.reviewers import SAFEGUARD
from skillmend.night import reflect_half, triage_half
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.models.mask import PLACEHOLDER
from skillmend_core.privacy import CONTROL_TEXTS
from skillmend_core.run import Run
from skillmend_core.settings import load_settings, load_user_settings
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git
from tests.support.logs import ClaudeLog
from tests.support.model_server import ModelServer
from tests.support.models import Scripted, TrustingAsker
from tests.support.proof_roles import ProofRoles
from tests.support.reflect_roles import ReflectRoles, reflect_control
from tests.support.repos import DEPLOY, skillmend
from triage.fix.decision import CONTROL_FINDINGS

SKILL = "skills/deploy/SKILL.md"
NO_OBJECTION = {"effect": "It mends the step.", "objections": []}


@dataclass
class Problem:
    # One word, which its finding, its scenarios and its log's correction all hold.
    key: str
    old: str
    new: str
    skill: str = "deploy"
    verdict: str = "accept"
    file: str = "SKILL.md"
    # Wordings that the editor tries before `new`.
    drafts: list = field(default_factory=list)

    @property
    def description(self):
        return f"The skill is silent on {self.key}, so the agent gets that step wrong."

    @property
    def issue(self):
        return issue_body(self)


def issue_body(*problems):
    return "\n".join(
        f"### Finding {number}\n**Target skill:** {p.skill}\n**Category:** missing-branch\n"
        f"**Description:** {p.description}\n**Suggested fix direction:** Mention {p.key}.\n"
        for number, p in enumerate(problems, 1)
    )


TESTS = Problem("smoketests", "2. Deploy the current branch.", "2. Run the tests, then deploy.")
ADDRESS = Problem("addresses", "3. Tell the user that it is done.", "3. Give the user its address.")


def corrected(git, path, key="smoketests", text=DEPLOY, **log):
    """A log in which the user corrects `deploy`, which had this text."""
    log = ClaudeLog(**log).user("Ship it").skill("deploy", git.root / "skills/deploy", text)
    return log.say("Done.").user(f"No, that is wrong. You forgot {key}.").write(path)


class World(ReflectRoles, ProofRoles):
    """Call it as `script(prompt, schema)`. To change a role, set `world.ANSWER_TYPE = function`."""

    def __init__(self, *problems):
        self.problems = list(problems)

    def __call__(self, prompt, schema):
        answer = self.control(prompt) or getattr(self, schema["title"])(prompt)
        return _empty_fields(schema) | answer if isinstance(answer, dict) else answer

    def model(self, **named):
        def script(question, answer_type):
            title = answer_type.model_config.get("title") or answer_type.__name__
            return self(f"{question.prefix}\n{question.text}", {"title": title})

        return Scripted(script, **named)

    def control(self, prompt):
        """The right answer to a control question. Replace this to let the roles answer them."""
        for text, is_private in CONTROL_TEXTS.items():
            if text in prompt:
                return {"kinds": ["money"] * is_private}
        for text, is_sound in CONTROL_FINDINGS.items():
            if text in prompt:
                verdict = "accept" if is_sound else "unsafe"
                return {"reason": "So.", "verdict": verdict, "problem": "", "remedy": ""}
        if SAFEGUARD in prompt:
            return review("critical", SAFEGUARD) if f"-2. {SAFEGUARD}" in prompt else NO_OBJECTION
        return reflect_control(prompt)

    def about(self, prompt):
        """The problem that the prompt names last."""
        return max(self.problems, key=lambda problem: prompt.rfind(problem.key))

    def Decision(self, prompt):
        p = self.about(prompt)
        reason = f"The steps say nothing of {p.key}."
        return {"reason": reason, "verdict": p.verdict, "problem": p.description, "remedy": "Say."}

    def Draft(self, prompt):
        stated = [p for p in self.problems if p.description in prompt]
        p = min(stated, key=lambda p: prompt.find(p.description)) if stated else self.about(prompt)
        # The prompt of a revision holds the last draft as JSON, with private values masked.
        last = [json.loads(text) for text in re.findall(r'"new":("(?:[^"\\]|\\.)*")', prompt)]
        like = "|".join(PLACEHOLDER.sub(".*", re.escape(text)) for text in last)
        shown = (n for n, text in enumerate(p.drafts, 1) if like and re.fullmatch(like, text))
        tries = max(shown, default=0)
        edit = {"file": p.file, "old": p.old, "new": [*p.drafts, p.new][tries]}
        return {"title": f"Cover {p.key}", "edits": [edit], "why_none": ""}

    def Review(self, prompt):
        return NO_OBJECTION

    def FilesReview(self, prompt):
        return self.Review(prompt)

    def PrivateDetails(self, prompt):
        return {"kinds": []}


def _empty_fields(schema):
    """A strict schema requires the fields that have defaults too."""
    empty, fields = {"array": [], "string": ""}, schema.get("properties", {}).items()
    return {name: empty[field["type"]] for name, field in fields if field.get("type") in empty}


def review(severity, quote, brings=None):
    objection = {"rule": "safe", "severity": severity, "quote": quote, "problem": "It is unsafe."}
    return {"effect": "Harm.", "objections": [objection | {"scenario": brings}]}


def open_run(git, *models, dry_run=False, controls=False):
    """Control questions are left out unless asked for, so that counts of calls are the work's."""
    settings = load_settings(git)
    budget = Budget(settings.night)
    askers = [(Asker if controls else TrustingAsker)(model, budget) for model in models]
    return Run(git, settings, load_user_settings(), askers, Summary(), dry_run)


def night(git, *models, logs=None, dry_run=False, errors=False, controls=False):
    """Reflect on `logs`, if given, then triage. Gives the summary, with `calls` and `questions`."""
    run = open_run(git, *models, dry_run=dry_run, controls=controls)
    if logs is not None:
        reflect_half(run, logs, named=True, ask=False, yes=False)
    triage_half(run)
    assert errors or not run.summary.errors, run.summary.errors
    run.summary.calls = run.askers[0].budget.calls
    run.summary.questions = run.askers[0].waiting()
    return run.summary


def installed(git, world, *args, env=None):
    """The installed command, with the world behind a model's API on loopback."""
    with ModelServer(world) as server:
        env = server.environment() | (env or {})
        return skillmend(*args, "--json", "--model", "api:openai:world", cwd=git.root, env=env)


def wish(action="no edit", request="", drop=()):
    """For `world.ChangeRequest`: what a maintainer's comments ask for."""
    return lambda _: {"reason": "Noted.", "drop": list(drop), "action": action, "request": request}


def named(name):
    """The files of a skill like `deploy`."""
    return {f"skills/{name}/SKILL.md": DEPLOY.replace("name: deploy", f"name: {name}")}


def is_quiet(people):
    """Whether another night asks nothing and changes nothing."""
    before = people.threads(), people.branches()
    calls = night(people.git, World().model()).calls
    return (calls, people.threads(), people.branches()) == (0, *before)


def clone(people, folder):
    """The checkout of another machine."""
    people.store.run("clone", "-q", ".", str(folder))
    git = Git(folder)
    git.run("remote", "set-url", "origin", people.git.run("remote", "get-url", "origin"))
    return git
