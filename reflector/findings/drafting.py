"""From moments to drafts: screen them, send each lesson to the narrowest text, and write it up."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from msgspec.structs import replace

from reflector.findings import advice
from reflector.findings.faults import explain_denials
from reflector.findings.ledger import Ledger
from reflector.findings.matching import remembered_problems
from reflector.findings.moments import Moment, sessions_in
from reflector.findings.outbox import OutboxDraft, seen_in
from reflector.findings.ownership import Owners
from reflector.findings.pending import Pending
from reflector.findings.screening import Incident, batches, moments_of, screen
from reflector.findings.writer import Subject, write_findings
from reflector.fixes.usage import Usage
from reflector.logs.events import MAIN_FILE
from reflector.signals.judgments import Judgment
from reflector.signals.recurring import FEWEST_SESSIONS
from skillmend_core.leaks import Scanner
from skillmend_core.run import Run
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.targets.target import Target
from skillmend_core.templates import count

# Of the lessons that were seen once, the writer is shown so many of the latest.
_MOST_WAITING = 100
# In characters of summaries. The whole excerpts are about three times as long.
_WRITER_BATCH = 16_000


@dataclass
class Drafter:
    run: Run
    owners: Owners
    usage: Usage
    pending: Pending
    scanner: Scanner
    drafts: list[OutboxDraft] = field(default_factory=list)
    judgments: dict[str, Judgment] = field(default_factory=dict)
    # The moments that no model has judged. Their logs are read again.
    unscreened: list[Moment] = field(default_factory=list)
    # The `id` of each pending incident that needs nothing more.
    _settled: set[int] = field(default_factory=set)

    def draft(self, moments: list[Moment], ledger: Ledger) -> None:
        for moment in moments:
            if moment.signature:
                self.pending.add_failure(moment)
        signals = [Incident([m]) for m in self._unexplained(moments, ledger) if not m.signature]
        self._screen(signals + self._recurring_failures())
        run_in_threads(*(partial(self._write_for_owner, each) for each in self._by_owner()))
        # What an owner's text does not explain may still become a lesson for the instructions.
        more_to_come = any(each.owner and each.scope == "repository" for each in self._open())
        if not (more_to_come and self.run.summary.answers_pending):
            run_in_threads(*(partial(self._write_lessons, *e) for e in self._lessons().items()))
        self.pending.incidents = self._open()

    def _unexplained(self, moments: list[Moment], ledger: Ledger) -> list[Moment]:
        """Code drafts the findings for denials that a target's `allowed-tools` explains."""
        by_target: dict[str, list[Moment]] = {}
        for moment in moments:
            if moment.denial and moment.loaded and moment.loaded[0].target:
                by_target.setdefault(moment.loaded[0].target, []).append(moment)
        explained: set[str] = set()
        for path, own in by_target.items():
            found, ids = explain_denials(self.run, Target(self.owners.root, path), own, ledger)
            self.drafts += (self._with_evidence(draft, shown) for draft, shown in found)
            explained |= ids
        return [moment for moment in moments if moment.id not in explained]

    def _recurring_failures(self) -> list[Incident]:
        """Those for a model. Code deals with a known finding's, and with the machine's."""
        due = []
        for _, call in sorted(self.pending.calls.items()):
            if call.draft and call.moments:
                draft = self._with_evidence(OutboxDraft.model_validate(call.draft), call.moments)
                self.drafts += [draft] * bool(draft.logs)
                call.moments = []
            elif call.is_due and all(moment.about_the_machine for moment in call.moments):
                advice.about_the_machine(self.run, Incident(call.moments))
                call.judged_at = sessions_in(call.moments)
            elif call.is_due:
                due.append(Incident(call.moments))
        return due

    def _screen(self, incidents: list[Incident]) -> None:
        asker, summary = self.run.askers[0].about("logs"), self.run.summary

        def ask(batch: list[Incident]) -> list[Incident] | None:
            with summary.noting(f"{count(len(batch), 'moment')} in logs"):
                return screen(asker, batch)
            return None

        parts = list(batches(incidents))
        answers = run_in_threads(*(partial(ask, batch) for batch in parts))
        # Under handoff the batches must be the same in the next round, so all wait for the last.
        waits = summary.answers_pending
        for batch, troubles in zip(parts, answers, strict=True):
            if troubles is None or waits:
                self.unscreened += moments_of(batch)
            else:
                self._record(batch, troubles)

    def _record(self, batch: list[Incident], troubles: list[Incident]) -> None:
        for incident in batch:
            if signature := incident.example.signature:
                self.pending.calls[signature].judged_at = incident.sessions
            else:
                self.judgments[incident.example.id] = Judgment(trouble=False)
        for each in troubles:
            self._judge(each, "")
            if each.scope == "machine":
                advice.about_the_machine(self.run, each)
        self.pending.add([self._routed(t) for t in troubles if t.scope in ("owner", "repository")])
        told = f"Read {count(len(batch), 'moment')}, and found trouble in {len(troubles)}."
        self.run.summary.progress(told)

    def _routed(self, incident: Incident) -> Incident:
        """A fact about this repository does not belong in a text that other projects use."""
        foreign = incident.owner and not incident.owner.target
        return replace(incident, owner=None) if foreign and incident.scope != "owner" else incident

    def _judge(self, incident: Incident, problem: str) -> None:
        if not incident.example.signature:
            earlier = self.judgments.get(incident.example.id, Judgment())
            use = incident.owner.use if incident.owner else earlier.use
            self.judgments[incident.example.id] = Judgment(True, use, problem)

    def _by_owner(self) -> list[list[Incident]]:
        found: dict[str, list[Incident]] = {}
        for incident in self.pending.incidents:
            if owner := incident.owner:
                found.setdefault(owner.target or f"/{owner.name}", []).append(incident)
        return list(found.values())

    def _write_for_owner(self, incidents: list[Incident]) -> None:
        owner = incidents[-1].owner
        assert owner
        if not (owner.target or owner.plugin):
            if here := [moment for moment in moments_of(incidents) if moment.is_here]:
                advice.about_another_folder(self.run, owner, here)
            self._settle(incidents)
            return
        with self.run.summary.noting(f"{count(len(incidents), 'moment')} with {owner.name}"):
            found = self._write(incidents)
            for draft, shown in found if owner.target else ():
                self._keep(draft, shown)
            cited = {id(incident) for _, shown in found for incident in shown}
            for incident in (each for each in incidents if id(each) not in cited):
                if incident.scope == "repository":
                    incident.owner = None
                else:
                    self._pass_over(incident)
            self._settle([incident for incident in incidents if incident.owner])

    def _write(self, incidents: list[Incident]) -> list[tuple[OutboxDraft, list[Incident]]]:
        owner = incidents[-1].owner
        assert owner
        asker = self.run.askers[0].about(f"logs of {owner.target or owner.name}")

        def write(batch: list[Incident]) -> list[tuple[OutboxDraft, list[Incident]]]:
            if owner.target:
                subject = self._subject(owner.target, batch)
                return write_findings(asker, self.scanner, subject, batch)
            text = self.usage.texts(owner.use).get(MAIN_FILE, "")
            subject = Subject.of_text(owner.name, owner.kind, text)
            found = write_findings(asker, self.scanner, subject, batch)
            for draft, shown in found:
                advice.write_upstream_report(self.run, draft, moments_of(shown))
            return found

        jobs = (partial(write, batch) for batch in batches(incidents, _WRITER_BATCH))
        return [each for found in run_in_threads(*jobs) for each in found]

    def _lessons(self) -> dict[str, list[Incident]]:
        """By instructions file. Only sessions in this repository count."""
        found: dict[str, list[Incident]] = {}
        for incident in [each for each in self._open() if not each.owner]:
            if here := [moment for moment in incident.moments if moment.instructions]:
                incident.moments = here
                found.setdefault(incident.example.instructions, []).append(incident)
            else:
                self._settle([incident])
        return found

    def _write_lessons(self, path: str, incidents: list[Incident]) -> None:
        waiting = [incident for incident in incidents if incident.weighed]
        self._settle(waiting[:-_MOST_WAITING])
        fresh = [incident for incident in incidents if not incident.weighed]
        waiting = waiting[-_MOST_WAITING:]
        with self.run.summary.noting(f"{count(len(fresh), 'lesson')} for {path}"):
            for batch in batches(fresh, _WRITER_BATCH):
                waiting += batch
                if sessions_in(moments_of(waiting)) >= FEWEST_SESSIONS or path in self._problems:
                    self._write_lesson_batch(path, waiting)
                waiting = [incident for incident in waiting if id(incident) not in self._settled]
                for incident in (each for each in waiting if not each.weighed):
                    incident.weighed = True
                    self._pass_over(incident)

    def _pass_over(self, incident: Incident) -> None:
        """A call that keeps failing is worth knowing of, even where no text is at fault."""
        if incident.example.signature and incident.sessions >= FEWEST_SESSIONS:
            advice.about_a_failing_call(self.run, incident)

    def _write_lesson_batch(self, path: str, incidents: list[Incident]) -> None:
        asker, subject = self.run.askers[0].about(f"logs of {path}"), self._subject(path, incidents)
        for draft, cited in write_findings(asker, self.scanner, subject, incidents):
            if sessions_in(moments_of(cited)) >= FEWEST_SESSIONS:
                self._keep(draft, cited)
                self._settle(cited)
            elif subject.problems and cited:
                weak = draft.model_copy(update={"only_if_known": True})
                self.drafts.append(self._with_evidence(weak, moments_of(cited)))
            else:
                advice.about_a_single_session(self.run, draft)

    def _subject(self, path: str, incidents: list[Incident]) -> Subject:
        return Subject.of(Target(self.owners.root, path), incidents, self._problems.get(path, []))

    @cached_property
    def _problems(self) -> dict[str, list[str]]:
        return remembered_problems(self.run.git)

    def _keep(self, draft: OutboxDraft, incidents: list[Incident]) -> None:
        for incident in incidents:
            self._judge(incident, draft.safe_title)
            if call := self.pending.calls.get(incident.example.signature):
                counted = {moment.id for moment in incident.moments}
                call.draft = draft.model_dump(mode="json")
                call.moments = [moment for moment in call.moments if moment.id not in counted]
        self.drafts.append(self._with_evidence(draft, moments_of(incidents)))

    def _with_evidence(self, draft: OutboxDraft, moments: Sequence[Moment]) -> OutboxDraft:
        return draft.model_copy(update={"logs": seen_in(moments, draft.skill, self.usage.texts)})

    def _settle(self, incidents: list[Incident]) -> None:
        self._settled.update(map(id, incidents))

    def _open(self) -> list[Incident]:
        return [each for each in self.pending.incidents if id(each) not in self._settled]
