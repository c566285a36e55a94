"""How often noise passes for a fix, and a fix for noise: python -m benchmarks.noise [ATTEMPTS]

Each attempt goes through the real writer, runner, grader, loop and proof. The model, the agent and
the sandbox are simulated: a task has a good outcome at one rate on the old text, and at another on
any edited text. The editor never gives up, so it uses every revision that the gates allow.
"""

import random
import re
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

from gates.suite import Gates
from gates.verdict import TargetChange
from skillmend_core.models import Reply
from skillmend_core.models.asker import Asker
from skillmend_core.models.budget import Budget
from skillmend_core.sandbox import CommandResult
from skillmend_core.sandbox.agent import Step, Transcript
from skillmend_core.settings import NightLimits, Settings
from skillmend_core.targets.edit import apply_edits
from skillmend_core.targets.excerpt import choose_excerpt
from skillmend_core.targets.target import Target
from skillmend_core.text import digest
from triage.fix.decision import Accepted
from triage.fix.model_fix import fix_wording
from triage.fix.result import NoFix

NO_LIMITS = NightLimits(model_calls=10**6, spend_usd=10**6, minutes=10**6)
STEP = "2. Deploy the current branch."
TEXT = f"---\nname: deploy\ndescription: Deploys. Use when asked to.\n---\n1. Build.\n{STEP}\n"
NO_EFFECT = [(rate, rate) for rate in (0.2, 0.5, 0.8)]
EFFECTS = [(0.05, 0.95), (0.2, 0.9), (0.5, 0.95)]
# Where the chance lies. A fixed agent or grader always treats one input alike, as at temperature 0.
MODES = ("random agent", "fixed agent", "random grader", "fixed grader")


@dataclass
class Noisy:
    """The model, and its agent."""

    old: float
    new: float
    mode: str
    seed: int
    _draws: count = field(default_factory=count)
    name = family = "noisy"

    @property
    def agent(self):
        return self

    def is_good(self, side, given):
        draw = given if self.mode.startswith("fixed") else next(self._draws)
        return random.Random(f"{self} {self.seed} {draw}").random() < getattr(self, side)

    def __str__(self):
        return f"{self.old} {self.new} {self.mode}"

    def run(self, assignment, sandbox):
        text = assignment.main_file.read_text()
        side, run = "old" if STEP in text else "new", digest(text, assignment.request)
        said = f"{side} {run}"
        if self.mode.endswith("agent"):
            said = "good" if self.is_good(side, run) else "bad"
        return Transcript(steps=[Step(kind="say", text=said)])

    def ask(self, question, answer_type):
        dice = random.Random(str(question))
        answer = getattr(self, answer_type.__name__)(question.text, dice)
        return Reply(answer_type.model_validate(answer), 0)

    def Tasks(self, text, dice):
        by_script = self.mode.endswith("agent")
        task = {"setup": "", "stand_ins": [], "replies": [], "invoked": True, "inspect": ""}
        task |= {name: {"script": "", "message": name} for name in ("good", "bad")}
        task["checks"] = [{"outcome": "It is good", "script": "is_good"}] * by_script
        task["rubric"] = "" if by_script else "It is good."
        tasks = [task | {"request": f"Ship {dice.getrandbits(64):x}."} for _ in range(4)]
        return {"harm": "", "replay": None, "tasks": tasks, "why_none": ""}

    def Readings(self, text, dice):
        return {"readings": [{"why": "", "sound": True}] * len(re.findall(r"\nTest \d+:", text))}

    def Grades(self, text, dice):
        """The worst case: it gets the controls right, and guesses at the rest."""
        said = re.findall(r"The agent told the user:\n(\w+) ?(\w*)", text)
        passed = [self.is_good(word, run) if run else word == "good" for word, run in said]
        return {"grades": [{"why": "", "passed": each} for each in passed]}

    def Draft(self, text, dice):
        edit = {"file": "SKILL.md", "old": STEP, "new": f"2. Ship, way {dice.randrange(9999)}."}
        return {"title": "Reword", "edits": [edit], "why_none": ""}


class NoShell:
    """A sandbox that knows one check, since real processes would take most of the time."""

    def run(self, script, folder, variables=None):
        if "is_good" in script:
            return CommandResult(int(Path(variables["ANSWER"]).read_text() != "good"), "started")
        return CommandResult(0, "")


class VerifyDiffAlone(Gates):
    """The other gates can only turn an edit down."""

    def in_order(self, verify_diff):
        return [verify_diff]


class Space:
    """A workspace without git."""

    settings = Settings(allow_unproven=False)

    def __init__(self, folder):
        self.folder = folder
        self.before = self._skill("before")

    def change(self, edits, intent, title):
        after = self._skill("after")
        apply_edits(after, edits)
        return TargetChange.between(self.before, Target(after.root, after.path), intent)

    def _skill(self, side):
        (self.folder / side / "deploy").mkdir(parents=True, exist_ok=True)
        (self.folder / side / "deploy/SKILL.md").write_text(TEXT)
        return Target(self.folder / side, "deploy")


class Memory(dict):
    """The answer cache, off the disk."""

    def get(self, key, answer_type):
        return super().get(key)

    def put(self, key, model, role, reply):
        self[key] = reply


def simulate(old, new, attempts, mode=MODES[0]):
    """The share of attempts that are called proven, and the mean number of calls and runs."""
    proven = calls = 0
    cache = Memory()
    stand_ins = {
        "skillmend_core.models.asker.AnswerCache": lambda _: cache,
        "triage.fix.proof.save_tried": lambda *_: None,
        "gates.verify_diff.tester.open_sandbox": NoShell,
        "skillmend_core.system.parallel.Thread": lambda target, **_: SimpleNamespace(start=target),
    }
    scanner = SimpleNamespace(new_leaks=lambda *_: [])
    mask = SimpleNamespace(
        scanner=scanner, hide=str, hide_all=list, restore_edits=list, restore=str
    )
    project = SimpleNamespace(issues_more_private=False, git=SimpleNamespace(state_folder=Path()))
    tracked = SimpleNamespace(ref="1", uid="1", logs={}, attempts=[], merged=None, is_request=False)
    tracked.attempt_number = 1
    with ExitStack() as stack:
        for name, stand_in in stand_ins.items():
            stack.enter_context(patch(name, stand_in))
        space = Space(Path(stack.enter_context(TemporaryDirectory())))
        accepted = Accepted("It fails.", "Mend it.", choose_excerpt(space.before, ""))
        for seed in range(attempts):
            cache.clear()
            asker = Asker(Noisy(old, new, mode, seed), Budget(NO_LIMITS), space.folder, mask)
            gates = VerifyDiffAlone([asker], space.settings, scanner)
            with suppress(NoFix):
                fix = fix_wording(project, gates, tracked, space, accepted)
                proven += fix.evidence.kind == "proven"
            calls += asker.budget.calls
    return proven / attempts, calls / attempts


def main():
    attempts = int(sys.argv[1]) if sys.argv[1:] else 300
    print(f"| Old text | New text | {' | '.join(MODES)} | Calls and runs |\n{'|---' * 7}|")
    for old, new in NO_EFFECT + EFFECTS:
        shares, calls = zip(*(simulate(old, new, attempts, mode) for mode in MODES), strict=True)
        cells = " | ".join(f"{share:.1%}" for share in shares)
        print(f"| {old:.0%} | {new:.0%} | {cells} | {sum(calls) / len(calls):.0f} |", flush=True)


if __name__ == "__main__":
    main()
