"""A model reads a text beside its trouble, and writes findings in general terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from pydantic import BaseModel, Field

from reflector.findings.moments import private_names
from reflector.findings.outbox import OutboxDraft
from reflector.findings.quotation import quotations
from reflector.findings.screening import Incident, control_incidents, moments_of
from reflector.signals.excerpts import clip
from skillmend_core.issues.finding import Category, Finding
from skillmend_core.leaks import Scanner
from skillmend_core.models import Control, Question
from skillmend_core.models.asker import Asker
from skillmend_core.privacy import WITHHELD, public_versions
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.targets.excerpt import all_text, choose_excerpt
from skillmend_core.targets.target import Target
from skillmend_core.templates import brief, fence, printable, render
from skillmend_core.text import digest

# In bytes. Triage reads more of the text, and checks the finding against it.
_SHOWN = 12_000
_ERROR = re.compile(r"^Failed: .*", re.M)
CONTROL_SKILL = """\
# Changelog

1. Run `git log -20 --oneline` to get the changes since the last release.
2. Write them to CHANGELOG.md under the new version.
"""


@dataclass(frozen=True)
class Subject:
    """The text that findings are about: a target, or someone else's plugin."""

    path: str
    name: str
    kind: str
    shown: str
    # All of it. To repeat this leaks nothing.
    known: str
    # Its findings on the forge.
    problems: Sequence[str] = ()

    @classmethod
    def of(
        cls, target: Target, incidents: Sequence[Incident], problems: Sequence[str]
    ) -> "Subject":
        if not target.exists:
            return cls.of_text(target.path, target.kind, "")
        topic = "\n".join(f"{each.lesson}\n{each.summary}" for each in incidents)
        shown = choose_excerpt(target, topic, _SHOWN).show()
        return cls(target.path, target.name, target.kind, shown, all_text(target), problems)

    @classmethod
    def of_text(cls, name: str, kind: str, text: str) -> "Subject":
        shown = f"Here is the {kind} `{name}`.\n\n{fence(clip(text, _SHOWN), 'markdown')}\n"
        return cls(name, name, kind, shown, f"{name}\n{text}")


class Wording(BaseModel):
    title: str = Field(min_length=1, description="The problem, in under 70 characters.")
    description: str = Field(
        min_length=1,
        description="One short paragraph: the situation, the step or wording at fault, and what "
        "an agent then does.",
    )
    direction: str = Field(description="A sentence or two: what the text should say instead.")
    reproduction: str = Field(
        default="", description="The set-up, request, command and error that would show it again."
    )

    @property
    def text(self) -> str:
        parts = (self.title, self.description, self.direction, self.reproduction)
        return "\n\n".join(filter(None, map(_one_line, parts)))


class Written(Wording):
    category: Category
    moments: list[int] = Field(description="The numbers of the moments that show it.")


class Findings(BaseModel):
    findings: list[Written]


def write_findings(
    asker: Asker, scanner: Scanner, subject: Subject, incidents: Sequence[Incident]
) -> list[tuple[OutboxDraft, list[Incident]]]:
    """Each finding, with the incidents that show it."""
    moments = moments_of(incidents)
    words = private_names(scanner, {name for m in moments for name in m.names}, subject.known)
    scanner = scanner.with_words(words)
    answer = asker.ask(_question(subject, incidents, scanner), Findings, controls())
    # An error that recurs is a tool's wording, and a finding needs it to be reproduced.
    excerpts = "\n".join(_ERROR.sub("", m.excerpt) if m.signature else m.excerpt for m in moments)

    def forbidden_in(wording: Wording) -> list[str]:
        leaks = scanner.leaked_passages(wording.text, subject.known)
        return list(dict.fromkeys(leaks + quotations(wording.text, excerpts, subject.known)))

    def draft(written: Written) -> tuple[OutboxDraft, list[Incident]]:
        wording: Wording = written
        if passages := forbidden_in(written):
            again = render(__package__, "reword", text=written.text, passages=passages)
            wording = asker.ask(Question("reword", "", again), Wording)
        description = brief(_one_line(wording.description), 2000)
        if reproduction := brief(_one_line(wording.reproduction), 1000):
            description += f" To reproduce: {reproduction}"
        finding = Finding(
            skill=subject.name,
            category=written.category,
            description=description,
            direction=brief(_one_line(wording.direction), 1000),
        )
        new = OutboxDraft(
            skill=subject.path,
            title=brief(_one_line(wording.title), 100),
            finding=finding,
            private_words=words,
            forbidden=forbidden_in(wording),
        )
        shown = [each for number, each in enumerate(incidents, 1) if number in written.moments]
        return reviewed(asker, new, subject.known), shown

    found = run_in_threads(*(partial(draft, written) for written in answer.findings))
    for each, _ in found:
        each.siblings = [digest(other.finding.text) for other, _ in found if other is not each]
    return found


def reviewed(asker: Asker, draft: OutboxDraft, known: str) -> OutboxDraft:
    """With private values masked, and the parts in which a model finds private detail marked."""
    if draft.fault or draft.screened:
        return draft
    texts = draft.title, draft.finding.description, draft.finding.direction
    public = public_versions(asker, texts, known)
    private = [text for text in texts if public[text] == WITHHELD]
    title, description, direction = (text if text in private else public[text] for text in texts)
    finding = draft.finding.model_copy(update={"description": description, "direction": direction})
    changes = {"title": title, "finding": finding, "forbidden": draft.forbidden + private}
    return draft.model_copy(update=changes | {"screened": True})


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _question(subject: Subject, incidents: Sequence[Incident], scanner: Scanner) -> Question:
    sessions = list(dict.fromkeys(incident.example.session for incident in incidents))
    shown = [
        (
            each,
            sessions.index(each.example.session) + 1,
            scanner.redact(each.lesson if each.weighed and each.lesson else each.example.excerpt),
        )
        for each in incidents
    ]
    text = render(__package__, "find", moments=shown, kind=subject.kind, problems=subject.problems)
    return Question("reflect", subject.shown, text)


@cache
def controls() -> list[Control[Findings]]:
    """A model must find the one fault that the skill's text causes, and no other."""

    def passes(answer: Findings) -> bool:
        return {number for finding in answer.findings for number in finding.moments} == {2}

    subject = Subject.of_text("changelog", "skill", CONTROL_SKILL)
    return [Control(_question(subject, control_incidents(), Scanner()), Findings, passes)]
