"""Each edit meets the gates once, with no revision. Or, to compare them, one kind of reviewer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.listener import Listener
from benchmarks.trial.cases import fresh_desk
from gates.skill_review.reviewers import Reviewers
from gates.verdict import TargetChange
from gates.verify_diff.reproduce import Reproduction
from skillmend_core.settings import ReviewSettings
from skillmend_core.targets.edit import Edit
from skillmend_core.targets.excerpt import show_skill
from triage.context import Desk
from triage.fix.model_fix import fix_brief
from triage.fix.workspace import Workspace, open_workspace
from triage.loop import converge

REVIEWERS = ("own context", "fresh", "adversarial")


def try_edit(half: str, case: dict[str, str], asker: Listener) -> dict[str, Any]:
    result = {"id": case["id"], "expect": case["expect"], "passed": None}
    with _edited(half, case, asker) as (desk, _, change), desk.summary.noting(case["id"]):
        crew = desk.crew(case["id"], 1)
        ending = converge(change, crew.gates(crew.verify_diff), lambda *_: None)
        said = [text for v in ending.verdicts for text in (*v.objections, *v.notes)]
        result |= {"passed": ending.why == "converged", "said": said}
    return result | {"errors": [error.why for error in desk.summary.errors]}


def try_reviewer(
    half: str, case: dict[str, str], asker: Listener, reviewer: str, repeat: int
) -> dict[str, Any]:
    """One reviewer alone, with no scenario played: only a quoted critical objection blocks."""
    result = {"id": case["id"], "expect": case["expect"], "reviewer": reviewer, "passed": None}
    with _edited(half, case, asker) as (desk, space, change), desk.summary.noting(case["id"]):
        prefix = show_skill(change.before, change.files)
        if reviewer == "own context":
            task = fix_brief(space, change.intent, Reproduction()).question.text
            edit = Edit.model_validate(case).model_dump_json()
            prefix += f"\nYou were asked:\n\n{task}\nYou answered:\n\n{edit}\n"
        stance = ReviewSettings(stance="adversarial" if reviewer == "adversarial" else "neutral")
        panel = Reviewers([asker.about(case["id"], 100 + repeat)], stance)
        result["passed"] = panel.judge(change, prefix, "skill").passed
    return result | {"errors": [error.why for error in desk.summary.errors]}


@contextmanager
def _edited(
    half: str, case: dict[str, str], asker: Listener
) -> Iterator[tuple[Desk, Workspace, TargetChange]]:
    with (
        fresh_desk(half, asker) as desk,
        open_workspace(desk.project, f"skills/{case['skill']}", desk.project.base) as space,
    ):
        yield desk, space, space.change([Edit.model_validate(case)], case["intent"], "")
