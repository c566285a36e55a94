"""Work on several targets in parallel, and on each target's findings in turn."""

from collections.abc import Iterator, Mapping
from functools import partial

from skillmend_core.errors import AnswerPending
from skillmend_core.issues.status import Status
from skillmend_core.project import Project
from skillmend_core.publisher import AnotherRun
from skillmend_core.system.parallel import run_in_threads
from triage.attempt import carry_out
from triage.budget_queue import CALLS_FOR_A_FINDING, NO_BUDGET, BudgetQueue
from triage.due_work import MechanicalFix, ModelFix, RequestedChange, Work, due_trims
from triage.issues import wait
from triage.pull_requests.branch import Branch
from triage.selection import FULL
from triage.shards import Shard


def fix_all(
    project: Project, branches: Mapping[str, Branch], accepted: list[Work], shard: Shard
) -> None:
    paths = [*(work.target.path for work in [*accepted, *due_trims(project)]), *branches]
    own = (branches.get(p) or Branch(project, p) for p in dict.fromkeys(paths) if shard.has(p))
    paid = [work.tracked for work in accepted if isinstance(work, ModelFix)]
    queue = BudgetQueue(project.run.askers[0].budget, paid)
    run_in_threads(*(partial(_fix_target, b, accepted, queue) for b in own if not b.waits_for))


def _fix_target(branch: Branch, accepted: list[Work], queue: BudgetQueue) -> None:
    summary = branch.project.summary
    fixes = [work for work in accepted if work.target.path == branch.path]
    # The next findings' questions depend on how this one ends, so these two stop the target.
    stopping = (AnswerPending, AnotherRun)
    try:
        with summary.noting(branch.path):
            for work in _in_turn(branch, fixes):
                calls = 0 if isinstance(work, MechanicalFix) else CALLS_FOR_A_FINDING
                with (
                    queue.reserve(work.tracked, calls) as granted,
                    summary.noting(f"Finding {work.tracked.ref}", unless=stopping),
                ):
                    if granted:
                        carry_out(work, branch)
                    else:
                        wait(branch.project, work.tracked, NO_BUDGET)
                if any(tracked.status is Status.READY for tracked in branch.findings):
                    # It was not pushed, so the branch's tip is not the text to judge against.
                    return
    finally:
        queue.release([work.tracked for work in fixes])


def _in_turn(branch: Branch, fixes: list[Work]) -> Iterator[Work]:
    """Review comments first, then findings, then a trim. Each depends on how the last ended."""
    project = branch.project
    for request in [each for each in branch.findings if each.is_request and each.is_due]:
        if branch.pull:
            yield RequestedChange(request, project.target(branch.path))
    for work in fixes:
        if branch.is_full:
            wait(project, work.tracked, FULL)
        else:
            yield work
    if branch.tip is None:
        yield from [trim for trim in due_trims(project) if trim.target.path == branch.path][:1]
