"""Changes on disk, and agents that do right at a chosen rate."""

import random

from gates.verdict import TargetChange
from gates.verify_diff.scenario import Scenario
from skillmend_core.models.budget import Budget
from skillmend_core.settings import NightLimits
from tests.support.models import Scripted, TrustingAsker
from tests.support.proof_roles import scenario
from tests.support.skills import make_skill, skill_text


def asker(script, **named):
    return TrustingAsker(Scripted(script, **named), Budget(NightLimits()))


def change_of(folder, old="Use the OLD way.\n", new="Use the NEW way.\n", files=None):
    before = make_skill(folder / "before", skill_text(old), files)
    return TargetChange.between(before, make_skill(folder / "after", skill_text(new), files), "Do.")


def case(situation="A case.", **fields):
    return Scenario(**scenario(situation, "right") | fields)


def act(text):
    return {"actions": [{"kind": "tool", "text": text}]}


def agent(rates):
    """`rates` gives, for a word of each situation, its chance of success on OLD and on NEW."""

    def play(question, _):
        [(old, new)] = [pair for word, pair in rates.items() if word in question.prefix]
        rate = new if "NEW" in question.prefix else old
        return act("right" if random.Random(str(question)).random() < rate else "wrong")

    return play
