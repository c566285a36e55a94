"""Findings that need no model: faults in a target's text, and the denials that they explain."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from importlib.metadata import version

from reflector.findings.advice import advise
from reflector.findings.ledger import Ledger, LedgerEntry
from reflector.findings.moments import Moment
from reflector.findings.outbox import OutboxDraft
from reflector.findings.ownership import names_of
from skillmend_core.allowed_tools import shell
from skillmend_core.allowed_tools.coverage import closing_entries
from skillmend_core.allowed_tools.entries import Grant
from skillmend_core.issues.finding import Finding
from skillmend_core.run import Run
from skillmend_core.targets.fault_descriptions import describe
from skillmend_core.targets.mechanical import Fault, denied_faults, static_faults
from skillmend_core.targets.target import Target, mirror_paths
from skillmend_core.text import digest

# A newer skillmend may find more in the same text.
_VERSION = version("skillmend")


@dataclass
class Inspection:
    readable: list[Target] = field(default_factory=list)
    drafts: list[OutboxDraft] = field(default_factory=list)
    entry: LedgerEntry = field(default_factory=LedgerEntry)


def is_inspected(tip: str, ledger: Ledger) -> bool:
    return ledger.known.tip == digest(_VERSION, tip)


def inspect(run: Run, tip: str, targets: Sequence[Target], ledger: Ledger) -> Inspection:
    """Check the targets that have changed since the last run."""
    if is_inspected(tip, ledger):
        return Inspection(list(targets))
    found, before = Inspection(), ledger.known.skills
    now: dict[str, str | None] = dict.fromkeys(before)
    changed: set[str] = set()
    for target in targets:
        # A target keeps what it has read and parsed, which for thousands is hundreds of megabytes.
        own = copy(target)
        with run.summary.noting(f"The {target.noun} {target.path}"):
            mirrors = mirror_paths(own, run.settings.mirrors)
            state = digest(_VERSION, *mirrors, *own.files, *own.texts.values())
            if state != before.get(target.path):
                found.drafts += [fault_draft(own, fault) for fault in static_faults(own)]
                changed |= names_of(own)
            now[target.path] = state
            found.readable.append(target)
    found.entry = LedgerEntry(
        logs=dict.fromkeys(ledger.logs_with(changed)),
        skills={path: state for path, state in now.items() if state != before.get(path)},
        tip=digest(_VERSION, tip) if len(found.readable) == len(targets) else "",
    )
    return found


def explain_denials(
    run: Run, target: Target, moments: Sequence[Moment], ledger: Ledger
) -> tuple[list[tuple[OutboxDraft, list[Moment]]], set[str]]:
    """Drafts for the target's gaps in `allowed-tools`, and the ids of the moments explained."""
    gaps: dict[Fault, list[Moment]] = {}
    rules: dict[str, list[Moment]] = {}
    for moment in moments:
        if not (denial := moment.denial) or denial.tool != "Bash":
            continue
        faults = denied_faults(target, denial.command)
        if denial.by != "permission":
            refused = (fault for fault in faults if fault.rule == "allowed-tools")
            ledger.add(LedgerEntry(done={_refusal_key(target, fault) for fault in refused}))
        elif faults and not denial.grant_ended:
            for fault in faults:
                gaps.setdefault(fault, []).append(moment)
        else:
            for rule in _permission_rules(target, denial.command):
                rules.setdefault(rule, []).append(moment)
    for rule in rules:
        why = (
            "An `allowed-tools` entry would not help here. If you trust the command, add "
            f"`{rule}` to permissions.allow in .claude/settings.json."
        )
        advise(run, f"A command that {target.name} asks for was denied", why)
    wanted = (fault for fault in gaps if _refusal_key(target, fault) not in ledger)
    explained = {moment.id for own in (*gaps.values(), *rules.values()) for moment in own}
    return [(fault_draft(target, fault), gaps[fault]) for fault in wanted], explained


def fault_draft(target: Target, fault: Fault) -> OutboxDraft:
    words = describe(fault)
    finding = Finding(
        skill=target.name, category="other", description=words.problem, direction=f"{words.title}."
    )
    return OutboxDraft(skill=target.path, title=words.title, finding=finding, fault=fault)


def _permission_rules(target: Target, command: str) -> set[str]:
    """The safe rules that allow the parts of the command which the target itself asks for."""
    rules = {entries[0] for entries in closing_entries(target) if entries}
    return {r for r in rules for part in shell.parts(command) if Grant([r]).matches(part.text)}


def _refusal_key(target: Target, fault: Fault) -> str:
    return digest("refused", target.path, fault.subject)
