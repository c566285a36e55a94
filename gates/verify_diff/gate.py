"""The gate: the guiding scenario must pass, and nothing that passed may fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from gates.verdict import TargetChange, Verdict, quotes
from gates.verify_diff.commands import Commands
from gates.verify_diff.comparison import fall, usual_failure
from gates.verify_diff.evals import Eval, is_of, kept_evals, own_evals
from gates.verify_diff.reproduce import Scenarios
from gates.verify_diff.scenario import Scenario
from gates.verify_diff.simulator import Outcome, Simulator
from skillmend_core.models import Question
from skillmend_core.models.asker import run_in_threads
from skillmend_core.targets.excerpt import closeness, show_skill
from skillmend_core.templates import count, render


@dataclass(frozen=True)
class VerifyDiff:
    simulator: Simulator
    commands: Commands
    guide: Scenario | None = None
    # Scenarios that are kept outside the repository.
    more_evals: Sequence[Eval] = ()
    # The finding whose earlier fix this change replaces.
    replaces: str = ""
    replays: int = 3

    def check(self, change: TargetChange) -> Verdict:
        return self.commands.verdict(lambda: change.before.root, change.after.root)

    def guide_fails(self, change: TargetChange) -> Outcome | None:
        return usual_failure(self.simulator, self.guide, change.after) if self.guide else None

    def judge(self, change: TargetChange) -> Verdict:
        if failure := self.guide_fails(change):
            objection = render(__package__, "failed", scenario=self.guide, play=failure.play)
            return Verdict("verify-diff", "revise", "the scenario still fails", (objection,))
        evals = self._evals(change)
        skipped = [f"{e.name} was skipped: it cannot be played." for e in evals if not e.scenario]
        playable = [(e.name, e.scenario) for e in evals if e.scenario][: self.replays]
        playable += [("The new description", s) for s in self._trigger_scenarios(change)]
        falls = run_in_threads(
            *(partial(fall, self.simulator, s, change.before, change.after) for _, s in playable)
        )
        if objections := [
            render(__package__, "fell", name=name, scenario=scenario)
            for (name, scenario), result in zip(playable, falls, strict=True)
            if result == "confirmed"
        ]:
            return Verdict("verify-diff", "revise", "another scenario fell", tuple(objections))
        parts = ["the guiding scenario passes"] if self.guide else []
        parts += [f"no fall in {count(len(playable), 'other scenario')}"] if playable else []
        summary = ", ".join(parts) or "no scenario to replay"
        return Verdict("verify-diff", "pass", summary, notes=tuple(skipped))

    def _evals(self, change: TargetChange) -> list[Eval]:
        """From the old tree, nearest first. To delete a scenario is no way around it."""
        remaining = kept_evals(change.after)
        evals = [
            entry
            for entry in (*kept_evals(change.before), *self.more_evals, *own_evals(change.before))
            if not is_of(entry, self.replaces)
            and (entry in (*remaining, *self.more_evals) or not _was_reverted(entry, change))
        ]
        changed = change.lines("+-")
        return sorted(evals, key=lambda entry: -closeness(changed, entry.model_dump_json()))

    def _trigger_scenarios(self, change: TargetChange) -> list[Scenario]:
        if change.before.description in ("", change.after.description):
            return []
        text = render(__package__, "trigger", description=change.after.description)
        question = Question("scenario", show_skill(change.before), text)
        written = self.simulator.asker.ask(question, Scenarios).scenarios
        return [s.model_copy(update={"kind": "trigger"}) for s in written if s.criteria][:1]


def _was_reverted(entry: Eval, change: TargetChange) -> bool:
    wording = entry.skillmend.wording if entry.skillmend else []
    return not all(quotes(text, *change.after.texts.values()) for text in wording)
