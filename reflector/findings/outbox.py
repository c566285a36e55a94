"""Every finding is kept here first, and stays until it has been filed or turned down."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from reflector.findings.ledger import private_folder
from reflector.findings.moments import TURN, Moment
from reflector.findings.places import Place
from reflector.findings.quotation import has_passage
from skillmend_core.errors import SkillmendError
from skillmend_core.issues.finding import Finding
from skillmend_core.issues.markers import Sighting
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.targets.mechanical import Fault
from skillmend_core.text import digest


class Seen(BaseModel):
    """The trouble in one log."""

    signals: dict[str, int]
    # The target's files as each use had them, which tells whether a fix was in it.
    loaded: list[dict[str, str]]
    client: str = ""
    model: str = ""
    places: list[Place] = []

    def sighting(self, after_fix: int = 0) -> Sighting:
        """The part that is published."""
        return Sighting(
            signals=self.signals, after_fix=after_fix, client=self.client, model=self.model
        )


class OutboxDraft(BaseModel):
    version: Literal[1] = 1
    # The target's path.
    skill: str
    title: str
    finding: Finding
    fault: Fault | None = None
    logs: dict[str, Seen] = {}
    private_words: list[str] = []
    # Its passages that are private or quote a log. It cannot be filed while it has one.
    forbidden: list[str] = []
    # Whether publicity-review has read it. If so, filing needs no model for that.
    screened: bool = False
    # It has too little evidence for an issue of its own, but may add to one.
    only_if_known: bool = False
    # Hashes of the other findings in the same answer. The model has told them apart already.
    siblings: list[str] = []

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.finding.text}"

    @property
    def private_passages(self) -> list[str]:
        return [passage for passage in self.forbidden if has_passage(self.text, passage)]

    @property
    def safe_title(self) -> str:
        private = any(has_passage(self.title, passage) for passage in self.forbidden)
        return "its title is private" if private else self.title

    @property
    def places(self) -> list[Place]:
        return [place for seen in self.logs.values() for place in seen.places]


def seen_in(
    moments: Iterable[Moment], target: str, texts_of: Callable[[str], dict[str, str]]
) -> dict[str, Seen]:
    """By session. `texts_of` gives what a use had loaded."""
    by_session: dict[str, list[Moment]] = {}
    for moment in moments:
        if moment.use_of(target):
            by_session.setdefault(moment.session, []).append(moment)

    def place(m: Moment) -> Place:
        use = m.use_of(target)
        return Place(file=m.file, line=m.line, time=m.time, session=m.session, moment=m.id, use=use)

    return {
        session: Seen(
            signals=Counter("correction" if m.kind == TURN else m.kind for m in own),
            loaded=list(map(texts_of, dict.fromkeys(m.use_of(target) for m in own))),
            client=own[-1].client,
            model=own[-1].model,
            places=list(map(place, own)),
        )
        for session, own in by_session.items()
    }


class Outbox:
    def __init__(self, git: Git) -> None:
        self.folder = private_folder(git) / "outbox"

    def file_of(self, draft: OutboxDraft) -> Path:
        return self.folder / f"{digest(draft.skill, draft.text)}.json"

    def put(self, draft: OutboxDraft) -> None:
        """The same finding may wait here already, from other logs."""
        if (file := self.file_of(draft)).exists():
            earlier = read_draft(file)
            weak = earlier.only_if_known and draft.only_if_known
            joined = {"logs": earlier.logs | draft.logs, "only_if_known": weak}
            draft = draft.model_copy(update=joined)
        home.write_whole(file, draft.model_dump_json(indent=2) + "\n")

    def set_aside(self, draft: OutboxDraft) -> Path:
        file = self.folder.with_name("not-filed") / self.file_of(draft).with_suffix(".md").name
        home.write_whole(file, f"{draft.skill}: {draft.text}\n")
        return file

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))


def read_draft(file: Path) -> OutboxDraft:
    try:
        return OutboxDraft.model_validate_json(file.read_text("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        raise SkillmendError(
            f"{file} is damaged, or from a newer skillmend. Mend or delete it, or upgrade."
        ) from error
