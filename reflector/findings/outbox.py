"""Every finding is kept here first, and stays until it has been filed or turned down."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from reflector.findings.ledger import private_folder
from reflector.findings.moments import TURN, Moment, log_key
from reflector.findings.quotation import has_passage
from skillmend_core.errors import SkillmendError
from skillmend_core.issues.finding import Finding, digest
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.targets.mechanical import Fault


class Seen(BaseModel):
    """The trouble in one log."""

    signals: dict[str, int]
    # The skill's files as each use had them, which tells whether a fix was in it.
    loaded: list[dict[str, str]]


class Draft(BaseModel):
    version: Literal[1] = 1
    # The skill's folder.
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

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.finding.text}"

    @property
    def private_passages(self) -> list[str]:
        return [passage for passage in self.forbidden if has_passage(self.text, passage)]


def seen_in(moments: Iterable[Moment]) -> dict[str, Seen]:
    by_log: dict[str, list[Moment]] = {}
    for moment in moments:
        by_log.setdefault(log_key(moment.log), []).append(moment)
    return {
        key: Seen(
            signals=Counter("correction" if m.kind == TURN else m.kind for m in own),
            loaded=list({m.use.id: m.use.texts for m in own}.values()),
        )
        for key, own in by_log.items()
    }


class Outbox:
    def __init__(self, git: Git) -> None:
        self.folder = private_folder(git) / "outbox"

    def file_of(self, draft: Draft) -> Path:
        return self.folder / f"{digest(draft.skill, draft.text, *draft.logs)}.json"

    def put(self, draft: Draft) -> None:
        home.write_whole(self.file_of(draft), draft.model_dump_json(indent=2) + "\n")

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))


def read_draft(file: Path) -> Draft:
    try:
        return Draft.model_validate_json(file.read_text("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        raise SkillmendError(
            f"{file} is damaged, or from a newer skillmend. Mend or delete it, or upgrade."
        ) from error
