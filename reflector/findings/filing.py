"""From the outbox to the forge."""

from collections.abc import Callable
from dataclasses import dataclass

from reflector.findings.faults import fault_draft
from reflector.findings.matching import cases_about, covered, find_match
from reflector.findings.occurrence import add_occurrence
from reflector.findings.outbox import Draft
from skillmend_core.issues.finding import write_finding
from skillmend_core.issues.markers import Report, Sighting
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.models.asker import Asker
from skillmend_core.privacy import WITHHELD, public_versions
from skillmend_core.project import Project
from skillmend_core.summary import IssueLine, Note, Summary
from skillmend_core.targets.excerpt import all_text
from skillmend_core.targets.mechanical import link_faults, mend
from skillmend_core.targets.target import Target
from skillmend_core.templates import inert, render

# Shows a draft to its user. It gives the draft to file, edited or not, or None to skip it.
Confirm = Callable[[Draft], Draft | None]


def screened(asker: Asker, draft: Draft, skill: Target) -> Draft:
    """With private values masked, and the parts in which a model finds private detail marked."""
    if draft.fault or draft.screened:
        return draft
    texts = draft.title, draft.finding.description, draft.finding.direction
    public = public_versions(asker, texts, all_text(skill))
    private = [text for text in texts if public[text] == WITHHELD]
    title, description, direction = (text if text in private else public[text] for text in texts)
    finding = draft.finding.model_copy(update={"description": description, "direction": direction})
    changes = {"title": title, "finding": finding, "forbidden": draft.forbidden + private}
    return draft.model_copy(update=changes | {"screened": True})


@dataclass(frozen=True)
class Filer:
    project: Project
    asker: Asker
    summary: Summary
    # Every finding on the forge, open or closed.
    cases: list[TrackedFinding]
    confirm: Confirm | None

    def file(self, draft: Draft) -> bool:
        """Whether the draft is done with."""
        skill = Target(self.project.root, draft.skill)
        if not skill.text or (draft.fault and not mend(skill, draft.fault)):
            return True
        known = cases_about(self.project, self.cases, draft)
        if draft.fault and draft.fault.rule == "dead-link":
            if not (new := link_faults(skill, but=covered(known, draft.fault))):
                return True
            if new != [draft.fault]:
                draft = fault_draft(skill, new[0], [])
        elif case := find_match(self.asker.about(f"filing for {draft.skill}"), known, draft):
            add_occurrence(self.project, self.summary, case, draft)
            return True
        draft = screened(self.asker.about(f"filing for {draft.skill}"), draft, skill)
        if (chosen := self._confirmed(self._scanned(draft, skill), skill)) is None:
            return True
        if chosen.private_passages:
            why = "It holds private text. Run `skillmend reflect` at a terminal, and edit it."
            self.summary.needs_person.append(Note(f"A finding about {skill.name}", why))
            return False
        self._create(chosen, skill)
        return True

    def _confirmed(self, draft: Draft, skill: Target) -> Draft | None:
        """The user is asked again if their edit brought a leak."""
        if (chosen := self.confirm(draft) if self.confirm else draft) is None:
            return None
        scanned = self._scanned(chosen, skill)
        return chosen if scanned == chosen else self._confirmed(scanned, skill)

    def _scanned(self, draft: Draft, skill: Target) -> Draft:
        """The publisher does not know the log's names: our own words may hold one by chance."""
        scanner = self.project.publisher.scanner.with_words(draft.private_words)
        leaks = scanner.leaked_passages(draft.text, all_text(skill))
        return draft.model_copy(update={"forbidden": list(dict.fromkeys(draft.forbidden + leaks))})

    def _create(self, draft: Draft, skill: Target) -> None:
        publisher = self.project.publisher
        logs = {key: Sighting(signals=seen.signals) for key, seen in draft.logs.items()}
        report = Report(skill=draft.skill, fault=draft.fault, logs=logs)
        title = inert(f"{skill.name}: {draft.title}")
        # A model has read what a model wrote. Any edit since then is the user's own.
        finding = publisher.screen(draft.finding, None, all_text(skill))
        text = render(__package__, "issue", form=write_finding(finding), logs=logs)
        if issue := publisher.file_issue(title, report, text, all_text(skill)):
            self.cases.append(TrackedFinding(issue, 1, draft.finding, report=report, logs=logs))
            self.summary.note_issue(issue, "filed")
        else:
            self.summary.issues.append(IssueLine(None, title, "", "filed"))
