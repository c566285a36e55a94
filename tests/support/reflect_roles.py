"""The scripted world's roles in `reflect`. A moment shows a problem if it holds its key."""

import re

from reflector.findings.matching import CONTROL_NEW
from reflector.findings.screening import CONTROL_EXCERPTS
from reflector.findings.writer import CONTROL_SKILL


def written(key, description, moments):
    return {
        "title": f"Silent on {key}",
        "description": description,
        "direction": f"Mention {key}.",
        "reproduction": "",
        "category": "missing-branch",
        "moments": moments,
    }


def trouble(moment, owner="", scope="owner"):
    return {"moment": moment, "owner": owner, "scope": scope, "lesson": ""}


def numbers_with(key, prompt):
    """Of the code blocks under a numbered heading, such as `Item 2:`, those that hold the key."""
    blocks = re.findall(r"^[A-Za-z ]+ (\d+)[^\n]*:\n(`{3,})\n(.*?)^\2$", prompt, re.M | re.S)
    return [int(number) for number, _, text in blocks if key in text]


def reflect_control(prompt):
    """The right answer, if the prompt is a control question."""
    if CONTROL_SKILL in prompt:
        return {"findings": [written("tags", "It takes 20 commits.", [2])]}
    if CONTROL_EXCERPTS[0] in prompt:
        return {"troubles": [trouble(2, "changelog"), trouble(3, scope="nothing")]}
    numbers = [number for new, number in CONTROL_NEW.items() if new in prompt]
    return {"why": "So.", "same_as": numbers[0]} if numbers else None


class ReflectRoles:
    def Troubles(self, prompt):
        """A problem whose `skill` was not loaded is one for the instructions."""
        moments = re.split(r"^#\d+", prompt, flags=re.M)[1:]
        shown = [(n, p) for n, m in enumerate(moments, 1) for p in self.problems if p.key in m]
        return {"troubles": [trouble(number, p.skill) for number, p in shown]}

    def Findings(self, prompt):
        shown = [(p, numbers_with(p.key, prompt)) for p in self.problems]
        return {"findings": [written(p.key, p.description, ns) for p, ns in shown if ns]}

    def Match(self, prompt):
        numbers = numbers_with(self.about(prompt).key, prompt)
        return {"why": "By its key.", "same_as": numbers[0] if numbers else 0}
