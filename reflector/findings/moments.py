"""The moments in logs that concern one of the repository's skills."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reflector.findings.ownership import Owners
from reflector.logs.events import Use
from reflector.signals.model import Denial, Log
from skillmend_core.issues.finding import digest
from skillmend_core.targets.target import Target

# A human turn that no detector flagged. A model screens it all the same.
TURN = "turn"


@dataclass(frozen=True)
class Moment:
    id: str
    log: Log
    use: Use
    kind: str
    excerpt: str
    denial: Denial | None = None


def log_key(log: Log) -> str:
    """How issues know a session. A sub-agent's log is no second witness."""
    return digest(log.conversation)


def moments_by_skill(logs: Sequence[Log], owners: Owners) -> dict[Target, list[Moment]]:
    found: dict[Target, list[Moment]] = {}
    skills: dict[str, Target | None] = {}
    for moment in (moment for log in logs for moment in _moments(log)):
        if moment.use.id not in skills:
            skills[moment.use.id] = owners.skill_of(moment.use, moment.log.cwd)
        if skill := skills[moment.use.id]:
            found.setdefault(skill, []).append(moment)
    return found


def _moments(log: Log) -> Iterator[Moment]:
    items = {turn.id: turn for turn in log.turns}
    items |= {signal.id: signal for signal in log.signals}
    for item in sorted(items.values(), key=lambda item: item.line):
        if use := item.use or next(iter(item.loaded), None):
            yield Moment(item.id, log, use, item.kind, item.excerpt, item.denial)
