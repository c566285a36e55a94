"""A model reads redacted excerpts, and writes findings in general terms."""

from collections.abc import Iterator, Sequence
from functools import partial

from pydantic import BaseModel, Field

from reflector.findings.moments import Moment, log_key
from reflector.findings.outbox import Draft, seen_in
from reflector.findings.quotation import quotations
from skillmend_core.issues.finding import Category, Finding
from skillmend_core.leaks import Scanner
from skillmend_core.models import Question
from skillmend_core.models.asker import Asker, run_in_threads
from skillmend_core.targets.excerpt import all_text, show_skill
from skillmend_core.targets.target import Target
from skillmend_core.templates import brief, render

BATCH_CHARACTERS = 40_000
MAX_FINDINGS = 4


class Wording(BaseModel):
    title: str = Field(min_length=1, description="The problem, in under 70 characters.")
    description: str = Field(
        min_length=1,
        description="One short paragraph: the situation, the step or wording at fault, and what "
        "an agent then does.",
    )
    direction: str = Field(description="A sentence or two: what the skill should say instead.")

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.description}\n\n{self.direction}"


class Written(Wording):
    category: Category
    moments: list[int] = Field(description="The numbers of the moments that show it.")


class Findings(BaseModel):
    findings: list[Written] = Field(description="Usually empty.")


def write_findings(
    asker: Asker, scanner: Scanner, skill: Target, moments: Sequence[Moment]
) -> list[Draft]:
    jobs = (partial(_read_batch, asker, scanner, skill, batch) for batch in _batches(moments))
    return [draft for drafts in run_in_threads(*jobs) for draft in drafts]


def _batches(moments: Sequence[Moment]) -> Iterator[list[Moment]]:
    batch: list[Moment] = []
    size = 0
    for moment in moments:
        if batch and size + len(moment.excerpt) > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(moment)
        size += len(moment.excerpt)
    if batch:
        yield batch


def _read_batch(asker: Asker, scanner: Scanner, skill: Target, batch: list[Moment]) -> list[Draft]:
    known = all_text(skill)
    names = {name for moment in batch for name in moment.log.names}
    # A name that the skill itself uses is no secret, and the model needs it.
    words = sorted(name for name in names if scanner.with_words([name]).new_leaks(name, known))
    scanner = scanner.with_words(words)
    sessions = list(dict.fromkeys(log_key(moment.log) for moment in batch))
    shown = [(sessions.index(log_key(m.log)) + 1, m.kind, scanner.redact(m.excerpt)) for m in batch]
    text = render(__package__, "find", moments=shown, most=MAX_FINDINGS)
    answer = asker.ask(Question("reflect", show_skill(skill), text), Findings)
    excerpts = "\n".join(moment.excerpt for moment in batch)

    def forbidden_in(wording: Wording) -> list[str]:
        leaks = scanner.leaked_passages(wording.text, known)
        return list(dict.fromkeys(leaks + quotations(wording.text, excerpts, known)))

    def draft(written: Written) -> Draft:
        wording: Wording = written
        if passages := forbidden_in(written):
            again = render(__package__, "reword", text=written.text, passages=passages)
            wording = asker.ask(Question("reword", "", again), Wording)
        return Draft(
            skill=skill.path,
            title=brief(" ".join(wording.title.split()), 100),
            finding=Finding(
                skill=skill.name,
                category=written.category,
                description=brief(" ".join(wording.description.split()), 2000),
                direction=brief(" ".join(wording.direction.split()), 1000),
            ),
            logs=seen_in(m for number, m in enumerate(batch, 1) if number in written.moments),
            private_words=words,
            forbidden=forbidden_in(wording),
        )

    grounded = [w for w in answer.findings if any(0 < n <= len(batch) for n in w.moments)]
    return run_in_threads(*(partial(draft, written) for written in grounded[:MAX_FINDINGS]))
