"""Findings that need no model."""

from collections.abc import Container, Sequence

from reflector.findings.ledger import Entry, Ledger
from reflector.findings.moments import Moment
from reflector.findings.outbox import Draft, seen_in
from skillmend_core.issues.finding import Finding, digest
from skillmend_core.targets.fault_descriptions import describe
from skillmend_core.targets.mechanical import Fault, denied_faults
from skillmend_core.targets.target import Target


def explain_denials(
    skill: Target, moments: list[Moment], ledger: Ledger
) -> tuple[list[Draft], list[Moment]]:
    """The denials that code can explain, and the moments left for a model."""
    refused = _denials(skill, moments, ("user", "rule", "hook"))
    ledger.add(Entry(done={_refusal_key(skill, f) for f in refused if f.rule == "allowed-tools"}))
    gaps = _denials(skill, moments, ("permission",))
    explained = {moment.id for own in gaps.values() for moment in own}
    drafts = [
        fault_draft(skill, fault, own)
        for fault, own in gaps.items()
        if _refusal_key(skill, fault) not in ledger
    ]
    return drafts, [moment for moment in moments if moment.id not in explained]


def fault_draft(skill: Target, fault: Fault, moments: Sequence[Moment]) -> Draft:
    words = describe(fault)
    finding = Finding(
        skill=skill.name, category="other", description=words.problem, direction=f"{words.title}."
    )
    return Draft(
        skill=skill.path, title=words.title, finding=finding, fault=fault, logs=seen_in(moments)
    )


def _denials(
    skill: Target, moments: Sequence[Moment], by: Container[str]
) -> dict[Fault, list[Moment]]:
    """The gaps in `allowed-tools` behind these refusers' denials."""
    found: dict[Fault, list[Moment]] = {}
    for moment in moments:
        if moment.denial and moment.denial.by in by and moment.denial.tool == "Bash":
            if moment.denial.by == "permission" and moment.denial.grant_ended:
                continue  # No `allowed-tools` entry would have allowed it.
            for fault in denied_faults(skill, moment.denial.command):
                found.setdefault(fault, []).append(moment)
    return found


def _refusal_key(skill: Target, fault: Fault) -> str:
    return digest("refused", skill.path, fault.subject)
