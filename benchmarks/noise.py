"""How often noise passes for a fix, through the real loop: python -m benchmarks.noise [ATTEMPTS]

A simulated agent does right at a fixed rate on the old text, and at another on any edited text.
The editor never gives up, so it uses every revision that the gates allow.
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

from benchmarks.listener import NO_LIMITS
from gates.verdict import TargetChange
from skillmend_core.leaks import Scanner
from skillmend_core.models import Reply
from skillmend_core.models.asker import Asker, Budget
from skillmend_core.settings import Settings
from skillmend_core.targets.edit import apply_edits
from skillmend_core.targets.target import Target
from triage.context import Crew
from triage.fix.model_fix import mend_wording

STEP = "2. Deploy the current branch."
TEXT = f"---\nname: deploy\ndescription: Deploys. Use when asked to.\n---\n1. Build.\n{STEP}\n"
NO_EFFECT = [(rate, rate) for rate in (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)]
LIFTS = [(0.2, 0.9), (0.5, 0.95)]


@dataclass
class Noisy:
    old: float
    new: float
    seed: int
    name = family = "noisy"

    def ask(self, question, answer_type):
        dice = random.Random(f"{self.seed} {self.old} {self.new} {question}")
        answer = getattr(self, answer_type.__name__)(question, dice)
        return Reply(answer_type.model_validate(answer), 0)

    def Scenarios(self, question, dice):
        checks = {"must_call": ["right"], "must_not_call": [], "must_say": []}
        shape = {"kind": "step", "references": [], "expectation": "", **checks}
        situations = (f"Case {question.sample}{letter}." for letter in "ab")
        return {"cause": "", "scenarios": [shape | {"situation": text} for text in situations]}

    def Play(self, question, dice):
        right = dice.random() < (self.old if STEP in question.prefix else self.new)
        return {"actions": [{"kind": "tool", "text": "right" if right else "wrong"}]}

    def Draft(self, question, dice):
        edit = {"file": "SKILL.md", "old": STEP, "new": f"2. Ship, way {dice.randrange(9999)}."}
        return {"title": "Reword", "edits": [edit], "why_none": ""}

    def Review(self, question, dice):
        return {"effect": "", "objections": []}

    def PrivateDetails(self, question, dice):
        return {"kinds": []}


class Space:
    """A workspace without git, which would take most of the time."""

    settings = Settings(allow_unproven=False)

    def __init__(self, folder):
        self.folder = folder
        self.before = self._skill("before")

    def change(self, edits, intent, title):
        after = self._skill("after")
        apply_edits(after.folder, edits)
        return TargetChange.between(self.before, after, intent)

    def _skill(self, side):
        skill = Target(self.folder / side, "deploy")
        skill.folder.mkdir(parents=True, exist_ok=True)
        (skill.folder / "SKILL.md").write_text(TEXT)
        return skill


class Memory(dict):
    """The answer cache, off the disk."""

    def get(self, key, answer_type):
        return super().get(key)

    def put(self, key, model, role, reply):
        self[key] = reply


def inline(target, daemon):
    """The answers take no time, so threads would only slow them."""
    return SimpleNamespace(start=target)


def simulate(old, new, attempts):
    """The share of attempts that are called proven, and the mean number of model calls."""
    proven = calls = 0
    with (
        TemporaryDirectory() as folder,
        patch("skillmend_core.models.asker.AnswerCache", lambda _: Memory()),
        patch("skillmend_core.models.asker.Thread", inline),
    ):
        space = Space(Path(folder))
        publisher = SimpleNamespace(scanner=Scanner(), masked=lambda text, known: text)
        project = SimpleNamespace(
            settings=space.settings, skills=[], publisher=publisher, issues_more_private=False
        )
        case = SimpleNamespace(ref="1", comments=[], attempts=[], merged=None)
        for seed in range(attempts):
            asker = Asker(Noisy(old, new, seed), Budget(NO_LIMITS), Path(folder))
            outcome = mend_wording(Crew(project, [asker]), case, space, "It fails.", "Mend it.")
            proven += bool(outcome.fix and outcome.fix.evidence.kind == "proven")
            calls += asker.budget.calls
    return proven / attempts, calls / attempts


def main():
    attempts = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| Old text | New text | Called proven | Model calls |\n|---|---|---|---|")
    for old, new in NO_EFFECT + LIFTS:
        proven, calls = simulate(old, new, attempts)
        print(f"| {old:.0%} | {new:.0%} | {proven:.1%} | {calls:.0f} |", flush=True)


if __name__ == "__main__":
    main()
