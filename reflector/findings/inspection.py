"""Look at the skills that have changed since the last run."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from importlib.metadata import version

from reflector.findings.faults import fault_draft
from reflector.findings.ledger import Entry, Ledger
from reflector.findings.outbox import Draft
from reflector.findings.ownership import names_of
from skillmend_core.issues.finding import digest
from skillmend_core.summary import Summary
from skillmend_core.targets.mechanical import standing_faults
from skillmend_core.targets.target import Mirrors, Target, mirror_paths

# A newer skillmend may find more in the same text.
_VERSION = version("skillmend")


@dataclass
class Inspection:
    readable: list[Target] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    entry: Entry = field(default_factory=Entry)


def is_inspected(tip: str, ledger: Ledger) -> bool:
    return ledger.known.tip == digest(_VERSION, tip)


def inspect(
    tip: str, skills: Sequence[Target], mirrors: Mirrors, ledger: Ledger, summary: Summary
) -> Inspection:
    if is_inspected(tip, ledger):
        return Inspection(list(skills))
    found, before = Inspection(), ledger.known.skills
    now: dict[str, str | None] = dict.fromkeys(before)
    changed: set[str] = set()
    for skill in skills:
        # A skill keeps what it has read and parsed, which for thousands is hundreds of megabytes.
        own = copy(skill)
        with summary.noting(f"The skill {skill.path}"):
            state = digest(_VERSION, *mirror_paths(own, mirrors), *own.files, *own.texts.values())
            if state != before.get(skill.path):
                found.drafts += [fault_draft(own, fault, []) for fault in standing_faults(own)]
                changed |= names_of(own)
            now[skill.path] = state
            found.readable.append(skill)
    found.entry = Entry(
        logs=dict.fromkeys(ledger.logs_with(changed)),
        skills={path: state for path, state in now.items() if state != before.get(path)},
        tip=digest(_VERSION, tip) if len(found.readable) == len(skills) else "",
    )
    return found
