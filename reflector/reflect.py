"""The first half of a night: logs to findings in the outbox, and the outbox to the forge."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from reflector.findings.drafting import Drafter
from reflector.findings.faults import inspect, is_inspected
from reflector.findings.filing import Confirm, Filer
from reflector.findings.ledger import Ledger, LedgerEntry
from reflector.findings.matching import known_findings, remember_problems
from reflector.findings.moments import Moment, moments_in
from reflector.findings.outbox import Outbox, OutboxDraft, read_draft
from reflector.findings.ownership import Owners
from reflector.findings.pending import load_pending, save_pending
from reflector.fixes.sharing import Exchange
from reflector.fixes.snapshot import save_fixes
from reflector.fixes.usage import Usage
from reflector.logs.formats import open_log
from reflector.logs.lines import NotALog
from reflector.logs.reference import LogRef
from reflector.signals.judgments import save_judgments
from reflector.signals.model import Log
from reflector.signals.read import keep_since, read_logs
from skillmend_core.errors import SkillmendError
from skillmend_core.issues.backlog import Backlog
from skillmend_core.project import Project, open_project
from skillmend_core.run import Run
from skillmend_core.summary import Note
from skillmend_core.targets.discovery import find_targets
from skillmend_core.templates import count
from skillmend_core.text import digest


@dataclass(frozen=True)
class Period:
    """The part of the logs that a run reads."""

    since: datetime | None
    # When each earlier run of an unfinished handoff ended, oldest first.
    handoff_rounds: Sequence[datetime]

    def too_late(self, logs: Sequence[Log], moments: Sequence[Sequence[Moment]]) -> list[Moment]:
        """What a session did after the handoff first read it.

        The session that drives a handoff grows in each round, so its questions would never settle.
        """
        starts = {log.conversation: log.started for log in logs if not log.parent}
        late: list[Moment] = []
        for log, own in zip(logs, moments, strict=True):
            start = starts.get(log.conversation) or log.started
            if end := next((end for end in self.handoff_rounds if start and start <= end), None):
                late += [m for m in own if m.time and datetime.fromisoformat(m.time) > end]
        return late


def reflect(
    run: Run,
    tip: str,
    references: Sequence[LogRef],
    period: Period,
    confirm: Confirm | None,
) -> None:
    """`tip` is the default branch's newest commit. Drafting needs no forge, so it works offline."""
    outbox, usage = Outbox(run.git), Usage(run.git, read_only=run.dry_run)
    drafts = _draft(run, tip, references, period, usage)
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
    run: Run, tip: str, references: Sequence[LogRef], period: Period, usage: Usage
) -> list[OutboxDraft]:
    ledger, pending = Ledger(run.git, read_only=run.dry_run), load_pending(run.git)
    # With other kinds of target, a log that was read has more to tell.
    kinds = sorted(run.settings.targets)
    states = {ref: digest(state, *kinds) for ref in references if (state := ref.fingerprint())}
    all_read = all(map(ledger.has_read, states.values()))
    if all_read and is_inspected(tip, ledger) and not pending.has_work:
        return []
    with run.git.worktree(tip) as tree:
        inspection = inspect(run, tip, find_targets(tree.root, run.settings), ledger)
        _keep(run, inspection.drafts)
        ledger.add(inspection.entry)
        owners = Owners(run.git, tree.root, inspection.readable, run.settings)
        drafter = Drafter(run, owners, usage, pending, run.scanner())
        unread = {ref: state for ref, state in states.items() if not ledger.has_read(state)}
        entry, unjudged = _draft_from_logs(drafter, ledger, unread, period)
    # The ledger comes last, so that a kill in between loses nothing.
    _keep(run, drafter.drafts)
    if not run.dry_run:
        save_pending(run.git, pending)
        save_judgments(drafter.judgments)
    usage.save(unjudged={use for moment in unjudged for use in moment.uses})
    ledger.add(entry)
    return drafter.drafts + inspection.drafts


def _draft_from_logs(
    drafter: Drafter, ledger: Ledger, states: dict[LogRef, str], period: Period
) -> tuple[LedgerEntry, list[Moment]]:
    """Gives the moments and logs that are done with, and the moments that no model has read."""
    owners, logs, since = drafter.owners, _read(drafter.run, list(states)), period.since
    # A cut log's earlier moments are left for a run that asks for them.
    partly_read = [bool(since and keep_since(log, since)) or _has_failed(log) for log in logs]
    drafter.usage.add(logs, owners)
    fresh = [
        [
            m
            for m in moments_in(log, owners, drafter.scanner)
            if not (m.key in ledger or m.id in ledger)
        ]
        for log in logs
    ]
    late = {moment.id: moment for moment in period.too_late(logs, fresh)}
    if late:
        note = Note("What the logs gained since this handoff began", "another night")
        drafter.run.summary.waiting.append(note)
    drafter.draft([m for moments in fresh for m in moments if m.id not in late], ledger)
    unjudged = [*drafter.unscreened, *late.values()]
    waiting, entry = {moment.id for moment in unjudged}, LedgerEntry()
    for state, log, moments, partly in zip(states.values(), logs, fresh, partly_read, strict=True):
        entry.done |= {moment.key for moment in moments if moment.id not in waiting}
        if not partly and waiting.isdisjoint(moment.id for moment in moments):
            entry.logs[state] = owners.strangers(log)
    return entry, unjudged


def _has_failed(log: Log) -> bool:
    """A file that is no log is done with. One that could not be read, or understood, is not."""
    return bool(log.warning) and _may_be_a_log(log.file)


def _may_be_a_log(file: Path) -> bool:
    try:
        with suppress(OSError):
            open_log(file)
    except NotALog:
        return False
    return True


def _keep(run: Run, drafts: list[OutboxDraft]) -> None:
    for draft in () if run.dry_run else drafts:
        Outbox(run.git).put(draft)


def _read(run: Run, references: list[LogRef]) -> list[Log]:
    if references:
        run.summary.progress(f"Reading {count(len(references), 'log')}.")
    logs = read_logs(references)
    for warning in filter(None, (log.warning for log in logs)):
        run.summary.progress(warning)
    return logs


def _meet_the_forge(
    run: Run, drafts: dict[Path, OutboxDraft], usage: Usage, confirm: Confirm | None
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
            if backlog.errors:
                raise SkillmendError(backlog.errors[0])
            exchange = Exchange(project, usage, backlog.findings, _open_uses(run, drafts))
            if not run.dry_run:
                remember_problems(project, backlog.findings)
                save_fixes(digest(str(run.git.state_folder)), exchange.fixes())
            if unasked:
                exchange.share()


def _open_uses(run: Run, drafts: dict[Path, OutboxDraft]) -> set[str]:
    """Their trouble has not been compared with the known findings, so they cannot be counted."""
    unfiled = {p.use for file, draft in drafts.items() if file.exists() for p in draft.places}
    return unfiled | load_pending(run.git).open_uses


def _file(
    project: Project, backlog: Backlog, drafts: dict[Path, OutboxDraft], confirm: Confirm | None
) -> None:
    run = project.run
    if backlog.errors:
        raise SkillmendError(backlog.errors[0])
    filer = Filer(project, backlog.findings, confirm)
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
