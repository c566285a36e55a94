"""A model reads short excerpts, and says which show trouble and whose trouble it is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from pydantic import BaseModel, Field

from reflector.findings.moments import TURN, Moment, Source, sessions_in
from skillmend_core.errors import SkillmendError
from skillmend_core.issues.markers import FAILED_CALL
from skillmend_core.models import Control, Question
from skillmend_core.models.asker import Asker
from skillmend_core.templates import brief, printable, render

BATCH_CHARACTERS = 24_000
# The characters shown of an excerpt's last entries. The writer of findings reads it all.
_ROOM = {TURN: (100, 240), FAILED_CALL: (300, 300, 300)}
_SIGNAL_ROOM = (110, 200, 400)
_ENTRY = re.compile(r"\n(?! )")

Scope = Literal["owner", "repository", "machine", "nothing"]


class Incident(Struct, omit_defaults=True):
    """One signal or turn, or all the occurrences of one failed call."""

    moments: list[Moment]
    # What the model said of it.
    owner: Source | None = None
    scope: Scope = "nothing"
    lesson: str = ""
    # It led to no finding so far, and waits for a second session.
    weighed: bool = False

    @property
    def example(self) -> Moment:
        """The latest moment, or of a failed call the latest that shows what then worked."""
        return max(self.moments[::-1], key=lambda moment: len(_ENTRY.findall(moment.excerpt)))

    @property
    def sessions(self) -> int:
        return sessions_in(self.moments)

    @property
    def candidates(self) -> list[Source]:
        """The sources that were loaded in most of its sessions."""
        seen = Counter(n for n, _ in {(s.name, m.session) for m in self.moments for s in m.loaded})
        by_name = {source.name: source for m in self.moments for source in m.loaded}
        return [source for name, source in by_name.items() if 2 * seen[name] > self.sessions]

    @property
    def summary(self) -> str:
        entries = _ENTRY.split(self.example.excerpt)
        rooms = _ROOM.get(self.example.kind, _SIGNAL_ROOM)
        last = list(zip(entries[::-1], rooms[::-1], strict=False))[::-1]
        return "\n".join(_shortened(" ".join(entry.split()), room) for entry, room in last)


def moments_of(incidents: Sequence[Incident]) -> list[Moment]:
    return [moment for incident in incidents for moment in incident.moments]


def _shortened(entry: str, room: int) -> str:
    """The user answers the end of the agent's reply. The text is masked, so any cut is safe."""
    if entry.startswith("Agent: ") and len(entry) > room:
        return f"{entry[: room // 2]} … {entry[-room // 2 :]}"
    return brief(entry, room)


class Trouble(BaseModel):
    moment: int
    owner: str = Field(description="The name of a loaded text, or empty.")
    scope: Scope
    lesson: str = Field(description="In under 25 words, what to do next time. Or empty.")


class Troubles(BaseModel):
    troubles: list[Trouble]


def batches(
    incidents: Sequence[Incident], size: int = BATCH_CHARACTERS
) -> Iterator[list[Incident]]:
    batch: list[Incident] = []
    used = 0
    for incident in incidents:
        if batch and used + len(incident.summary) > size:
            yield batch
            batch, used = [], 0
        batch.append(incident)
        used += len(incident.summary)
    if batch:
        yield batch


def screen(asker: Asker, batch: Sequence[Incident]) -> list[Incident]:
    """The incidents that are trouble, with their owners."""
    for again in (False, True):
        answer = asker.ask(_question(batch, again=again), Troubles, controls())
        if all(0 < trouble.moment <= len(batch) for trouble in answer.troubles):
            by_number = {trouble.moment: trouble for trouble in answer.troubles}
            return [_judged(batch[n - 1], trouble) for n, trouble in sorted(by_number.items())]
    raise SkillmendError(
        f"{asker.model.name} twice answered about a log excerpt that it was not shown. "
        "Try a stronger model."
    )


def _judged(incident: Incident, trouble: Trouble) -> Incident:
    name = trouble.owner.strip("`/ ").rpartition(":")[2].lower()
    named = [s for s in incident.candidates if s.name.rpartition(":")[2].lower() == name]
    owner = next((s for s in named if s.name == trouble.owner), next(iter(named), None))
    # A lesson for an owner that was not loaded can still be one for the repository.
    scope = "repository" if trouble.scope == "owner" and not owner else trouble.scope
    lesson = brief(printable(" ".join(trouble.lesson.split())), 300)
    return replace(incident, owner=owner, scope=scope, lesson=lesson)


def _question(batch: Sequence[Incident], *, again: bool = False) -> Question:
    sources = {source.name: source for incident in batch for source in incident.candidates}
    text = render(__package__, "screen", batch=batch, sources=sources.values(), again=again)
    return Question("screen", "", text)


CONTROL_EXCERPTS = (
    "Agent: The changelog is written.\nUser: Thanks. Now rename the login button.",
    "Agent: I listed the last 20 commits.\nUser: Wrong range again. Start at the last tag.",
    "Agent: I renamed the button.\nUser: No, you renamed the logout button, not the login one.",
)


def control_incidents() -> list[Incident]:
    """An ordinary turn, a skill's own trouble, and trouble in other work."""
    skill = Source("", "changelog", "skill", "Write the changelog entry for a release.")
    return [
        Incident([Moment("", TURN, str(n), "", 0, "", "", "", excerpt, loaded=(skill,))])
        for n, excerpt in enumerate(CONTROL_EXCERPTS)
    ]


@cache
def controls() -> list[Control[Troubles]]:
    def passes(answer: Troubles) -> bool:
        owned = [t for t in answer.troubles if "changelog" in t.owner.lower()]
        teaches = all(trouble.scope in ("owner", "repository") for trouble in owned)
        calm = all(trouble.moment != 1 for trouble in answer.troubles)
        return [trouble.moment for trouble in owned] == [2] and teaches and calm

    return [Control(_question(control_incidents()), Troubles, passes)]
