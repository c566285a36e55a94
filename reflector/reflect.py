"""The first half of a night: logs to findings in the outbox, and the outbox to the forge."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from reflector.findings.faults import explain_denials
from reflector.findings.filing import Confirm, Filer
from reflector.findings.inspection import inspect, is_inspected
from reflector.findings.ledger import Entry, Ledger
from reflector.findings.moments import Moment, moments_by_skill
from reflector.findings.outbox import Draft, Outbox, read_draft
from reflector.findings.ownership import Owners
from reflector.findings.readers import known_findings
from reflector.findings.writer import write_findings
from reflector.fixes.sharing import Exchange
from reflector.fixes.snapshot import save_fixes
from reflector.fixes.usage import Usage
from reflector.logs.reference import LogRef
from reflector.signals.model import Log
from reflector.signals.read import keep_since, read_logs
from skillmend_core.errors import SkillmendError
from skillmend_core.issues.backlog import Backlog
from skillmend_core.issues.finding import digest
from skillmend_core.leaks import Scanner
from skillmend_core.models.asker import run_in_threads
from skillmend_core.project import Project, open_project
from skillmend_core.run import Run
from skillmend_core.summary import Note
from skillmend_core.targets.discovery import find_targets
from skillmend_core.targets.target import Target
from skillmend_core.templates import count


def reflect(
    run: Run,
    tip: str,
    references: Sequence[LogRef],
    since: datetime | None,
    confirm: Confirm | None,
) -> None:
    """`tip` is the default branch's newest commit. Drafting needs no forge, so it works offline."""
    outbox, usage = Outbox(run.git), Usage(run.git, read_only=run.dry_run)
    drafts = _draft(run, tip, references, since, outbox, usage)
    waiting = {outbox.file_of(draft): draft for draft in drafts}
    for file in outbox.files():
        with run.summary.noting("The outbox"):
            waiting[file] = read_draft(file)
    if waiting:
        with run.summary.noting(f"{count(len(waiting), 'finding')} in the outbox"):
            _meet_the_forge(run, waiting, usage, confirm)
    elif usage:
        with _counting(run):
            _meet_the_forge(run, {}, usage, confirm)


def _draft(
    run: Run,
    tip: str,
    references: Sequence[LogRef],
    since: datetime | None,
    outbox: Outbox,
    usage: Usage,
) -> list[Draft]:
    settings = run.settings
    ledger = Ledger(run.git, read_only=run.dry_run)
    states = {each: state for each in references if (state := each.fingerprint())}
    if is_inspected(tip, ledger) and all(map(ledger.has_read, states.values())):
        return []
    scanner = run.scanner()

    def keep(drafts: list[Draft], entry: Entry) -> list[Draft]:
        """The outbox comes first, so that a kill in between loses nothing."""
        for draft in () if run.dry_run else drafts:
            outbox.put(draft)
        ledger.add(entry)
        return drafts

    with run.git.worktree(tip) as tree:
        skills = find_targets(tree.root, settings)
        inspection = inspect(tip, skills, settings.mirrors, ledger, run.summary)
        standing = keep(inspection.drafts, inspection.entry)
        unread = {each: state for each, state in states.items() if not ledger.has_read(state)}
        logs = _read(run, list(unread))
        # Their earlier moments are left for a run that asks for them.
        cut = {id(log) for log in logs if since and keep_since(log, since)}
        owners = Owners(run.git, inspection.readable, settings.mirrors)
        usage.add(logs, owners)
        drafts, done, unfinished = _weigh(run, moments_by_skill(logs, owners), scanner, ledger)
        unfinished |= cut | {id(log) for log in logs if log.warning and log.client}
        read = zip(unread.values(), logs, strict=True)
        finished = {state: log for state, log in read if id(log) not in unfinished}
        entry = Entry(done, {state: owners.strangers(log) for state, log in finished.items()})
        return keep(drafts, entry) + standing


def _read(run: Run, references: list[LogRef]) -> list[Log]:
    if references:
        run.summary.progress(f"Reading {count(len(references), 'log')}.")
    logs = read_logs(references)
    for warning in filter(None, (log.warning for log in logs)):
        run.summary.progress(warning)
    return logs


def _weigh(
    run: Run, found: dict[Target, list[Moment]], scanner: Scanner, ledger: Ledger
) -> tuple[list[Draft], set[str], set[int]]:
    """The new findings, the moments that are done with, and the `id` of each log that waits."""
    drafts: list[Draft] = []
    done: set[str] = set()
    unfinished: set[int] = set()

    def reflect_on(skill: Target, moments: list[Moment]) -> None:
        fresh = [moment for moment in moments if moment.id not in ledger]
        explained, rest = explain_denials(skill, fresh, ledger)
        drafts.extend(explained)
        done.update({m.id for m in fresh} - {m.id for m in rest})
        with run.summary.noting(f"{count(len(rest), 'moment')} with {skill.name}"):
            asker = run.askers[0].about(f"logs of {skill.path}")
            drafts.extend(write_findings(asker, scanner, skill, rest))
            done.update(moment.id for moment in rest)
            if rest:
                run.summary.progress(f"Read {count(len(rest), 'moment')} with {skill.name}.")
            return
        unfinished.update(id(moment.log) for moment in rest)

    run_in_threads(*(partial(reflect_on, *each) for each in found.items()))
    return drafts, done, unfinished


def _meet_the_forge(
    run: Run, drafts: dict[Path, Draft], usage: Usage, confirm: Confirm | None
) -> None:
    with open_project(run) as project:
        backlog = known_findings(project)
        visibility = project.forge.visibility()
        private = visibility.issues_private and visibility.skills_private
        unasked = private or run.user.file_publicly
        if drafts and not (unasked or confirm or run.dry_run):
            why = "you: run `skillmend reflect` at a terminal, or set file_publicly"
            what = f"{count(len(drafts), 'finding')} for public issues"
            run.summary.waiting.append(Note(what, why))
        elif drafts:
            _file(project, backlog, drafts, confirm)
        with _counting(run):
            exchange = Exchange(project, usage, backlog.findings)
            if not run.dry_run:
                save_fixes(digest(str(run.git.state_folder)), exchange.fixes())
            if unasked:
                exchange.share()


def _file(
    project: Project, backlog: Backlog, drafts: dict[Path, Draft], confirm: Confirm | None
) -> None:
    run = project.run
    if backlog.errors:
        raise SkillmendError(backlog.errors[0])
    filer = Filer(project, run.askers[0], run.summary, backlog.findings, confirm)
    # A finding is compared with those filed before it, so it waits while one of them does.
    stalled = set()
    for file, draft in sorted(drafts.items(), key=lambda each: (not each[1].fault, each[0].name)):
        if draft.skill not in stalled:
            stalled.add(draft.skill)
            with run.summary.noting(f"A finding about {draft.finding.skill}"):
                if filer.file(draft) and not run.dry_run:
                    file.unlink(missing_ok=True)
                stalled.remove(draft.skill)


@contextmanager
def _counting(run: Run) -> Iterator[None]:
    """Counts lose nothing by waiting, so a run that is merely offline has not failed."""
    try:
        yield
    except SkillmendError as error:
        why = f"the forge: {str(error).rstrip('.')}"
        run.summary.waiting.append(Note("The counts before and after fixes", why))
