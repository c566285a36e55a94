"""Add a new sighting to a known finding, and reopen its issue if that is earned."""

from reflector.findings.matching import claimed_report
from reflector.findings.outbox import Draft
from reflector.findings.phase import phases
from reflector.findings.readers import only_reads
from skillmend_core.forge import Issue
from skillmend_core.issues.markers import Attempt, Sighting, Sightings
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.issues.status import PENDING
from skillmend_core.project import Project
from skillmend_core.summary import Summary
from skillmend_core.targets.target import Target
from skillmend_core.templates import render


def add_occurrence(project: Project, summary: Summary, case: TrackedFinding, draft: Draft) -> None:
    issue, logs = case.thread, _current_sightings(project, case, draft)
    assert isinstance(issue, Issue)
    reopen = issue.state != "open" and _earns_reopening(case, logs)
    if issue.state != "open" and not reopen:
        return
    # A reader cannot reopen it, but their comment tells those who can.
    reopen = reopen and not only_reads(project)
    counted = {**(report.logs if (report := claimed_report(case)) else {}), **case.logs}
    new = {k: s for k, s in logs.items() if k not in counted or s.after_fix > counted[k].after_fix}
    if new:
        _, mine = project.publisher.find(issue, Sightings(finding=case.index, logs={})) or (0, None)
        earlier = mine if isinstance(mine, Sightings) else Sightings(finding=case.index, logs={})
        marker = Sightings(
            finding=case.index, logs=earlier.logs | new, reopenings=earlier.reopenings + reopen
        )
        project.publisher.post(issue, marker, render(__package__, "sightings", marker=marker))
        case.logs |= new
        summary.occurrences.append(issue.number)
    if reopen:
        project.publisher.set_state(issue, "open")
        case.thread = project.forge.issue(issue.number)
        summary.note_issue(issue, "reopened")


def merged_attempts(project: Project, case: TrackedFinding) -> list[Attempt]:
    """A night reflects before it triages, so the newest merge may not be on record yet."""

    def has_landed(attempt: Attempt) -> bool:
        texts = Target(project.root, attempt.skill).texts
        return attempt.fix is not None and attempt.fix.is_in(texts)

    return [
        attempt
        for attempt in case.attempts
        if attempt.status == "merged"
        or attempt is case.merged
        or (attempt.status in PENDING and has_landed(attempt))
    ]


def _current_sightings(project: Project, case: TrackedFinding, draft: Draft) -> dict[str, Sighting]:
    """Trouble from before a merged fix is stale."""
    attempt = case.last if case.status in PENDING else case.merged
    merged = next((each.fix for each in reversed(merged_attempts(project, case))), None)
    sightings = {}
    for key, seen in draft.logs.items():
        if merged and phases(merged, seen.loaded) == {"before"}:
            continue
        after = attempt and attempt.fix and "after" in phases(attempt.fix, seen.loaded)
        number = attempt.number if attempt and after else 0
        sightings[key] = Sighting(signals=seen.signals, after_fix=number)
    return sightings


def _earns_reopening(case: TrackedFinding, logs: dict[str, Sighting]) -> bool:
    """Only the bot's own closing is undone. Evidence that a person has closed it over is old."""
    if case.status == "rejected" and case.has_tries_left:
        judged = case.attempts[-1].grounds.logs
        return len(case.logs.keys() - logs.keys()) <= judged < len(case.logs | logs)
    if case.thread.state != "completed" or not case.merged or case.merged is not case.last:
        return False
    again = {key for key, log in (case.logs | logs).items() if log.after_fix == case.merged.number}
    return bool(again) and again <= logs.keys()
