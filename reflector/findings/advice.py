"""What the user is told instead of an issue: trouble that no file in this repository can mend."""

import re
import shlex
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from reflector.findings.ledger import private_folder
from reflector.findings.moments import Moment, Source, sessions_in
from reflector.findings.outbox import OutboxDraft
from reflector.findings.quotation import has_passage
from reflector.findings.screening import Incident
from skillmend_core.privacy import WITHHELD
from skillmend_core.run import Run
from skillmend_core.summary import Note
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal
from skillmend_core.templates import count, render
from skillmend_core.text import digest

_RECENT = timedelta(days=30)


def advise(run: Run, what: str, why: str) -> None:
    """It goes into the run's summary, and is kept for those who were not watching."""
    run.summary.advice.append(Note(what, why))
    if not run.dry_run:
        _journal(run.git).add(day=date.today().isoformat(), what=what, why=why)


def recent_advice(git: Git) -> list[Note]:
    start = (date.today() - _RECENT).isoformat()
    rows = (row for row in _journal(git).rows() if row["day"] >= start)
    return list(dict.fromkeys(Note(row["what"], row["why"]) for row in rows))


def about_the_machine(run: Run, incident: Incident) -> None:
    remedy = incident.lesson or "Run the command yourself, then install the program or sign in."
    advise(
        run,
        f"Trouble with your machine, in {count(incident.sessions, 'session')}",
        f"{remedy} No shared file can mend it. {_where(incident.example)}",
    )


def about_a_failing_call(run: Run, incident: Incident) -> None:
    cause = "It led to no finding about any text, so nothing was filed."
    remedy = f" A model's advice, which is untested: {incident.lesson}" * bool(incident.lesson)
    advise(
        run,
        f"A call failed in {count(incident.sessions, 'session')}",
        f"{cause}{remedy} {_where(incident.example)}",
    )


def _where(moment: Moment) -> str:
    said = f" {' '.join(moment.excerpt.split())}" * bool(moment.signature)
    return f"See {moment.file}:{moment.line}.{said}"


def about_a_single_session(run: Run, draft: OutboxDraft) -> None:
    why = "It is filed once two sessions in this repository have shown it."
    advise(run, f"A lesson for {draft.skill} ({draft.safe_title})", why)


def about_another_folder(run: Run, source: Source, moments: Sequence[Moment]) -> None:
    """For a text that is neither this repository's nor a plugin's."""
    personal = home.claude_folder() / f"{source.kind}s"
    folder = Path(source.folder).parent if source.folder else personal
    remedy = "It is not in this repository. Run `skillmend run` in the one that holds it."
    if source.folder or (folder / f"{source.name}.md").is_file():
        if git := Git.find(folder) if folder.is_dir() else None:
            remedy = f"To mend it: `skillmend run --repo {shlex.quote(str(git.root))}`"
        if git and git.root == run.git.root:
            remedy = "To mend it, commit it to the default branch, and do not exclude it."
        elif not git and folder == personal and source.kind == "skill":
            remedy = f"It is in no git repository. {home.how_to_start_repository(folder)}"
    seen = count(sessions_in(moments), "session")
    advise(run, f"The {source.kind} {source.name} had trouble in {seen}", remedy)


def write_upstream_report(run: Run, draft: OutboxDraft, moments: Sequence[Moment]) -> None:
    """The draft has been reviewed like an issue, since the user may publish it. It is not sent."""
    name, finding = draft.skill, draft.finding
    parts = {"title": draft.title, "description": finding.description}
    parts["direction"] = finding.direction
    shown = {
        key: WITHHELD if any(has_passage(text, p) for p in draft.forbidden) else text
        for key, text in parts.items()
    }
    seen_with = sorted({each for m in moments for each in (m.client, m.model) if each})
    sessions = sessions_in(moments)
    text = render(
        __package__, "upstream", name=name, sessions=sessions, seen_with=seen_with, **shown
    )
    stem = re.sub(r"[^\w-]+", "-", name)[:60]
    file = private_folder(run.git) / "upstream" / f"{stem}-{digest(draft.text)[:8]}.md"
    if not run.dry_run:
        home.write_whole(file, text)
    why = f"It is someone else's. Read {file}, and send it to the author if you wish."
    advise(run, f"A finding about {name}", why)


def _journal(git: Git) -> Journal:
    return Journal(private_folder(git) / "advice.jsonl", 1)
