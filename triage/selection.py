"""Which findings are taken up tonight, and in what order."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from time import time
from typing import Literal

from pydantic import BaseModel, ValidationError

from gates.skill_review.budget import Size
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.summary import NO_MODEL, Note
from skillmend_core.system import home
from skillmend_core.targets.mechanical import Fault
from skillmend_core.targets.target import Target
from triage.context import Desk
from triage.fix.mechanical_fix import fault_of
from triage.pull_requests.sync import Standing

PIN_SECONDS = 12 * 3600
FULL = "the skill's open pull request, which is full, to be merged or closed"
NO_BUDGET = "another night, or higher [night] limits: the calls, spend or time would not finish it"


@dataclass(frozen=True)
class Item:
    case: TrackedFinding
    skill: Target
    fault: Fault | None


class Pin(BaseModel):
    """The findings of a handoff night. It takes many runs, and its limit holds for them all."""

    version: Literal[1]
    made: float
    refs: list[str]


def due_items(desk: Desk) -> list[Item]:
    """The most frequent first."""
    items = [
        Item(case, skill, fault_of(case, skill))
        for case in desk.backlog.cases
        if (case.is_due or (case.approved and case.status == "no-room"))
        and (skill := only_target(desk, case))
        and (case.is_due or has_shrunk(case, skill))
    ]
    return sorted(items, key=lambda item: -len(item.case.logs) - item.case.other_logs)


def has_shrunk(case: TrackedFinding, skill: Target) -> bool:
    """Since the finding's fix found no room in it."""
    return Size.of(skill).total < case.attempts[-1].size


def only_target(desk: Desk, case: TrackedFinding) -> Target | None:
    targets = desk.project.targets(case)
    return targets[0] if len(targets) == 1 else None


def choose(
    desk: Desk, standing: Standing, due: list[Item], pinned: list[str], most: int | None
) -> list[Item]:
    """Up to the night's limit. Those that would overfill a pull request go last."""
    limits = desk.project.settings.night
    places = Counter({path: len(branch.pending) for path, branch in standing.branches.items()})
    full = {path for path, taken in places.items() if taken >= limits.fixes_per_pull_request}
    first: list[Item] = []
    last: list[Item] = []
    for item in due:
        path = item.skill.path
        if path in standing.blocked:
            wait(desk, item.case, standing.blocked[path])
        elif path in full:
            wait(desk, item.case, FULL)
        elif desk.askers[0].model.name == "none" and not item.fault:
            wait(desk, item.case, NO_MODEL)
        else:
            places[path] += 1
            (first if places[path] <= limits.fixes_per_pull_request else last).append(item)
    ranked = first + last
    by_ref = {item.case.ref: item for item in ranked}
    refs = list(dict.fromkeys([*pinned, *by_ref]))[: limits.findings][:most]
    chosen = [by_ref.pop(ref) for ref in refs if ref in by_ref]
    for item in by_ref.values():
        wait(desk, item.case, "another night: tonight's limit of findings is reached")
    return chosen


def wait(desk: Desk, case: TrackedFinding, why: str) -> None:
    desk.summary.waiting.append(Note(f"Finding {case.ref}", why))


def read_pin(path: Path) -> list[str]:
    try:
        pin = Pin.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return []
    return pin.refs if time() - pin.made < PIN_SECONDS else []


def write_pin(path: Path, pinned: list[str], items: list[Item]) -> None:
    refs = dict.fromkeys([*pinned, *(item.case.ref for item in items)])
    pin = Pin(version=1, made=time(), refs=list(refs))
    home.write_whole(path, pin.model_dump_json())
