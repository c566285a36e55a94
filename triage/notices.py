"""Ask for a person, once."""

from skillmend_core.forge import Issue, Thread
from skillmend_core.issues.markers import Notice
from skillmend_core.summary import Note
from triage.context import Desk


def notice_once(desk: Desk, thread: Thread, key: str, text: str, why: str) -> None:
    publisher, notice, on_issue = desk.project.publisher, Notice(key=key), isinstance(thread, Issue)
    what = f"{'Issue' if on_issue else 'Pull request'} {thread.number}"
    with desk.summary.noting(what):
        known = on_issue and (thread.number, key) in desk.backlog.notices
        if not (known or publisher.find(thread, notice)):
            publisher.post(thread, notice, text)
            desk.summary.needs_person.append(Note(what, why))
