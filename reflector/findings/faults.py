"""Findings that need no model."""

from collections.abc import Container, Sequence

from reflector.findings.moments import Moment
from reflector.findings.outbox import Draft, seen_in
from skillmend_core.fault_words import describe
from skillmend_core.finding import Finding, digest
from skillmend_core.mechanical import Fault, denied_faults, faults
from skillmend_core.skill import Skill


def denials(
    skill: Skill, moments: Sequence[Moment], by: Container[str]
) -> dict[Fault, list[Moment]]:
    """The gaps in `allowed-tools` behind these refusers' denials."""
    found: dict[Fault, list[Moment]] = {}
    for moment in moments:
        if moment.denial and moment.denial.by in by and moment.denial.tool == "Bash":
            for fault in denied_faults(skill, moment.denial.command):
                found.setdefault(fault, []).append(moment)
    return found


def refusal_key(skill: Skill, fault: Fault) -> str:
    return digest("refused", skill.path, fault.subject)


def standing_drafts(skill: Skill) -> list[Draft]:
    """What is broken whether or not a log shows it."""
    return [
        fault_draft(skill, fault, []) for fault in faults(skill) if fault.rule != "allowed-tools"
    ]


def fault_draft(skill: Skill, fault: Fault, moments: Sequence[Moment]) -> Draft:
    words = describe(fault)
    finding = Finding(
        skill=skill.name, category="other", description=words.problem, direction=f"{words.title}."
    )
    return Draft(
        skill=skill.path, title=words.title, finding=finding, fault=fault, logs=seen_in(moments)
    )
