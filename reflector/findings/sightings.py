"""Add a new sighting to a known finding, and reopen its issue if that is earned."""

from reflector.findings.matching import claimed_report, only_reads
from reflector.findings.outbox import OutboxDraft
from reflector.findings.phase import phases
from skillmend_core.forge import Issue
from skillmend_core.issues.markers import Attempt, Sighting, Sightings
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import PENDING
from skillmend_core.project import Project
from skillmend_core.targets.target import Target
from skillmend_core.templates import render


def add_sightings(project: Project, tracked: TrackedFinding, draft: OutboxDraft) -> str:
    """Gives the reason why the issue gains nothing, or an empty text if it has the sightings."""
    summary = project.summary
    issue, logs = tracked.thread, _current_sightings(project, tracked, draft)
    assert isinstance(issue, Issue)
    reopen = issue.state != "open" and _earns_reopening(tracked, logs)
    if issue.state != "open" and not reopen:
        return "which stays closed. Reopen it if the problem remains"
    # A reader cannot reopen it, but their comment tells those who can.
    reopen = reopen and not only_reads(project)
    counted = {**(report.logs if (report := claimed_report(tracked)) else {}), **tracked.logs}
    new = {k: s for k, s in logs.items() if k not in counted or s.after_fix > counted[k].after_fix}
    if new:
        empty = Sightings(finding=tracked.index, logs={})
        mine = project.publisher.find(issue, empty)
        earlier = mine if isinstance(mine, Sightings) else empty
        marker = Sightings(
            finding=tracked.index, logs=earlier.logs | new, reopenings=earlier.reopenings + reopen
        )
        project.publisher.post(issue, marker, render(__package__, "sightings", marker=marker))
        tracked.logs |= new
        summary.occurrences.append(issue.number)
    if reopen:
        project.publisher.set_state(issue, "open")
        tracked.thread = project.forge.issue(issue.number)
        summary.note_issue(issue, "reopened")
    return "" if logs else "and adds no log from after that issue's fix"


def merged_attempts(project: Project, tracked: TrackedFinding) -> list[Attempt]:
    """A night reflects before it triages, so the newest merge may not be on record yet."""

    def has_landed(attempt: Attempt) -> bool:
        texts = Target(project.root, attempt.skill).texts
        return attempt.fix is not None and attempt.fix.is_in(texts)

    return [
        attempt
        for attempt in tracked.attempts
        if attempt.status == "merged"
        or attempt is tracked.merged
        or (attempt.status in PENDING and has_landed(attempt))
    ]


def _current_sightings(
    project: Project, tracked: TrackedFinding, draft: OutboxDraft
) -> dict[str, Sighting]:
    """Trouble from before a merged fix is stale."""
    attempt = tracked.last if tracked.status in PENDING else tracked.merged
    merged = next((each.fix for each in reversed(merged_attempts(project, tracked))), None)
    target, sightings = project.target(draft.skill), {}
    for key, seen in draft.logs.items():
        if merged and phases(merged, target, seen.loaded) == {"before"}:
            continue
        after = attempt and attempt.fix and "after" in phases(attempt.fix, target, seen.loaded)
        number = attempt.number if attempt and after else 0
        sightings[key] = seen.sighting(after_fix=number)
    return sightings


def _earns_reopening(tracked: TrackedFinding, logs: dict[str, Sighting]) -> bool:
    """Only the bot's own closing is undone. Evidence that a person has closed it over is old."""
    if tracked.status == "rejected" and tracked.has_tries_left:
        judged = tracked.attempts[-1].grounds.logs
        return len(tracked.logs.keys() - logs.keys()) <= judged < len(tracked.logs | logs)
    if (
        tracked.thread.state != "completed"
        or not tracked.merged
        or tracked.merged is not tracked.last
    ):
        return False
    again = {
        key for key, log in (tracked.logs | logs).items() if log.after_fix == tracked.merged.number
    }
    return bool(again) and again <= logs.keys()
