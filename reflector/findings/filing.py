"""From the outbox to the forge."""

from collections.abc import Callable
from dataclasses import dataclass

from reflector.findings.advice import about_a_single_session, advise
from reflector.findings.faults import fault_draft
from reflector.findings.matching import covered, find_match, findings_about
from reflector.findings.outbox import Outbox, OutboxDraft
from reflector.findings.places import save_places
from reflector.findings.sightings import add_sightings
from reflector.findings.writer import reviewed
from skillmend_core.issues.finding import write_finding
from skillmend_core.issues.markers import IssueHeader
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.project import Project
from skillmend_core.summary import IssueLine, Note
from skillmend_core.targets.discovery import matching
from skillmend_core.targets.excerpt import all_text
from skillmend_core.targets.mechanical import edits_for_fault, link_faults
from skillmend_core.targets.target import Target
from skillmend_core.templates import inert, render

# Shows a draft to its user. It gives the draft to file, edited or not, or None to skip it.
Confirm = Callable[[OutboxDraft], OutboxDraft | None]


@dataclass(frozen=True)
class Filer:
    project: Project
    # Every finding on the forge, open or closed.
    findings: list[TrackedFinding]
    confirm: Confirm | None

    def file(self, draft: OutboxDraft) -> bool:
        """Whether the draft can leave the outbox."""
        target = self._target_of(draft)
        if not target.exists:
            return self._without_target(draft, target)
        if target.path != draft.skill:
            finding = draft.finding.model_copy(update={"skill": target.name})
            draft = draft.model_copy(update={"skill": target.path, "finding": finding})
        if draft.fault and not edits_for_fault(target, draft.fault):
            return True
        known = findings_about(self.project, self.findings, target.path)
        asker = self.project.run.askers[0].about(f"filing for {draft.skill}")
        if draft.fault and draft.fault.rule == "dead-link":
            if not (new := link_faults(target, but=covered(known, draft.fault))):
                return True
            if new != [draft.fault]:
                draft = fault_draft(target, new[0])
        elif tracked := find_match(asker, known, draft):
            self._remember(tracked, draft)
            if why := add_sightings(self.project, tracked, draft):
                self._set_aside(draft, f"It matches issue {tracked.ref}, {why}.")
            return True
        if draft.only_if_known:
            about_a_single_session(self.project.run, draft)
            return True
        return self._file_new(reviewed(asker, draft, all_text(target)), target)

    def _target_of(self, draft: OutboxDraft) -> Target:
        """A lesson may be older than its file, and AGENTS.md serves for any client's own."""
        target = self.project.target(draft.skill)
        if target.kind != "instructions" or "/" in target.path:
            return target
        files = [each for each in self.project.targets if each.kind == "instructions"]
        found = matching(files, f"./{target.path}") or matching(files, "./AGENTS.md")
        return found[0] if found else target

    def _without_target(self, draft: OutboxDraft, target: Target) -> bool:
        if target.kind == "instructions" and "/" not in target.path:
            why = (
                f"a file to hold it: echo '# Instructions' >> {target.path}, then commit that to "
                "the default branch"
            )
            self.project.summary.waiting.append(Note(f"A lesson ({draft.safe_title})", why))
            return False
        self._set_aside(draft, f"The default branch no longer has {target.path}.")
        return True

    def _file_new(self, draft: OutboxDraft, target: Target) -> bool:
        if (chosen := self._confirmed(self._scanned(draft, target), target)) is None:
            self._set_aside(draft, "You skipped it.")
        elif chosen.private_passages:
            why = "It holds private text. Run `skillmend reflect` at a terminal, and edit it."
            self.project.summary.needs_person.append(Note(f"A finding about {target.name}", why))
            return False
        else:
            self._create(chosen, target)
        return True

    def _confirmed(self, draft: OutboxDraft, target: Target) -> OutboxDraft | None:
        """The user is asked again if their edit brought a leak."""
        if (chosen := self.confirm(draft) if self.confirm else draft) is None:
            return None
        scanned = self._scanned(chosen, target)
        return chosen if scanned == chosen else self._confirmed(scanned, target)

    def _scanned(self, draft: OutboxDraft, target: Target) -> OutboxDraft:
        """The publisher does not know the log's names: our own words may hold one by chance."""
        scanner = self.project.publisher.scanner.with_words(draft.private_words)
        leaks = scanner.leaked_passages(draft.text, all_text(target))
        return draft.model_copy(update={"forbidden": list(dict.fromkeys(draft.forbidden + leaks))})

    def _create(self, draft: OutboxDraft, target: Target) -> None:
        publisher, summary, known = self.project.publisher, self.project.summary, all_text(target)
        logs = {session: seen.sighting() for session, seen in draft.logs.items()}
        report = IssueHeader(skill=draft.skill, fault=draft.fault, logs=logs)
        title = inert(f"{target.name}: {draft.title}")
        # A model has read what a model wrote. Any edit since then is the user's own.
        finding = publisher.screen(draft.finding, None, known)
        form, by_code = write_finding(finding), bool(draft.fault)
        text = render(__package__, "issue", form=form, logs=logs, by_code=by_code, noun=target.noun)
        if issue := publisher.file_issue(title, report, text, known):
            self.findings.append(TrackedFinding(issue, 1, finding, report=report, logs=logs))
            self._remember(self.findings[-1], draft)
            summary.note_issue(issue, "filed")
        else:
            summary.issues.append(IssueLine(None, title, "", "filed"))

    def _remember(self, tracked: TrackedFinding, draft: OutboxDraft) -> None:
        if not self.project.run.dry_run:
            save_places(self.project.git, tracked, draft.places)

    def _set_aside(self, draft: OutboxDraft, why: str) -> None:
        """Code finds its faults again, so only a model's finding could be lost."""
        if draft.fault:
            return
        if not self.project.run.dry_run:
            why += f" Its text is kept in {Outbox(self.project.git).set_aside(draft)}."
        what = f"A finding about {draft.finding.skill} was not filed ({draft.safe_title})"
        advise(self.project.run, what, why)
