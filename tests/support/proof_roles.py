"""The scripted world's roles in a proof. `world.World` inherits them."""


def scenario(situation, must_call):
    checks = {"must_call": [must_call], "must_not_call": [], "must_say": []}
    return {"kind": "step", "situation": situation, "references": [], "expectation": "", **checks}


class ProofRoles:
    """It only simulates. tasks.py has a world with tasks and an agent."""

    def Tasks(self, prompt):
        return {"harm": "", "replay": None, "tasks": [], "why_none": "cannot be run"}

    def Scenarios(self, prompt):
        key = self.about(prompt).key
        written = [scenario(f"Case {n} of {key}. Go on.", "right") for n in range(1, 7)]
        return {"cause": "It is silent.", "scenarios": written}

    def Play(self, prompt):
        text = "right" if self.about(prompt).new in prompt else "wrong"
        return {"actions": [{"kind": "tool", "text": text}]}
